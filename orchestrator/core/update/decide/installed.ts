import { type Installation, readInstallation } from '../../../../schemas/installation';
import type { MemberReport, SchemaId } from '../../../../schemas/member-report';
import type { Member, Observed } from '../../../../schemas/observed';
import { type Halt, halt } from './step';
import { formatTime } from '../../../../schemas/time';
import { findMember } from './entries';

const PARTS = { ovs: 'OVS', northd: 'northd', baton: 'Baton', image: 'image' } as const;
const PART_NAMES = ['ovs', 'northd', 'baton', 'image'] as const;

type Schemas = Record<string, SchemaId | undefined>;

/** Two schemas can share a version, and then only the hashes tell them apart. */
function nameBoth(a: SchemaId | undefined, b: SchemaId | undefined): string[] {
  return [a, b].map((id) =>
    id ? `${id.version}${a?.version === b?.version ? ` #${id.hash}` : ''}` : 'none',
  );
}

function listSchemaChanges(before: Schemas, after: Schemas, between: string): string[] {
  return Object.keys({ ...before, ...after })
    .filter((key) => before[key]?.hash !== after[key]?.hash)
    .map((key) => `${key} schema ${nameBoth(before[key], after[key]).join(between)}`);
}

export function listInstalledChanges(before: Installation, after: Installation): string[] {
  const versions = PART_NAMES.filter((part) => before.versions[part] !== after.versions[part]).map(
    (part) => `${PARTS[part]} ${before.versions[part] ?? 'none'} -> ${after.versions[part] ?? 'none'}`,
  );
  return [...listSchemaChanges(before.schemas, after.schemas, ' -> '), ...versions];
}

export function describeInstallation({ schemas, versions }: Installation): string {
  return [
    ...Object.entries(schemas).map(([key, { version }]) => `${key} schema ${version}`),
    ...PART_NAMES.flatMap((part) => (versions[part] ? `${PARTS[part]} ${versions[part]}` : [])),
  ].join(', ');
}

const installedBy = ({ databases }: MemberReport): Schemas =>
  Object.fromEntries(Object.entries(databases).map(([key, { installed }]) => [key, installed]));

/** Halts unless `node` has every schema installed, and the same ones as the members updated before it. */
export function checkInstalled(node: string, report: MemberReport, earlier: Member[]): Halt | undefined {
  const missing = Object.entries(report.databases).find(([, { installed }]) => !installed);
  if (missing)
    return halt(
      'no-installed-schema',
      `the command left ${node} with no ${missing[0]} schema that can be read`,
    );
  for (const other of earlier) {
    const differences = other.report
      ? listSchemaChanges(installedBy(other.report), installedBy(report), ' and ')
      : [];
    if (differences.length > 0) {
      return halt(
        'schemas-differ',
        `${other.node} and ${node} ended with different schemas: ${differences.join(', ')}`,
      );
    }
  }
  return undefined;
}

/** What `node` has installed, as far as its member has told. */
export function findInstallation(cluster: Observed, node: string): Installation | undefined {
  const { role, report, lastSeen } = findMember(cluster, node) ?? {};
  const current = report && report.role !== 'stopped' && (role === 'master' || role === 'backup');
  if (current) return readInstallation(report, formatTime(cluster.now));
  return lastSeen && { time: lastSeen.time, schemas: lastSeen.schemas, versions: lastSeen.versions };
}
