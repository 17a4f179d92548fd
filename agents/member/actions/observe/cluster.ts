import * as z from 'zod/mini';
import { Floor } from '../../../../schemas/floor';
import { Lagging } from '../../../../schemas/lagging';
import type { MasterNote } from '../../../../schemas/master-note';
import { MemberReport } from '../../../../schemas/member-report';
import { Position } from '../../../../schemas/position';
import { readRecord, valueOf } from '../../../../schemas/record';
import { arbitrate, findFailedHandOver, findClaimWork } from '../../../lib/protocol/arbiter';
import { judgeHealth } from '../../../lib/protocol/health';
import type { Local, Observed, Peer } from '../../../lib/protocol/observed';
import { readAhead } from '../../../lib/protocol/ahead';
import { isRewound } from '../../../lib/protocol/rewind';
import type { Step } from '../../../lib/protocol/step';
import { messageOf } from '../../../lib/system/errors';
import { runFile } from '../../../lib/system/run-folder';
import { nextBackupStep } from '../../rules/backup-step';
import { nextMasterStep } from '../../rules/master-step';
import { findOrphanMaster, isRunning } from '../../rules/peers';
import { reportBackup, reportMaster, type Attributes } from '../../rules/report';
import { mayChain } from '../../rules/source';
import { withDatabase } from '../daemons/servers';
import { readOwnRecords } from '../files/own-records';
import { forDatabases, type Member, within } from '../member';
import { askPeerAllowingBusy } from './peers';

// Positions travel from the master to the backups and then to the CIB, so they are read the other way
// round: the CIB, the peers, and last this member. One that is in sync is then never seen behind.

export const PATIENCE_MILLISECONDS = 4000;

/** A failure that no one has cleaned up counts for this long. */
const FAILURE_MILLISECONDS = 5 * 60_000;

export type ClusterState = Omit<Observed, keyof Local>;

/** What the CIB says. */
export async function readClusterState(member: Member): Promise<ClusterState> {
  const { store, spec, invocation, deadline } = member;
  // First, since the watcher may meanwhile copy a later CIB than this reads.
  const kept = store.alone ? {} : readOwnRecords(member);
  const { floor, floorRecord, records, lagging, consent, stockMaster, inquorate, nodes, steering } =
    await store.read(deadline);
  const own = nodes.find(({ name }) => name === store.node);
  const isRecent = (time = 0): boolean => Math.abs(member.clock.now() - time) < FAILURE_MILLISECONDS;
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
    ahead: readAhead(records, invocation.resource, member.clock.now()),
    stockMaster,
    inquorate,
    failedPromotes: isRecent(own?.failedPromotes?.time) ? own?.failedPromotes?.count : undefined,
    hasClaimWork: steering && findClaimWork(steering.board, store.node) !== undefined,
    isMoving: steering && arbitrate(steering.board).target !== undefined,
    failedHandOver: steering && findFailedHandOver(steering.board, store.node),
    peers: nodes
      .filter((node) => node !== own)
      .map(({ name, eligible, report, score, votes, lastSeen, mayServe, unmanaged = mayServe ?? false }) => ({
        node: name,
        eligible,
        report,
        score,
        votes,
        last:
          (!report && lastSeen) || mayServe
            ? { listener: lastSeen?.listener, unmanaged, mayServe }
            : undefined,
      })),
    published: {
      report: own?.report,
      score: own?.score,
      shownDegraded: own?.shownDegraded,
      lastSeen: own?.lastSeen,
    },
  };
}

/** Adds the reported master's own word, and the other running peers' if it is not serving or they may be upstreams. */
export async function askPeers(member: Member, patienceMilliseconds: number): Promise<ClusterState> {
  const cluster = await readClusterState(member);
  const ask = (some: Peer[], which: (peer: Peer) => boolean): Promise<Peer[]> =>
    Promise.all(
      some.map(async (peer) =>
        which(peer) ? askPeerAllowingBusy(member, peer, patienceMilliseconds) : peer,
      ),
    );
  const first = await ask(cluster.peers, ({ report }) => report?.role === 'master');
  const master = first.find(({ answer }) => answer?.kind === 'answered' && answer.isMaster);
  const enough = master && !mayChain(cluster, master);
  if (enough) return { ...cluster, peers: first };
  const asked = await ask(first, (peer) => !peer.answer && (isRunning(peer) || (!master && !!peer.last)));
  // Of a node that Pacemaker does not see, nothing counts but that it may still be the master.
  const peers = asked.map((peer) =>
    peer.report || findOrphanMaster([peer]) ? peer : { ...peer, answer: undefined },
  );
  return { ...cluster, peers };
}

const generationFile = (member: Member): string => runFile(member, 'generation');

/** Called under the lock by whatever changes the member, or what it has published. */
export function invalidateObservations(member: Member): void {
  member.files.write(generationFile(member), member.randomHex(8));
}

async function readOwnNote(member: Member): Promise<MasterNote | undefined> {
  const hasty = within(member, 500);
  const helpers = await forDatabases(member, 'all', (database) =>
    withDatabase(hasty, database, (session) => session.readHelper(hasty.deadline)).catch(() => undefined),
  );
  return helpers.find((helper) => helper?.note)?.note;
}

export const seemsMaster = async (member: Member): Promise<boolean> =>
  (await readOwnNote(member)) !== undefined;

export interface Observation {
  cluster: ClusterState;
  /** A master asks no one: its backups' reports tell what they hold durably. */
  asked: boolean;
  /** Under the lock: whether the member has been left alone since the observation began. */
  isCurrent: () => boolean;
}

export const isConclusive = ({ cluster }: Observation): boolean =>
  cluster.peers.every(({ answer }) => !answer || answer.kind === 'answered');

/** Taken without the lock, so that a silent peer keeps no other action of this member waiting. */
export async function observeCluster(member: Member, patienceMilliseconds: number): Promise<Observation> {
  const generation = member.files.read(generationFile(member));
  const note = await readOwnNote(member);
  const asked = !note;
  const cluster = await (asked ? askPeers(member, patienceMilliseconds) : readClusterState(member));
  const isCurrent = (): boolean => member.files.read(generationFile(member)) === generation;
  // It may have been promoted while a peer kept it waiting.
  if (note || isCurrent()) saveObservation(member, cluster, note?.record.at);
  return { cluster, asked, isCurrent };
}

export interface Review {
  observed: Observed;
  step: Step;
  attributes: Attributes;
}

/** What a running member should tell the cluster and do next. Undefined if the observation no longer fits it. */
export function review({ cluster, asked, isCurrent }: Observation, local: Local): Review | undefined {
  if (!isCurrent()) return undefined;
  const observed = { ...cluster, ...local };
  const { state } = judgeHealth(local);
  if (state === 'master')
    return { observed, step: nextMasterStep(observed), attributes: reportMaster(observed) };
  if (state !== 'backup' || !asked) return undefined;
  const step = nextBackupStep(observed);
  return { observed, step, attributes: reportBackup(observed, step) };
}

/** What a member needs to know of itself and its peers just when the CIB may not answer. */
const LastObservation = z.object({
  master: z.boolean(),
  at: z.optional(Position),
  address: z.optional(z.string()),
  /** This member's own record. */
  lagging: z.optional(Lagging),
  /** Only on the master, which alone writes it, and only if its record is sound. */
  floor: z.optional(Floor),
  peers: z.array(
    z.object({
      node: z.string(),
      eligible: z.boolean(),
      votes: z.optional(z.boolean()),
      report: z.optional(MemberReport),
    }),
  ),
});
export type LastObservation = z.infer<typeof LastObservation>;

const fileOf = (member: Member): string => runFile(member, 'last-survey');

/** `serving` is the position in this member's note, if it has answered as the master. */
export function saveObservation(
  member: Member,
  {
    node,
    peers,
    published: { report },
    lagging,
    floor,
    floorRecord,
  }: Pick<Observed, 'node' | 'peers' | 'published' | 'lagging' | 'floor' | 'floorRecord'>,
  serving: Position | undefined,
): void {
  const observation: LastObservation = {
    // A master whose servers are too busy to say so is the master still.
    master: serving !== undefined || report?.role === 'master',
    at: serving ?? Object.values(report?.databases ?? {})[0]?.position,
    address: report?.address,
    lagging: lagging?.[node],
    floor: serving && !floorRecord ? floor : undefined,
    peers: peers.map(({ node, eligible, votes, report }) => ({ node, eligible, votes, report })),
  };
  const [file, text] = [fileOf(member), JSON.stringify(observation)];
  try {
    if (member.files.read(file) === text) return;
    member.files.replace(file, text);
  } catch (error) {
    member.log.warn(`cannot note the peers: ${messageOf(error)}`);
  }
}

export const readLastObservation = (member: Member): LastObservation =>
  valueOf(readRecord(LastObservation, member.files.read(fileOf(member)))) ?? { master: false, peers: [] };
