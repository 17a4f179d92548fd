// The definitions that scripts/reference.mjs writes the reference pages from, as plain data. No program loads this.
import { describeParameters } from '../../schemas/parameter';
import { METRICS } from '../inspect/metrics/decide/samples';
import { AGENTS } from '../operations/install/agents';
import { listDescendants, listInputs, listSubcommands, pathOf, readEpilogue } from './help/tree';
import { buildProgram } from './program';
import { KEYS, takes } from './settings/keys';

export const commands = listDescendants(buildProgram())
  .filter((command) => listSubcommands(command).length === 0)
  .map((command) => ({
    name: pathOf(command),
    usage: command.usage(),
    summary: command.description(),
    inputs: listInputs(command),
    epilogue: readEpilogue(command),
  }));

export const agents = AGENTS.map(({ name, summary, parameters, actions }) => ({
  name,
  summary,
  actions,
  parameters: describeParameters(parameters),
}));

export const settings = KEYS.map((key) => ({
  ...key,
  readers: ['update', 'rollback', 'restart', 'switchover', 'hook *'].filter((name) => takes(name, key.path)),
}));

const LABELS: Record<keyof typeof METRICS, string[]> = {
  baton_cluster_readable: [],
  baton_converged: [],
  baton_quorum: [],
  baton_problems: ['code'],
  baton_member_role: ['node', 'role'],
  baton_member_sync: ['node', 'state'],
  baton_member_promotable: ['node'],
  baton_member_schema_skew: ['node', 'database'],
  baton_lost_rows: ['node', 'database', 'table'],
  baton_chassis: ['state'],
  baton_location_phase: ['location', 'phase'],
  baton_location_node_phase: ['location', 'node', 'phase'],
  baton_location_last_validation_timestamp_seconds: ['location'],
  baton_snapshots: ['location'],
  baton_last_snapshot_timestamp_seconds: ['location'],
  baton_last_snapshot_age_seconds: ['location'],
  baton_snapshot_interval_seconds: [],
  baton_controller_info: ['host', 'version'],
  baton_controller_task_failing: ['task'],
  baton_controller_task_runs_total: ['task'],
  baton_controller_task_failures_total: ['task'],
};

export const metrics = Object.entries(METRICS).map(([name, help]) => ({
  name,
  help,
  labels: LABELS[name as keyof typeof METRICS],
}));
