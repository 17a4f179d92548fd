import type { SchemaChange, SchemaDiff } from '../../../schemas/schema-diff';
import { formatTable } from '../../core/terminal/print';

function formatChange(change: SchemaChange): string[] {
  const { kind, table, column, detail, blocksNewFollowingOld, blocksOldFollowingNew } = change;
  const blocks = [blocksNewFollowingOld && 'new', blocksOldFollowingNew && 'old'].filter(Boolean).join(', ');
  const place = `${table ?? ''}${column === null ? '' : `.${column}`}`;
  return [kind.replace('-', ' '), blocks || '-', detail ? `${place}: ${detail}` : place];
}

function formatDatabase(database: SchemaDiff['databases'][number], all: SchemaChange[]): string[] {
  const [older, newer] = [database.old.version || 'no version', database.new.version || 'no version'];
  if (database.identical) return [`${database.name} ${newer}: identical`];
  const rows = all
    .filter((change) => change.database === database.name && change.table !== null)
    .map(formatChange);
  const lines = [
    `new follows old: ${database.newFollowsOld ? 'yes' : 'NO'}; old follows new: ${database.oldFollowsNew ? 'yes' : 'NO'}`,
    ...(rows.length > 0
      ? formatTable([['CHANGE', 'BLOCKS', 'WHERE'], ...rows])
      : ['only the version differs']),
  ];
  return [`${database.name} ${older} -> ${newer}`, ...lines.map((line) => `  ${line}`)];
}

export function formatDiff({ databases, changes, newFollowsOld, oldFollowsNew }: SchemaDiff): string[] {
  const can = (follows: boolean): string => (follows ? 'can' : 'CANNOT');
  return [
    ...databases.flatMap((database) => [...formatDatabase(database, changes), '']),
    `A server on NEW ${can(newFollowsOld)} replicate from one on OLD.`,
    `A server on OLD ${can(oldFollowsNew)} replicate from one on NEW.`,
    ...(newFollowsOld && oldFollowsNew
      ? []
      : ["Baton's backups are not affected: they run the master's live schema."]),
  ];
}
