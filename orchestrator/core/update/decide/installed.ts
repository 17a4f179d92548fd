import { type Installation, readInstallation } from '../../../../schemas/installation';
import type { MemberReport, SchemaId } from '../../../../schemas/member-report';
import { findMaster, type Member, type Observed } from '../../../../schemas/observed';
import { hashSchemas } from '../../../../schemas/schema-consent';
import { formatTime } from '../../../../schemas/time';
import type { SetMove, UpdateRecord } from '../../../../schemas/update-record';
import { findMember } from '../../decide/members';
import { listDatabases } from './raft';

const PARTS = { ovs: 'OVS', northd: 'northd', baton: 'Baton', image: 'image' } as const;
const PART_NAMES = Object.keys(PARTS) as (keyof typeof PARTS)[];

type Schemas = Record<string, SchemaId | undefined>;

/** Two schemas can share a version, and then only the hashes tell them apart. */
function nameBoth(a: SchemaId | undefined, b: SchemaId | undefined): string[] {
  return [a, b].map((id) =>
    id ? `${id.version}${a?.version === b?.version ? ` #${id.hash}` : ''}` : 'none',
  );
}

export function listSchemaChanges(before: Schemas, after: Schemas, between: string): string[] {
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

/** What `node` has installed, as far as its member has told. */
export function findInstallation(cluster: Observed, node: string): Installation | undefined {
  const { role, report, lastSeen } = findMember(cluster, node) ?? {};
  const reports = report?.role !== 'stopped' && (role === 'master' || role === 'backup');
  const current = report && (reports || cluster.backend === 'raft');
  if (current) return readInstallation(report, formatTime(cluster.now));
  return lastSeen && { time: lastSeen.time, schemas: lastSeen.schemas, versions: lastSeen.versions };
}

export const hashReported = ({ databases }: MemberReport, which: 'live' | 'installed'): string =>
  hashSchemas(Object.entries(databases).map(([key, database]) => [key, database[which]]));

/** From the schemas that a member runs to those that it has installed, if they differ. */
export function findMove({ report }: Member): SetMove | undefined {
  if (!report || Object.values(report.databases).some(({ live, installed }) => !live || !installed))
    return undefined;
  const move = { from: hashReported(report, 'live'), to: hashReported(report, 'installed') };
  return move.from === move.to ? undefined : move;
}

/** Versions mislead both ways: one may go down in a step forwards, and up in the step back. */
function goesBack(report: MemberReport, left: string[]): boolean {
  const steps = Object.values(report.databases)
    .map(({ live, installed }) =>
      (installed?.version ?? '').localeCompare(live?.version ?? '', 'en', { numeric: true }),
    )
    .filter((step) => step !== 0);
  return (
    left.includes(hashReported(report, 'installed')) || (steps.length > 0 && steps.every((step) => step < 0))
  );
}

/** Whether a move to its installed schemas needs an operator's word. On RAFT no agent says so. */
export function isHeldBack({ report, raft }: Member, record?: UpdateRecord): boolean {
  if (report && raft) return goesBack(report, record?.left ?? []);
  return report?.schemaMove === 'left-before' || report?.schemaMove === 'older';
}

/** Names the set of schemas that clients get. Undefined while that is unknown. */
export function hashLive(cluster: Observed): string | undefined {
  const report = findMaster(cluster)?.report;
  if (cluster.backend !== 'raft') return report && hashReported(report, 'live');
  const live = listDatabases(cluster).map(({ key, leader }): [string, SchemaId | undefined] => [
    key,
    findMember(cluster, leader)?.report?.databases[key]?.live,
  ]);
  return live.every(([, schema]) => schema) ? hashSchemas(live) : undefined;
}

/** Null while that is unknown. */
export function hasMoved(cluster: Observed, { liveBefore }: UpdateRecord): boolean | null {
  const live = hashLive(cluster);
  return live === undefined || liveBefore === undefined ? null : live !== liveBefore;
}
