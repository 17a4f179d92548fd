import type { Diagnosis, Failover, Unchecked } from '../../../schemas/doctor';
import { formatDuration } from '../../core/terminal/duration';
import { formatFindings } from '../status/format';

/** One line for each cause, with all the checks that it kept from being made. */
function formatUnchecked(unchecked: Unchecked[]): string[] {
  const byCause = new Map<string, string[]>();
  for (const { check, node, why } of unchecked) {
    const cause = node === null ? why : `${node}: ${why}`;
    byCause.set(cause, [...(byCause.get(cause) ?? []), check]);
  }
  const lines = [...byCause].map(([cause, checks]) => `  ${cause} [${checks.join(', ')}]`);
  return lines.length > 0 ? ['', 'Not checked', ...lines] : [];
}

function formatSpan(...times: (number | null)[]): string {
  if (!times.every((each) => each !== null)) return 'unknown';
  return [...new Set([Math.min(...times), Math.max(...times)].map(formatDuration))].join(' to ');
}

function formatFailover(failover: Failover): string[] {
  const { detectionMilliseconds: detection, pastFencingMilliseconds: past } = failover;
  const totem = `token ${formatSpan(failover.tokenMilliseconds)} + consensus ${formatSpan(failover.consensusMilliseconds)}`;
  const delays = failover.fencingDelays.map(
    (each) => `${formatSpan(each.leastMilliseconds, each.mostMilliseconds)} (${each.source})`,
  );
  return [
    '',
    "If the master's node dies",
    `  Corosync notices in: ${formatSpan(detection)}${detection === null ? '' : ` (${totem})`}`,
    `  Fencing has taken: ${past.length > 0 ? `${formatSpan(...past)} (${past.length} on record)` : 'unknown (none timed in the history)'}`,
    `  Fencing delays: ${delays.join(', ') || 'none configured'}`,
  ];
}

const formatElection = ({ detectionMilliseconds: timer }: Failover): string[] => [
  '',
  "If a leader's node dies",
  `  An election begins in: ${timer === null ? 'unknown' : formatSpan(timer, timer + 1000)}`,
];

export function formatDiagnosis(diagnosis: Diagnosis): string[] {
  const { resource, agent, findings, unchecked, passed, failover } = diagnosis;
  const count = ['nothing found', '1 finding'][findings.length] ?? `${findings.length} findings`;
  return [
    `${resource}${agent === 'stock' ? ' (stock agent)' : ''}: ${count}${unchecked.length > 0 ? '; not everything could be checked' : ''}`,
    ...formatFindings('Findings', findings),
    ...formatUnchecked(unchecked),
    ...(diagnosis.backend === 'raft' ? formatElection : formatFailover)(failover),
    ...(passed.length > 0 ? ['', `Passed: ${passed.join(', ')}`] : []),
  ];
}
