import { formatPosition } from '../../schemas/position';
import type {
  ListedSnapshot,
  Restoration,
  SnapshotDiff,
  TableDifference,
  Verification,
} from '../../schemas/snapshot';
import { formatBytes } from '../core/decide/bytes';
import { formatTable } from '../core/terminal/print';
import { formatRowName } from './decide/name-row';

const formatCreated = (created: string): string => created.replace('T', ' ').replace(/\.\d+Z$/, '');

export function formatSnapshots(snapshots: ListedSnapshot[]): string[] {
  if (snapshots.length === 0) return ['There is no snapshot. baton snapshot create takes one.'];
  return formatTable([
    ['NAME', 'TAKEN (UTC)', 'REASON', 'HOLDS', 'SIZE', 'LOCATION', 'ON'],
    ...snapshots.map(({ name, created, reason, databases, bytes, location, places }) => [
      name,
      formatCreated(created),
      reason,
      databases.join(','),
      formatBytes(bytes),
      location ?? '-',
      places.join(','),
    ]),
  ]);
}

export function formatVerification({ name, copies, databases }: Verification): string[] {
  const rows = databases.map(({ key, name: title, schema, position, bytes }) => [
    key,
    `${title} ${schema.version}`,
    position ? `at ${formatPosition(position)}` : 'no position',
    formatBytes(bytes),
  ]);
  const verdicts = copies.map(({ place, problem }) =>
    problem ? `${place}: BAD: ${problem.why} [${problem.code}]` : `${place}: good`,
  );
  return [name, ...[...formatTable(rows), ...verdicts].map((line) => `  ${line}`)];
}

const SIGNS = { onlyInA: '-', onlyInB: '+', changed: '~' };

function formatTableDifference(key: string, difference: TableDifference): string[] {
  const { table, onlyInA, onlyInB, changed, rows } = difference;
  const lines = rows.map(({ change, uuid, name, columns }) => {
    const differing = columns.length > 0 ? [`(${columns.join(', ')})`] : [];
    return `  ${[SIGNS[change], uuid, ...formatRowName(name), ...differing].join(' ')}`;
  });
  const more = onlyInA + onlyInB + changed - rows.length;
  const rest = more > 0 ? [`  and ${more} more: see --limit`] : [];
  return [`${key} ${table}: -${onlyInA} +${onlyInB} ~${changed}`, ...lines, ...rest];
}

export function formatDiff({ a, b, databases }: SnapshotDiff): string {
  const lines = databases.flatMap(({ key, tables }) =>
    tables.length === 0
      ? `${key}: no row differs`
      : tables.flatMap((each) => formatTableDifference(key, each)),
  );
  return [`- only in ${a}`, `+ only in ${b}`, '~ in both, with other values', '', ...lines].join('\n');
}

export function formatRestorePlan({ name, created, lastWrites = [], node, members }: Restoration): string[] {
  const unknown = `at an unknown time before ${formatCreated(created)} UTC`;
  const times = lastWrites.map(
    ({ key, time }) => `${key} ${time === null ? unknown : `at ${formatCreated(time)} UTC`}`,
  );
  return [
    `${name} is verified. To restore it:`,
    '  every member stops, and clients are cut off',
    members
      ? `  a new cluster is founded from it on ${members.join(', ')}, with the present listeners and election timers`
      : `  ${node} gets its files, and becomes the master`,
    `  its last write was ${times.length > 0 ? `to ${times.join(', and to ')}` : unknown}`,
    '  every write since is undone; each member sets its old files aside',
  ];
}

export function formatRestored({ name, node, outcome, kept }: Restoration): string[] {
  return [
    outcome === 'placed' ? `${name} is in place on ${node}.` : `${name} is restored.`,
    ...(kept.length > 0 ? [`What it replaced is in baton snapshot list, as set-aside on ${node}.`] : []),
  ];
}
