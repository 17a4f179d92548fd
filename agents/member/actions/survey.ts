import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import type { MasterNote } from '../../../schemas/master-note';
import { readIfThere } from '../../lib/system/files';
import { readHelper } from '../../lib/ovsdb/helper-database';
import { findFailedHandOver, findSteering } from '../../lib/protocol/arbiter';
import type { Local, Observed, Peer } from '../../lib/protocol/observed';
import { findOrphanMaster, isRunning } from '../rules/peers';
import { isRewound } from '../../lib/protocol/rewind';
import { mayChain } from '../rules/source';
import { askPatiently } from './busy-peers';
import { rememberSurvey } from './last-survey';
import { forDatabases, type Member, runFile } from './member';
import { recallRecords } from './own-records';
import { withDatabase } from './server';

// Positions travel from the master to the backups and then to the CIB, so they are read the other way
// round: the CIB, the peers, and last this member. One that is in sync is then never seen behind.

export const PATIENCE_MILLISECONDS = 4000;

export type Surroundings = Omit<Observed, keyof Local>;

/** What the CIB says. */
export async function readSurroundings(member: Member): Promise<Surroundings> {
  const { store, spec, invocation, deadline } = member;
  // First, since the watcher may meanwhile copy a later CIB than this reads.
  const kept = store.alone ? {} : recallRecords(member);
  const { floor, floorRecord, records, lagging, consent, stockMaster, inquorate, nodes, steering } =
    await store.read(deadline);
  const own = nodes.find(({ name }) => name === store.node);
  // Its node's maintenance may have been ended since.
  const wasOrphan = own?.report?.unfit?.code === 'rival-master';
  return {
    node: store.node,
    alone: store.alone,
    upgrade: spec.upgrade,
    chainAboveBytes: spec.chainAboveBytes,
    cloneMax: invocation.cloneMax,
    reseed: own?.reseed ?? false,
    floor,
    floorRecord: isRewound(records, kept, invocation.resource) ? 'rewound' : floorRecord,
    lagging,
    consent,
    stockMaster,
    inquorate,
    mustSteer: steering && findSteering(steering.board, store.node) !== undefined,
    failedHandOver: steering && findFailedHandOver(steering.board, store.node),
    peers: nodes
      .filter((node) => node !== own)
      .map(({ name, eligible, report, votes, lastSeen, unmanaged = wasOrphan }) => ({
        node: name,
        eligible,
        report,
        votes,
        last: !report && lastSeen ? { listener: lastSeen.listener, unmanaged } : undefined,
      })),
    published: {
      report: own?.report,
      score: own?.score,
      shownDegraded: own?.shownDegraded,
      lastSeen: own?.lastSeen,
    },
  };
}

/** Adds the reported master's own word, and the other running peers' if it is not serving or they may be relays. */
export async function askAround(member: Member, patienceMilliseconds: number): Promise<Surroundings> {
  const surroundings = await readSurroundings(member);
  const ask = (some: Peer[], which: (peer: Peer) => boolean): Promise<Peer[]> =>
    Promise.all(
      some.map(async (peer) => (which(peer) ? askPatiently(member, peer, patienceMilliseconds) : peer)),
    );
  const first = await ask(surroundings.peers, ({ report }) => report?.role === 'master');
  const master = first.find(({ answer }) => answer?.kind === 'answered' && answer.isMaster);
  const enough = master && !mayChain(surroundings, master);
  if (enough) return { ...surroundings, peers: first };
  const asked = await ask(first, (peer) => !peer.answer && (isRunning(peer) || (!master && !!peer.last)));
  // Of a node that Pacemaker does not see, nothing counts but that it may still be the master.
  const peers = asked.map((peer) =>
    peer.report || findOrphanMaster([peer]) ? peer : { ...peer, answer: undefined },
  );
  return { ...surroundings, peers };
}

const generationFile = (member: Member): string => runFile(member, 'generation');

/** Called under the lock by whatever changes the member, or what it has published. */
export function outdateSurveys(member: Member): void {
  writeFileSync(generationFile(member), randomBytes(8).toString('hex'));
}

async function readOwnNote(member: Member): Promise<MasterNote | undefined> {
  const quickMonitor = { ...member, deadline: member.deadline.within(500) };
  const helpers = await forDatabases(member, 'all', (database) =>
    withDatabase(quickMonitor, database, (session) => readHelper(session, quickMonitor.deadline)).catch(
      () => undefined,
    ),
  );
  return helpers.find((helper) => helper?.note)?.note;
}

export const seemsMaster = async (member: Member): Promise<boolean> =>
  (await readOwnNote(member)) !== undefined;

export interface Survey {
  surroundings: Surroundings;
  /** A master asks no one: its backups' reports tell what they hold durably. */
  asked: boolean;
  /** Under the lock: whether the member has been left alone since the survey began. */
  isCurrent: () => boolean;
}

export const isConclusive = ({ surroundings }: Survey): boolean =>
  surroundings.peers.every(({ answer }) => !answer || answer.kind === 'answered');

/** Taken without the lock, so that a silent peer keeps no other action of this member waiting. */
export async function takeSurvey(member: Member, patienceMilliseconds: number): Promise<Survey> {
  const generation = readIfThere(generationFile(member));
  const note = await readOwnNote(member);
  const asked = !note;
  const surroundings = await (asked ? askAround(member, patienceMilliseconds) : readSurroundings(member));
  rememberSurvey(member, surroundings, note?.record.at);
  return { surroundings, asked, isCurrent: () => readIfThere(generationFile(member)) === generation };
}
