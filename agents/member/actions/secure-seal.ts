import { setTimeout as sleep } from 'node:timers/promises';
import { formatPosition, type Position } from '../../../schemas/position';
import { messageOf } from '../../lib/system/errors';
import { NoQuorumError } from '../../lib/cib/quorum';
import { formatUnheldSeal, raiseFloor } from '../../lib/protocol/floor';
import { followersOf } from '../rules/peers';
import { judgeSeal } from '../rules/seal';
import { askPeer } from './ask-peer';
import { recallSurvey } from './last-survey';
import type { Member } from './member';
import { readSurroundings, type Surroundings } from './survey';

// Rule 6: demote succeeds only once a backup holds the seal, or the floor does.

const SEAL_MILLISECONDS = 20_000;
const PEER_MILLISECONDS = 1000;
const CIB_MILLISECONDS = 5000;

export interface Sealed {
  seal: Record<string, Position>;
  /** The backups that hold it. */
  holders: string[];
  /** With the floor as it is to be. Absent if the CIB could not be read. */
  surroundings?: Surroundings;
}

/** A node in standby is stopped before its successor is promoted, so the seal must travel now, CIB or no CIB. */
export async function awaitHolders(
  member: Member,
  seal: Sealed['seal'],
  earlier: Surroundings | undefined,
): Promise<Sealed> {
  const began = performance.now();
  const patience = member.deadline.within(Math.min(SEAL_MILLISECONDS, member.deadline.left / 2));
  const read = (): Promise<Surroundings | undefined> =>
    readSurroundings({ ...member, deadline: member.deadline.within(CIB_MILLISECONDS) }).catch(
      () => undefined,
    );
  for (let seen = earlier ?? (await read()); ; seen = await read()) {
    const followers = followersOf((seen ?? recallSurvey(member)).peers);
    const asked = await Promise.all(followers.map((peer) => askPeer(member, peer, PEER_MILLISECONDS)));
    const { done, holders } = judgeSeal(seal, asked, performance.now() - began);
    if (done || patience.passed) {
      const floor = raiseFloor(seen?.floor, seal, [member.store.node, ...holders]);
      return { seal, holders, surroundings: seen && { ...seen, floor } };
    }
    await sleep(20);
  }
}

async function writeFloor(
  { store, deadline }: Member,
  { surroundings }: Sealed,
  demoted: number,
): Promise<void> {
  if (!surroundings?.floor) throw new Error('the CIB cannot be read');
  if (surroundings.floorRecord === 'unreadable') throw new Error('its record cannot be read');
  await store.writeFloor({ ...surroundings.floor, demoted }, deadline.within(deadline.left / 2));
}

/** The floor rises whether or not the seal has arrived: if it has not, the cluster waits for this copy. */
export async function raiseFloorToSeal(member: Member, sealed: Sealed, demoted: number): Promise<void> {
  const { log } = member;
  const { seal, holders } = sealed;
  try {
    await writeFloor(member, sealed, demoted);
  } catch (error) {
    log.warn(`cannot raise the floor: ${messageOf(error)}`);
    // Without quorum, nothing that this partition records reaches the one that promotes.
    if (holders.length === 0 && !(error instanceof NoQuorumError))
      throw new Error(formatUnheldSeal(seal), { cause: error });
  }
  const at = [...new Set(Object.values(seal).map(formatPosition))].join(', ');
  if (holders.length > 0) log.info(`demoted at ${at}, which ${holders.join(', ')} also hold`);
  else log.warn(`demoted at ${at}, which no backup holds: the next master must copy from this node`);
}
