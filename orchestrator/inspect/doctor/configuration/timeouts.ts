import { findOperation, readTimeout } from '../../../../agents/lib/cib/operations';
import { CONVERSION_SHARE } from '../../../../schemas/conversion';
import { formatBytes } from '../../../core/decide/bytes';
import { finding, listFacts, onEachNode, unchecked, type Verdict } from '../decide/check';
import { run } from '../decide/mend';
import type { Configured, OperationFault } from './check';
import { listMonitors } from './monitors';

/** Pacemaker's default, which is enough for a small database. */
const LEAST_SECONDS = 20;
/** A node is seldom as idle as the one on which these were measured. */
const MARGIN = 2;

// Seconds for each MB of the files: docs/reference/doctor.md has the measurements.
const LOAD = 0.09;
const COPY = 0.19;
const CONVERT = 0.36;

const STALL = { rate: COPY, task: 'outlast a server that is taking or giving a copy' };
const TASKS: Record<string, { rate: number; task: string } | undefined> = {
  monitor: STALL,
  demote: STALL,
  stop: STALL,
  start: { rate: LOAD, task: 'load the files' },
  promote: { rate: CONVERT / CONVERSION_SHARE, task: 'convert the databases' },
};
const STOCK_TASKS: typeof TASKS = {
  ...TASKS,
  start: { rate: CONVERT + COPY, task: 'convert the files and take a copy' },
  promote: STALL,
};

const findSeconds = (rate: number, bytes: number): number => Math.ceil((rate * MARGIN * bytes) / 1e6);

/** With room to grow. */
const advise = (seconds: number): number => Math.ceil((seconds * 1.5) / 60) * 60;

/** The size of all of a member's databases, on the node where they are largest. */
function findSize(seen: Configured): number | undefined {
  const sizes = listFacts(seen).flatMap(({ facts }) => {
    const known = (facts.files?.databases ?? []).flatMap(({ bytes }) => bytes ?? []);
    return known.length > 0 ? known.reduce((sum, bytes) => sum + bytes) : [];
  });
  if (seen.statedBytes !== undefined) sizes.push(seen.statedBytes);
  return sizes.length > 0 ? Math.max(...sizes) : undefined;
}

function checkProbe({ cluster: { resource }, spec }: Configured, bytes: number): Verdict[] {
  if ('error' in spec) return [unchecked(spec.error)];
  const needed = findSeconds(COPY, bytes);
  const probe = spec.peerProbeMilliseconds;
  if (probe === 0 || probe >= needed * 1000) return [];
  const name = 'inactive_probe_interval_to_master';
  const why = `${name} is ${probe} ms, and a copy of ${formatBytes(bytes)} may take ${needed}s, so it would start over for ever. Changing it restarts every member`;
  const value = String(advise(needed) * 1000);
  const setting = ['--set-parameter', name, '--parameter-value', value];
  const mend = run('crm_resource', '--resource', resource, ...setting);
  return [finding('probe-short', why, mend)];
}

export function listShortTimeouts(seen: Configured): OperationFault[] {
  const { resource, agent } = seen.cluster;
  const { primitive } = seen;
  const others = ['start', 'stop', 'promote', 'demote'].map((name) => findOperation(primitive, name));
  const bytes = findSize(seen);
  return [...listMonitors(primitive), ...others].flatMap((operation) => {
    const { name, op, interval, enabled } = operation;
    const timeout = readTimeout(primitive, operation);
    const work = (agent === 'stock' ? STOCK_TASKS : TASKS)[name];
    if (!work || !enabled) return [];
    const bySize = findSeconds(work.rate, bytes ?? 0);
    const needed = Math.max(LEAST_SECONDS, bySize);
    if (timeout >= needed * 1000) return [];
    const what = interval === undefined ? name : `the ${name} every ${interval / 1000}s`;
    const reason = bySize > LEAST_SECONDS ? `to ${work.task}, at ${formatBytes(bytes ?? 0)}` : 'at any size';
    const changes = { timeout: `${advise(needed)}s` };
    const add = { id: `${resource}-${name}-interval-0s`, name, interval: '0s', ...changes };
    const why = `${what} has ${timeout / 1000}s, and needs ${needed}s ${reason}`;
    return { code: 'timeout-short', why, edit: op ? { id: op.id, changes } : { add } };
  });
}

/** The probe between members, or else that neither it nor the timeouts could be judged by the size. */
export function checkBySize(seen: Configured): Verdict[] {
  const bytes = findSize(seen);
  if (bytes !== undefined) return checkProbe(seen, bytes);
  const causes = onEachNode(seen, () => []).length > 0 ? '' : ', since no file was found';
  return [unchecked(`the databases' size is unknown${causes}; give it with --database-size`)];
}
