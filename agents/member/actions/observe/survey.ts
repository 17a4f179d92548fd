import * as z from 'zod/mini';
import { Lagging } from '../../../../schemas/lagging';
import type { MasterNote } from '../../../../schemas/master-note';
import { MemberReport } from '../../../../schemas/member-report';
import { Position } from '../../../../schemas/position';
import { readRecord, valueOf } from '../../../../schemas/record';
import { findFailedHandOver, findSteering } from '../../../lib/protocol/arbiter';
import { judgeHealth } from '../../../lib/protocol/health';
import type { Local, Observed, Peer } from '../../../lib/protocol/observed';
import { isRewound } from '../../../lib/protocol/rewind';
import type { Step } from '../../../lib/protocol/step';
import { messageOf } from '../../../lib/system/errors';
import { runFile } from '../../../lib/system/run-folder';
import { nextBackupStep } from '../../rules/backup-step';
import { nextMasterStep } from '../../rules/master-step';
import { findOrphanMaster, isRunning } from '../../rules/peers';
import { reportBackup, reportMaster, type Standing } from '../../rules/report';
import { mayChain } from '../../rules/source';
import { withDatabase } from '../daemons/servers';
import { recallRecords } from '../files/own-records';
import { forDatabases, type Member, within } from '../member';
import { askPatiently } from './peers';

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
  const generation = member.files.read(generationFile(member));
  const note = await readOwnNote(member);
  const asked = !note;
  const surroundings = await (asked ? askAround(member, patienceMilliseconds) : readSurroundings(member));
  rememberSurvey(member, surroundings, note?.record.at);
  return { surroundings, asked, isCurrent: () => member.files.read(generationFile(member)) === generation };
}

interface Review {
  observed: Observed;
  step: Step;
  standing: Standing;
}

/** What a running member should tell the cluster and do next. Undefined if the survey no longer fits it. */
export function review({ surroundings, asked, isCurrent }: Survey, local: Local): Review | undefined {
  if (!isCurrent()) return undefined;
  const observed = { ...surroundings, ...local };
  const { state } = judgeHealth(local);
  if (state === 'master')
    return { observed, step: nextMasterStep(observed), standing: reportMaster(observed) };
  if (state !== 'backup' || !asked) return undefined;
  const step = nextBackupStep(observed);
  return { observed, step, standing: reportBackup(observed, step) };
}

/** What a member needs to know of itself and its peers just when the CIB may not answer. */
const LastSurvey = z.object({
  master: z.boolean(),
  at: z.optional(Position),
  address: z.optional(z.string()),
  /** This member's own record. */
  lagging: z.optional(Lagging),
  peers: z.array(
    z.object({
      node: z.string(),
      eligible: z.boolean(),
      votes: z.optional(z.boolean()),
      report: z.optional(MemberReport),
    }),
  ),
});
export type LastSurvey = z.infer<typeof LastSurvey>;

const fileOf = (member: Member): string => runFile(member, 'last-survey');

/** `serving` is the position in this member's note, if it has answered as the master. */
function rememberSurvey(
  member: Member,
  { node, peers, published: { report }, lagging }: Pick<Observed, 'node' | 'peers' | 'published' | 'lagging'>,
  serving: Position | undefined,
): void {
  const survey: LastSurvey = {
    // A master whose servers are too busy to say so is the master still.
    master: serving !== undefined || report?.role === 'master',
    at: serving ?? Object.values(report?.databases ?? {})[0]?.position,
    address: report?.address,
    lagging: lagging?.[node],
    peers: peers.map(({ node, eligible, votes, report }) => ({ node, eligible, votes, report })),
  };
  const [file, text] = [fileOf(member), JSON.stringify(survey)];
  try {
    if (member.files.read(file) === text) return;
    member.files.replace(file, text);
  } catch (error) {
    member.log.warn(`cannot note the peers: ${messageOf(error)}`);
  }
}

export const recallSurvey = (member: Member): LastSurvey =>
  valueOf(readRecord(LastSurvey, member.files.read(fileOf(member)))) ?? { master: false, peers: [] };
