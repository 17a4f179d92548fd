import type { SchemaChange, SchemaDiff } from '../../../schemas/schema-diff';
import { spellJson } from '../../core/terminal/print';

function formatChange(change: SchemaChange): string[] {
  const { kind, table, column, detail, blocksNewFollowingOld, blocksOldFollowingNew } = change;
  const blocks = [blocksNewFollowingOld && 'new', blocksOldFollowingNew && 'old'].filter(Boolean).join(', ');
  const place = `${table ?? ''}${column === null ? '' : `.${column}`}`;
  return [kind.replace('-', ' '), blocks || '-', detail ? `${place}: ${detail}` : place];
}

const HEAD = ['CHANGE', 'BLOCKS', 'WHERE'];

/** Each row is made twice, once for the widths, so that none is kept. */
function* formatChanges(changes: SchemaChange[]): Generator<string> {
  const widthOf = (at: number): number =>
    changes.reduce(
      (most, each) => Math.max(most, formatChange(each)[at]?.length ?? 0),
      HEAD[at]?.length ?? 0,
    );
  const widths = [widthOf(0), widthOf(1)];
  const align = (row: string[]): string =>
    `  ${row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join('  ')}`;
  yield align(HEAD);
  for (const change of changes) yield align(formatChange(change));
}

function* formatDatabase(database: SchemaDiff['databases'][number], all: SchemaChange[]): Generator<string> {
  const [older, newer] = [database.old.version || 'no version', database.new.version || 'no version'];
  if (database.identical) {
    yield `${database.name} ${newer}: identical`;
    return;
  }
  yield `${database.name} ${older} -> ${newer}`;
  yield `  new follows old: ${database.newFollowsOld ? 'yes' : 'NO'}; old follows new: ${database.oldFollowsNew ? 'yes' : 'NO'}`;
  const changes = all.filter((change) => change.database === database.name && change.table !== null);
  yield* changes.length > 0 ? formatChanges(changes) : ['  only the version differs'];
}

export function* formatDiff({
  databases,
  changes,
  newFollowsOld,
  oldFollowsNew,
}: SchemaDiff): Generator<string> {
  const can = (follows: boolean): string => (follows ? 'can' : 'CANNOT');
  for (const database of databases) {
    yield* formatDatabase(database, changes);
    yield '';
  }
  yield `A server on NEW ${can(newFollowsOld)} replicate from one on OLD.`;
  yield `A server on OLD ${can(oldFollowsNew)} replicate from one on NEW.`;
  if (!newFollowsOld || !oldFollowsNew)
    yield "Baton's backups are not affected: they run the master's live schema.";
}

/** The lines that `printJson` would give, a change at a time. */
export function* formatDiffJson({ changes, ...rest }: SchemaDiff): Generator<string> {
  const empty = spellJson({ ...rest, changes: [] });
  if (changes.length === 0) {
    yield empty;
    return;
  }
  yield empty.slice(0, -']\n}'.length);
  for (const [at, change] of changes.entries())
    yield `    ${spellJson(change).replaceAll('\n', '\n    ')}${at < changes.length - 1 ? ',' : ''}`;
  yield '  ]\n}';
}
