import type { Diagnosis, Unchecked } from '../../../schemas/doctor';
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

export function formatDiagnosis({ resource, agent, findings, unchecked, passed }: Diagnosis): string[] {
  const count = ['nothing found', '1 finding'][findings.length] ?? `${findings.length} findings`;
  return [
    `${resource}${agent === 'stock' ? ' (stock agent)' : ''}: ${count}${unchecked.length > 0 ? '; not everything could be checked' : ''}`,
    ...formatFindings('Findings', findings),
    ...formatUnchecked(unchecked),
    ...(passed.length > 0 ? ['', `Passed: ${passed.join(', ')}`] : []),
  ];
}
