import type { Cib } from '../../../agents/lib/cib/cib';
import { listStored } from '../../../agents/lib/cib/records';
import { Migration, migrationKey } from '../../../schemas/migration';
import { readRecord, type Stored, valueOf } from '../../../schemas/record';
import { refuseUnreadableRecord } from '../../core/decide/progress';
import { Refusal } from '../../core/exit';

// The record outlives the resource that it is named after, so it is found without one.

const listRecords = (cib: Cib): { name: string; stored: Stored<Migration> }[] =>
  listStored(cib)
    .filter(({ name }) => name.startsWith(migrationKey('')))
    .map(({ name, text }) => ({ name, stored: readRecord(Migration, text) }));

const findLatest = (cib: Cib): Migration | undefined =>
  listRecords(cib)
    .flatMap(({ stored }) => valueOf(stored) ?? [])
    .sort((a, b) => b.turn - a.turn)[0];

export function readMigration(cib: Cib): Migration | undefined {
  const unreadable = listRecords(cib).find(({ stored }) => stored.kind === 'unreadable');
  if (unreadable) throw new Refusal(refuseUnreadableRecord(unreadable.name));
  return findLatest(cib);
}

/** For an operator who finds members stopped. Undefined unless a migration is unfinished. */
export function explainMigration(cib: Cib): { why: string; mend: string } | undefined {
  const record = findLatest(cib);
  if (!record || record.stage === 'finished') return undefined;
  const why = `the migration that ${record.by} began has not finished, and may have died`;
  return { why, mend: `baton migrate --to ${record.to}` };
}
