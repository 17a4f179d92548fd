import type { SchemaId } from '../../../schemas/member-report';

export const KEYS = ['nb', 'sb'];

// A release is its index here, which is its true age. The agent sees only versions and hashes.
const VERSIONS: Record<string, string>[] = [
  { nb: '4.0.0', sb: '19.0.0' },
  { nb: '5.0.0', sb: '20.5.0' },
  // One version goes down, so only the data's list of schema sets shows that the release before is older.
  { nb: '5.1.0', sb: '20.1.0' },
  { nb: '6.0.0', sb: '21.0.0' },
  { nb: '6.0.0', sb: '21.1.0' },
];

export const FIRST_RELEASE = 1;
export const LAST_RELEASE = VERSIONS.length - 1;

const SCHEMAS = VERSIONS.map((versions) =>
  Object.fromEntries(
    Object.entries(versions).map(([key, version]) => [key, { version, hash: `${key}-${version}` }]),
  ),
);

export function schemaOf(release: number, key: string): SchemaId {
  const schema = SCHEMAS[release]?.[key];
  if (!schema) throw new Error(`release ${release} has no ${key}`);
  return schema;
}

export const isOlder = (key: string, release: number, other: number) =>
  release < other && schemaOf(release, key).hash !== schemaOf(other, key).hash;
