import type { Copy } from '../../../../schemas/copy';
import { formatPosition } from '../../../../schemas/position';
import type { Wipe } from '../../../lib/ovsdb/wipes';
import { holdsAllOf, sameTerm } from '../../../lib/protocol/positions';
import type { DatabaseSpec } from '../../../lib/protocol/spec';
import type { HeldFile } from '../../ports/ports';
import { findMaster, remoteOf } from '../../rules/peers';
import { freshFile, readLastWipe, setAsideSuspect, writeLastWipe } from '../files/database-files';
import { type Member, whileLocked } from '../member';
import { PATIENCE_MILLISECONDS, readLastObservation } from '../observe/cluster';
import { askPeer } from '../observe/peers';
import { type Check, oneAtATime } from './checks';

// Rule 7, where a source cannot know who points at it: a backup that Pacemaker has left running follows whatever
// comes back at its source's address. What that wipes is set aside, as the agent's own copy would have done.

const REST_MILLISECONDS = 1000;
const LOCK_MILLISECONDS = 60_000;

/** As after a mere break in the stream. */
async function isStillServed(member: Member, { key }: DatabaseSpec, { record }: Wipe): Promise<boolean> {
  const { master, at, peers } = readLastObservation(member);
  if (master) return sameTerm(at, record.at);
  const reported = peers.filter(({ report }) => report?.role === 'master');
  const asked = await Promise.all(reported.map((peer) => askPeer(member, peer, PATIENCE_MILLISECONDS)));
  if (asked.some(({ answer }) => answer?.kind === 'busy')) throw new Error('the master is slow to answer');
  const served = remoteOf(findMaster({ peers: asked, databases: [] }), key)?.copy;
  return served !== undefined && holdsAllOf(served, { kind: 'placed', record }, true);
}

async function keepWiped(
  member: Member,
  database: DatabaseSpec,
  file: HeldFile,
  wipe: Wipe,
  time: Date,
): Promise<void> {
  // A full disk would end the replication.
  if (member.storage.observeDisk(member.spec) !== 'ample') throw new Error('the disk has no room for it');
  const [part, copy]: [string, Copy] = [
    freshFile(member, database, 'wiped'),
    { kind: 'placed', record: wipe.record },
  ];
  try {
    await file.copyBefore(wipe, part);
    const kept = await whileLocked(member, member.clock.after(LOCK_MILLISECONDS), () =>
      Promise.resolve(setAsideSuspect(member, database, part, copy, time)),
    );
    member.log.warn(
      `${database.key} was copied afresh unasked, at ${formatPosition(wipe.record.at)}; kept ${kept}`,
    );
  } finally {
    member.files.remove(part);
  }
}

const nameWipe = ({ byte, record: { at } }: Wipe): string => `${at.tag} ${at.step} ${byte}`;

/** `wake` has the watcher compare what was set aside. */
export function guardAgainstWipes(wake: () => void): Check {
  const held = new Map<string, HeldFile>();
  const look = oneAtATime('keep what a new copy has wiped', REST_MILLISECONDS);

  async function search(member: Member, database: DatabaseSpec, file: HeldFile): Promise<void> {
    const began = member.clock.now();
    const isReplaced = file.isReplaced();
    await file.onWipes(async (wipes) => {
      const fresh = wipes.slice(wipes.map(nameWipe).indexOf(readLastWipe(member, database) ?? '') + 1);
      for (const [index, wipe] of fresh.entries()) {
        if (!(await isStillServed(member, database, wipe))) {
          await keepWiped(member, database, file, wipe, new Date(began + index));
          wake();
        }
        writeLastWipe(member, database, nameWipe(wipe));
      }
    });
    if (!isReplaced) return;
    held.delete(database.key);
    file.close();
  }

  return {
    round({ member }) {
      look(member, async () => {
        // All before the first wait, in which the member may replace them.
        for (const database of member.spec.databases)
          if (!held.has(database.key) && member.files.exists(database.file))
            held.set(database.key, member.storage.hold(database));
        for (const database of member.spec.databases) {
          const file = held.get(database.key);
          if (file) await search(member, database, file);
        }
      });
    },
  };
}
