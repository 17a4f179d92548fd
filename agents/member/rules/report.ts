import type { DatabaseReport, MemberReport, Problem, Sync } from '../../../schemas/member-report';
import { isAheadOfData, reportRefusal } from './ahead';
import { DISK_TIGHT, findObstacle, isInSync } from './backup-step';
import { nextPeerListenerStep } from './copying';
import { DISK_FULL, FLOOR_UNREADABLE, judgeFitness } from './fitness';
import type { Database, Observed } from '../../lib/protocol/observed';
import { findMaster } from './peers';
import { heldCopy, positionOf } from '../../lib/protocol/positions';
import { decideSchemaMove } from '../../lib/protocol/schema-move';
import { scoreBackup, UNFIT_SCORE } from './score';
import { MASTER_SCORE } from '../../lib/protocol/successor';
import { findSource, findLiveUpstream, isFed } from './source';
import type { Step } from '../../lib/protocol/step';

/** What a member tells the cluster. */
export interface Attributes {
  report: MemberReport;
  score: string;
}

function reportDatabase(database: Database): DatabaseReport {
  const { live, installed, peerPort, forks, suspects } = database;
  const held = heldCopy(database);
  const unplaced = (held.kind === 'unplaced' && held.hasContent) || undefined;
  return { live, installed, position: positionOf(held), unplaced, peerPort, forks, suspects };
}

function reportCommon(observed: Observed, problems: Problem[]): Omit<MemberReport, 'role'> {
  const { address, databases, installed, running } = observed;
  const move = decideSchemaMove(observed);
  const missing = databases
    .filter((database) => !database.installed)
    .map(({ key }) => ({
      code: 'no-installed-schema',
      why: `the installed ${key} schema is missing or damaged`,
    }));
  return {
    format: 1,
    address,
    databases: Object.fromEntries(databases.map((database) => [database.key, reportDatabase(database)])),
    installed,
    running,
    schemaMove: move.kind === 'stay' ? move.code : move.kind,
    problems: [...problems, ...missing, ...databases.flatMap((each) => each.problems ?? [])],
  };
}

export function reportMaster(observed: Observed): Attributes {
  const problems: Problem[] = observed.disk === 'full' ? [DISK_FULL] : [];
  if (observed.floorRecord === 'unreadable') problems.push(FLOOR_UNREADABLE);
  if (observed.shutOut)
    problems.push({ code: 'cut-off', why: 'it has shut its clients out until it knows that it has quorum' });
  const move = decideSchemaMove(observed);
  const failure = observed.databases.map(({ note }) => note?.conversionFailure).find(Boolean);
  if (move.kind === 'convert') {
    problems.push(
      failure
        ? { code: 'conversion-failed', why: failure }
        : {
            code: 'schema-skew',
            why: 'newer schemas are installed, and a serving master is never converted',
          },
    );
  } else if (move.kind === 'stay' && move.code !== 'no-installed-schema') {
    problems.push({ code: 'schema-skew', why: move.why });
  }
  const listener = nextPeerListenerStep(observed);
  if (listener?.kind === 'wait') problems.push({ code: listener.code, why: listener.why });
  // Files shrink at each compaction, and every change to the report interrupts Pacemaker.
  const least = observed.chainAboveBytes / (observed.published.report?.large ? 2 : 1);
  const large = observed.bytes >= least || undefined;
  // Rule 6: it cannot raise the floor, so nothing would protect the writes that it went on to take.
  const score = observed.inquorate ? UNFIT_SCORE : MASTER_SCORE;
  return { report: { ...reportCommon(observed, problems), role: 'master', large }, score };
}

function judgeSync(observed: Observed): { sync: Sync; problem?: Problem } {
  const master = findMaster(observed);
  if (master) {
    const problem = findObstacle(observed, master);
    if (problem) return { sync: 'detached', problem };
    if (observed.reseed && observed.disk !== 'ample') return { sync: 'syncing', problem: DISK_TIGHT };
    // Until its own listener is open, neither demote nor a successor could make use of this member.
    const whole = observed.databases.every(({ open, previous }) => open.peer && !previous);
    return { sync: whole && !observed.reseed && isInSync(observed, master) ? 'in-sync' : 'syncing' };
  }
  for (const peer of observed.peers) {
    const { node, report, answer } = peer;
    if (report?.role !== 'master') continue;
    if (answer?.kind === 'unreachable') {
      // Writes that still arrive by way of an upstream make this member a follower, which the master must count.
      const upstream = findLiveUpstream(observed);
      return {
        sync: upstream && isFed(observed, upstream, peer) ? 'syncing' : 'detached',
        problem: { code: 'source-unreachable', why: `the master, ${node}: ${answer.why}` },
      };
    }
    if (answer?.kind === 'busy') {
      const before = observed.published.report;
      const fed = before?.source === node || before?.relayed;
      return { sync: fed && before.sync === 'in-sync' ? 'in-sync' : 'syncing' };
    }
  }
  return { sync: 'parked' };
}

/** Counted when this member loses the master, and kept through the election that may follow. */
function countOutlasting({ peers, published }: Observed, sync: Sync | undefined): number | undefined {
  if (sync === 'in-sync') return undefined;
  const inSync = peers.filter(({ report }) => report?.sync === 'in-sync');
  return published.report?.outlastedBy ?? (sync === 'detached' ? inSync.length : undefined);
}

/** It stays set through a hand-over, until the upstream has shown the new term. */
function isChained(observed: Observed, source: string | undefined, sync?: Sync, next?: Step): boolean {
  const master = findMaster(observed);
  if (source === undefined || (master?.node === source && sync === 'in-sync')) return false;
  if (next?.kind === 'copy') return master !== undefined && master.node !== source;
  const { report } = observed.published;
  const kept = report?.source === source && report.relayed === true;
  return kept || (master !== undefined && master.node !== source && sync === 'in-sync');
}

/** Published before `next` is taken, so a source is named before the servers point at it. */
export function reportBackup(observed: Observed, next?: Step): Attributes {
  const active = observed.databases.filter(({ writable }) => writable).map(({ key }) => key);
  const { sync, problem } =
    active.length > 0
      ? { sync: undefined, problem: { code: 'was-active', why: `${active.join(' and ')} turned writable` } }
      : judgeSync(observed);
  const fitness = judgeFitness(observed);
  const source = next?.kind === 'copy' ? next.source : findSource(observed);
  const report: MemberReport = {
    ...reportCommon(observed, problem ? [problem] : []),
    role: active.length > 0 ? 'active' : 'backup',
    sync,
    source,
    relayed: isChained(observed, source, sync, next) || undefined,
    ahead: isAheadOfData(observed) || undefined,
    notAhead: reportRefusal(observed),
    quiet: true,
    outlastedBy: countOutlasting(observed, sync),
    unfit: fitness.fit ? undefined : { code: fitness.code, why: fitness.why },
  };
  return { report, score: scoreBackup(observed, fitness, report) };
}

/** A backup whose step failed is not on its way to being in sync, whatever it was about to do. */
export function reportFailedStep({ report, score }: Attributes, why: string): Attributes {
  const sync = report.sync === 'syncing' ? 'detached' : report.sync;
  return { report: { ...report, sync, problems: [...report.problems, { code: 'mend-failed', why }] }, score };
}

/** What was last seen of the files stays; what describes running processes goes. */
export function reportStopped(last: MemberReport | undefined): MemberReport {
  const databases = Object.entries(last?.databases ?? {}).map(
    ([key, each]) => [key, { ...each, live: undefined }] as const,
  );
  return {
    format: 1,
    role: 'stopped',
    databases: Object.fromEntries(databases),
    installed: last?.installed ?? {},
    running: {},
    problems: [],
  };
}

/** The version on the first line of an OVS program's --version. */
export function parseVersion(text: string): string | undefined {
  return /^.* (\d\S*)/.exec(text)?.[1];
}
