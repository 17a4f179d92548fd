import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** OVN's released schemas lie beside the checkout. Tests that need them skip where they are absent. */
const SCHEMAS = join(import.meta.dirname, '../../shared/ovn-schemas');

export const hasReleases = existsSync(SCHEMAS);

export const releaseFolder = (version) => join(SCHEMAS, version);

/** Each pair of releases in replication.tsv, once. */
export function releaseSteps() {
  if (!hasReleases) return [];
  const rows = readFileSync(join(SCHEMAS, 'replication.tsv'), 'utf8').trim().split('\n').slice(1);
  return [...new Set(rows.map((row) => row.split('\t', 2).join(' ')))].map((pair) => pair.split(' '));
}
