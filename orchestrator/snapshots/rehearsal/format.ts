import type { Blocker, DatabaseRehearsal, Dropped, Rehearsal } from '../../../schemas/rehearsal';
import type { SchemaChange } from '../../../schemas/schema-diff';
import { formatDuration } from '../../core/terminal/duration';
import { formatEstimate } from '../../core/terminal/pause';
import { formatBytes } from '../../core/decide/bytes';
import { formatRowName } from '../decide/name-row';
import { isChanged } from './decide/judge';

const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? '' : 's'}`;
const indent = (line: string): string => `  ${line}`;
const formatTime = (milliseconds: number): string =>
  milliseconds < 100 ? 'under 0.1s' : formatDuration(milliseconds);

function summarise(changes: SchemaChange[]): string {
  const kinds = [...new Set(changes.map(({ kind }) => kind))].filter((kind) => kind !== 'version-changed');
  const parts = kinds.sort().map((kind) => {
    const [noun = '', verb = ''] = kind.split('-');
    return `${count(changes.filter((change) => change.kind === kind).length, noun)} ${verb}`;
  });
  return parts.join(', ') || 'only the version differs';
}

function formatDropped({ table, column, rows, cause }: Dropped): string {
  const why = {
    removed: `the new schema has no such ${column === null ? 'table' : 'column'}`,
    unreferenced: 'nothing would refer to them',
    dangling: 'what they refer to would be gone',
    ephemeral: 'the column would no longer be kept on disk',
  }[cause];
  const what =
    column === null ? `${count(rows, 'row')} of ${table}` : `${table}.${column} in ${count(rows, 'row')}`;
  return `drops ${what}: ${why}`;
}

const formatBlocker = ({ table, uuid, why, row }: Blocker): string[] => [
  ['blocked by', table, uuid, ...formatRowName(row)].join(' '),
  indent(why),
];

function formatDatabase(database: DatabaseRehearsal): string[] {
  const { name, from, to, source, blockers, blockerCount } = database;
  const [older, newer] = [from.version || 'no version', to.version || 'no version'];
  if (!isChanged(database)) return [`${name} ${newer}: no change`];
  const unnamed = blockerCount - blockers.length;
  const lines = [
    `tried on ${source?.node ?? 'a member'}'s ${formatBytes(database.bytes)}, in ${formatTime(database.milliseconds)}`,
    ...database.dropped.map(formatDropped),
    ...blockers.flatMap(formatBlocker),
    ...(unnamed > 0 ? [`blocked by ${count(unnamed, 'more row')}`] : []),
  ];
  return [`${name} ${older} -> ${newer}: ${summarise(database.changes)}`, ...lines.map(indent)];
}

function conclude({ identical, losesData, problems }: Rehearsal): string {
  if (problems.length > 0) return 'The conversion would NOT work.';
  if (identical) return 'There is nothing to convert.';
  return losesData
    ? 'The conversion would work, and DROP the data listed above.'
    : 'The conversion would work, and drop nothing.';
}

/** All of it, with the warnings, the problems and a last line that gives the verdict. */
export function formatRehearsal(rehearsal: Rehearsal): string[] {
  const { databases, pause, warnings, problems } = rehearsal;
  const roughly = `about ${formatDuration(Math.round(rehearsal.pauseMilliseconds / 1000) * 1000)}`;
  const promotes = rehearsal.promoteTimeoutMilliseconds > 0;
  const [first, again] = promotes
    ? ['the node that is promoted', 'that node']
    : ['each member', 'each member'];
  const costs = [
    `Write pause: ${pause ? formatEstimate(pause) : roughly}`,
    `Disk needed: ${formatBytes(rehearsal.diskBytes)} on ${first}`,
    ...(rehearsal.memoryBytes ? [`Memory needed: ${formatBytes(rehearsal.memoryBytes)} on ${again}`] : []),
    ...(promotes ? [`Promote timeout: ${formatDuration(rehearsal.promoteTimeoutMilliseconds)}`] : []),
  ];
  // A conversion that is blocked ends early, so its time says little.
  const isBlocked = problems.some(({ code }) => code === 'conversion-blocked');
  return [
    ...databases.flatMap(formatDatabase),
    ...(rehearsal.identical || isBlocked ? [] : costs),
    ...warnings.map(({ code, why }) => `Warning: ${why} [${code}]`),
    ...problems.map(({ code, why }) => `Problem: ${why} [${code}]`),
    conclude(rehearsal),
  ];
}
