import type { MemberReport, SchemaId } from '../../../schemas/member-report';
import type { Member } from '../../../schemas/observed';
import { type Halt, halt } from './step';

const PARTS = { ovs: 'OVS', northd: 'northd', baton: 'Baton' } as const;

/** Two schemas can share a version, and then only the hashes tell them apart. */
function nameBoth(a: SchemaId | undefined, b: SchemaId | undefined): string[] {
  return [a, b].map((id) =>
    id ? `${id.version}${a?.version === b?.version ? ` #${id.hash}` : ''}` : 'none',
  );
}

function listSchemaChanges(before: MemberReport | undefined, after: MemberReport, between: string): string[] {
  return Object.entries(after.databases).flatMap(([key, { installed }]) => {
    const earlier = before?.databases[key]?.installed;
    return earlier?.hash === installed?.hash
      ? []
      : `${key} schema ${nameBoth(earlier, installed).join(between)}`;
  });
}

/** What differs between two reports of one node, in what is installed. */
export function listInstalledChanges(before: MemberReport, after: MemberReport): string[] {
  const versions = (['ovs', 'northd', 'baton'] as const)
    .filter((part) => before.installed[part] !== after.installed[part])
    .map(
      (part) => `${PARTS[part]} ${before.installed[part] ?? 'none'} -> ${after.installed[part] ?? 'none'}`,
    );
  return [...listSchemaChanges(before, after, ' -> '), ...versions];
}

/** Halts unless `node` has every schema installed, and the same ones as the members updated before it. */
export function checkInstalled(node: string, report: MemberReport, earlier: Member[]): Halt | undefined {
  const missing = Object.entries(report.databases).find(([, { installed }]) => !installed);
  if (missing)
    return halt(
      'no-installed-schema',
      `the command left ${node} with no ${missing[0]} schema that can be read`,
    );
  for (const other of earlier) {
    const differences = other.report ? listSchemaChanges(other.report, report, ' and ') : [];
    if (differences.length > 0) {
      return halt(
        'schemas-differ',
        `${other.node} and ${node} ended with different schemas: ${differences.join(', ')}`,
      );
    }
  }
  return undefined;
}
