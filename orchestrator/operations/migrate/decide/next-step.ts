import { samePosition } from '../../../../agents/lib/protocol/positions';
import type { Migration } from '../../../../schemas/migration';
import { findMaster, type Observed, type ObservedRaft } from '../../../../schemas/observed';
import type { Position } from '../../../../schemas/position';
import { majorityOf } from '../../../../schemas/raft';
import { describeFailedAction, findMember, isVipElsewhere } from '../../../core/decide/members';
import { type Done, DONE, type Halt, halt, type Wait, wait } from '../../../core/decide/progress';

// The old side stops for good before the new one starts, so two copies never take writes at once. One change of the
// CIB parts the two halves. Before it no file in use has been touched, and after it the only way is forward.

/** What a command does first about the record that it finds. */
export type Opening = 'begin' | 'resume' | 'turn-back' | 'finish-first';

export function chooseOpening(record: Migration | undefined, to: Migration['to']): Opening {
  if (!record || record.stage === 'finished') return 'begin';
  if (record.to === to) return 'resume';
  return record.stage === 'stopping' ? 'turn-back' : 'finish-first';
}

/** The member that holds the master's last writes, and the positions that prove it. */
export interface Seal {
  source: string;
  positions: Record<string, Position>;
}

/** On the way to RAFT. */
export function nextStopStep(
  { members }: Migration,
  cluster: Observed,
  isBanned: boolean,
): { kind: 'ban' } | ({ kind: 'copy' } & Seal) | Wait | Halt {
  const absent = members.find(({ node }) => (findMember(cluster, node)?.role ?? 'offline') === 'offline');
  if (absent) return halt('offline', `${absent.node} is offline`);
  if (!isBanned) return { kind: 'ban' };
  const running = cluster.members.filter(
    ({ role, pending }) => pending !== undefined || (role !== 'stopped' && role !== 'offline'),
  );
  if (running.length > 0)
    return wait('stopping', `the member on ${running.map(({ node }) => node).join(', ')} has not stopped`);

  const { positions = {}, holders = [] } = cluster.floor ?? {};
  const marks = Object.entries(positions);
  const reported = cluster.members.flatMap(({ report }) => Object.entries(report?.databases ?? {}));
  const isLast = ([key, mark]: [string, Position]): boolean =>
    mark.sealed &&
    reported.every(([each, { position }]) => each !== key || !position || position.term <= mark.term);
  const sources = holders.filter((holder) => members.some(({ node }) => node === holder));
  // The report of a stopped member may trail its file, which is checked when it is copied.
  const confirms = (node: string): boolean =>
    marks.every(([key, mark]) =>
      samePosition(findMember(cluster, node)?.report?.databases[key]?.position, mark),
    );
  const source = sources.find(confirms) ?? sources[0];
  return marks.length > 0 && marks.every(isLast) && source !== undefined
    ? { kind: 'copy', source, positions }
    : halt('unsealed', 'the master did not stop cleanly, so no copy is known to hold its last writes');
}

/** What one run has found out, and the next would find out again. */
export interface Findings {
  /** By node: why it could not be handed over. */
  failed: Map<string, string>;
  areListenersOpen: boolean;
  doesVipAnswer: boolean;
}

export type StartStep =
  | { kind: 'place'; nodes: string[] }
  | { kind: 'raise-timer'; node: string; key: string; milliseconds: number }
  | { kind: 'open-listeners' | 'check-vip' | 'finish' };

export const listUnplaced = ({ members, placed }: Migration, { failed }: Findings): string[] =>
  members.flatMap(({ node }) => (placed.includes(node) || failed.has(node) ? [] : node));

function nextOnRaft(
  record: Migration,
  cluster: ObservedRaft,
  findings: Findings,
): StartStep | Wait | undefined {
  for (const { key, name, leader, hasMajority, electionTimer = Infinity } of cluster.raft.databases) {
    if (leader === undefined || !hasMajority) return wait('no-leader', `${name} has no leader yet`);
    // The first election waits for the timer, so that starts short. It is raised before clients can stall the leader.
    const wanted = record.copies?.timers[key] ?? 0;
    if (electionTimer < wanted)
      return { kind: 'raise-timer', node: leader, key, milliseconds: Math.min(2 * electionTimer, wanted) };
  }
  const isNew = record.stage === 'switched';
  if (isNew && !findings.areListenersOpen) return { kind: 'open-listeners' };
  const behind = cluster.members.filter(({ sync }) => sync !== 'in-sync').map(({ node }) => node);
  if (cluster.members.length - behind.length < record.placed.length)
    return wait('not-in-sync', `${behind.join(', ')} has not caught up`);
  return isNew && !findings.doesVipAnswer ? { kind: 'check-vip' } : undefined;
}

function nextOnPacemaker({ placed }: Migration, cluster: Observed): Wait | undefined {
  const master = findMaster(cluster);
  const failure = cluster.failures.find(({ node }) => placed.includes(node));
  const hint = failure ? `: ${describeFailedAction(failure)}` : '';
  if (master?.report?.role !== 'master' || master.pending)
    return wait('no-master', `no master serves yet${hint}`);
  if (isVipElsewhere(cluster, master.node))
    return wait('vip-astray', 'the VIP has not started on the master');
  const behind = cluster.members.find(
    ({ node, role, sync }) =>
      placed.includes(node) && role !== 'offline' && role !== 'master' && sync !== 'in-sync',
  );
  return behind && wait('not-in-sync', `${behind.node} is not in sync yet${hint}`);
}

/** Once it has switched or turned back. `cluster` is that of the backend `to`, if that could be observed. */
export function nextStartStep(
  record: Migration,
  cluster: Observed | undefined,
  findings: Findings,
): StartStep | Wait | Halt | Done {
  if (record.stage === 'finished') return DONE;
  const nodes = listUnplaced(record, findings);
  if (nodes.length > 0) return { kind: 'place', nodes };
  const failures = [...findings.failed].map(([node, why]) => `${node}: ${why}`).join('; ');
  const needed = record.to === 'raft' ? majorityOf(record.members.length) : 1;
  if (record.placed.length < needed)
    return halt('node-failed', `too few members could be started (${failures})`);
  if (!cluster) return wait('unobserved', 'the cluster cannot be observed');
  const step = cluster.raft
    ? nextOnRaft(record, { ...cluster, raft: cluster.raft }, findings)
    : nextOnPacemaker(record, cluster);
  if (step) return step;
  return failures
    ? halt('node-failed', `the databases are served, but not by all (${failures})`)
    : { kind: 'finish' };
}
