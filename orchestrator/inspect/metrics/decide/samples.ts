import type { Holdings } from '../../../../schemas/controller';
import { type LocationStatus, Phase } from '../../../../schemas/location';
import { Sync } from '../../../../schemas/member-report';
import { Role } from '../../../../schemas/observed';
import type { MemberStatus, Status } from '../../../../schemas/status';
import { parseTime } from '../../../../schemas/time';

const PACEMAKER_ROLES = Role.options.filter((role) => role !== 'leader' && role !== 'follower');

/** Each metric with its help. What is unknown has no sample, and is never given as 0. */
export const METRICS = {
  baton_cluster_readable: 'Whether the controller could read the cluster.',
  baton_converged: 'Whether there is one master, every other member is in sync, and nothing has failed.',
  baton_quorum: "Whether the controller's partition has quorum.",
  baton_problems: 'How many problems of each code baton status shows.',
  baton_member_role: 'Whether the member has this role.',
  baton_member_sync: 'Whether the backup is in this state.',
  baton_member_promotable: 'Whether the running member may be promoted.',
  baton_member_schema_skew: "Whether the database's live schema differs from the installed one.",
  baton_lost_rows: "How many rows of the table have lost writes in the member's set-aside files.",
  baton_chassis: 'How many chassis are in this state.',
  baton_location_phase: 'Whether the location is in this phase.',
  baton_location_node_phase: 'Whether the directory is in this phase on this node.',
  baton_location_last_validation_timestamp_seconds: 'When the location was last validated.',
  baton_snapshots: 'How many snapshots the location of the schedule holds.',
  baton_last_snapshot_timestamp_seconds: 'When its newest snapshot was taken.',
  baton_last_snapshot_age_seconds: 'The age of its newest snapshot; +Inf if it holds none.',
  baton_snapshot_interval_seconds: 'The time from one scheduled snapshot to the next; 0 is never.',
  baton_controller_info: "Always 1, with the controller's host and version.",
  baton_controller_task_failing: "Whether the task's last run failed.",
  baton_controller_task_runs_total: 'How often the task has run since the controller started.',
  baton_controller_task_failures_total: 'How many of those runs failed.',
} as const;

export type Sample = [name: keyof typeof METRICS, labels: Record<string, string>, value: number | boolean];

/** One sample for each of `states`, of which only the one that it `is` in is 1. */
function oneOf(name: Sample[0], labels: Sample[1], label: string, states: string[], is: string): Sample[] {
  return states.map((state) => [name, { ...labels, [label]: state }, state === is]);
}

/** Of a file that only may hold lost writes, the number is unknown. */
function sampleLostRows({ node, lostWrites }: MemberStatus): Sample[] {
  const sums = new Map<string, Sample>();
  for (const [database, { holds, rows }] of lostWrites.flatMap((set) => Object.entries(set.databases))) {
    for (const [table, count] of holds === 'lost' ? Object.entries(rows) : []) {
      const sum = count + Number(sums.get(`${database} ${table}`)?.[2] ?? 0);
      sums.set(`${database} ${table}`, ['baton_lost_rows', { node, database, table }, sum]);
    }
  }
  return [...sums.values()];
}

export function sampleStatus({ converged, quorum, problems, members, agent, chassis }: Status): Sample[] {
  const codes = problems.map(({ code }) => code);
  const samples: Sample[] = [['baton_quorum', {}, quorum]];
  if (agent === 'baton') samples.push(['baton_converged', {}, converged]);
  for (const code of new Set(codes))
    samples.push(['baton_problems', { code }, codes.filter((each) => each === code).length]);
  for (const [state, count] of Object.entries(chassis ?? {}))
    samples.push(['baton_chassis', { state }, count]);
  for (const { node, role, sync, unfit, databases } of members) {
    samples.push(...oneOf('baton_member_role', { node }, 'role', PACEMAKER_ROLES, role));
    if (sync !== null)
      samples.push(...oneOf('baton_member_sync', { node }, 'state', [...Sync.options, 'unknown'], sync));
    const served = Object.entries(databases).filter(([, { live }]) => live);
    if (served.length > 0) samples.push(['baton_member_promotable', { node }, unfit === null]);
    for (const [database, { live, installed }] of served)
      if (installed)
        samples.push(['baton_member_schema_skew', { node, database }, live?.hash !== installed.hash]);
  }
  return [...samples, ...members.flatMap(sampleLostRows)];
}

export function sampleLocation({
  name: location,
  phase,
  nodes,
  lastValidationTime: time,
}: LocationStatus): Sample[] {
  const samples = oneOf('baton_location_phase', { location }, 'phase', Phase.options, phase);
  for (const { node, phase: there } of nodes)
    samples.push(...oneOf('baton_location_node_phase', { location, node }, 'phase', Phase.options, there));
  if (time !== null)
    samples.push(['baton_location_last_validation_timestamp_seconds', { location }, parseTime(time) / 1000]);
  return samples;
}

export function sampleSnapshots({ location, count, newest }: Holdings, now: number): Sample[] {
  const taken = newest === null ? -Infinity : parseTime(newest);
  const samples: Sample[] = [
    ['baton_snapshots', { location }, count],
    ['baton_last_snapshot_age_seconds', { location }, Math.max(0, now - taken) / 1000],
  ];
  if (newest !== null) samples.push(['baton_last_snapshot_timestamp_seconds', { location }, taken / 1000]);
  return samples;
}
