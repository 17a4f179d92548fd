import type { SchemaId } from '../../../schemas/member-report';
import { hashSchemas } from '../../../schemas/schema-consent';
import type { Database, Observed } from './observed';

// Rule 2: the schema moves in promote, and only forwards unless an operator has said otherwise.

export type SchemaMove =
  | { kind: 'same' }
  | { kind: 'convert'; keys: string[] }
  | { kind: 'stay'; code: 'no-installed-schema' | 'left-before' | 'older' | 'manual'; why: string };

export function hashSchemaSet(databases: Database[], which: 'live' | 'installed'): string {
  return hashSchemas(databases.map((database) => [database.key, database[which]]));
}

function goesDown(from: SchemaId, to: SchemaId | undefined): boolean {
  const [before, after] = [from, to].map((schema) => (schema?.version ?? '').split('.').map(Number));
  const differences = [0, 1, 2].map((part) => (after?.[part] ?? 0) - (before?.[part] ?? 0));
  return (differences.find((difference) => difference !== 0) ?? 0) < 0;
}

/** What a promotion of this member would do to the live schemas. */
export function decideSchemaMove({
  databases,
  upgrade,
  consent,
}: Pick<Observed, 'databases' | 'upgrade' | 'consent'>): SchemaMove {
  if (databases.some(({ installed }) => !installed)) {
    return { kind: 'stay', code: 'no-installed-schema', why: 'an installed schema is missing or damaged' };
  }
  const differing = databases.filter(({ live, installed }) => live.hash !== installed?.hash);
  if (differing.length === 0) return { kind: 'same' };
  const convert: SchemaMove = { kind: 'convert', keys: differing.map(({ key }) => key) };
  if (databases.every(({ copy, previous }) => copy.kind === 'empty' && !previous)) return convert;

  const set = hashSchemaSet(databases, 'installed');
  const word =
    consent?.to === set && consent.from === hashSchemaSet(databases, 'live') ? consent.kind : undefined;
  if (word === 'move') return convert;
  if (!word && databases.some(({ copy }) => copy.kind === 'placed' && copy.record.schemas.includes(set))) {
    return { kind: 'stay', code: 'left-before', why: 'the data has left the installed schemas behind' };
  }
  const renumbered = differing.filter(({ live, installed }) => live.version !== installed?.version);
  if (
    !word &&
    renumbered.length > 0 &&
    renumbered.every(({ live, installed }) => goesDown(live, installed))
  ) {
    return { kind: 'stay', code: 'older', why: 'the installed schemas are older than the live ones' };
  }
  if (upgrade === 'manual') {
    return {
      kind: 'stay',
      code: 'manual',
      why: 'the installed schemas are newer, and schema_upgrade is manual',
    };
  }
  return convert;
}
