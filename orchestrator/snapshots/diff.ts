import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { compareRows, type PositionPlace } from '../../agents/lib/ovsdb/compare-rows';
import { listAtoms } from '../../agents/lib/ovsdb/decide/row-state';
import { Replay } from '../../agents/lib/ovsdb/replay';
import type { Problem } from '../../schemas/member-report';
import {
  type RowDifference,
  type SnapshotDatabase,
  SnapshotDiff,
  type TableDifference,
} from '../../schemas/snapshot';
import type { View } from '../core/backend';
import { Refusal } from '../core/exit';
import { catchSignals } from '../core/terminal/signals';
import { isRemote } from '../nodes/tools';
import { nameRow } from './decide/name-row';
import { withScratch } from './files/scratch';
import { checkCopy, placeIn, useFirstGood } from './check';
import type { Found } from './found';
import { findInFolder, findOrWarn, isFolder } from './list';
import type { LocationChoice } from './locations/open';
import { observeStored } from './observe';
import { runOnGateway } from './on-gateway';
import { findSources, guessBytes, takeDatabases } from './take';

interface DiffOptions {
  /** How many rows of each table are listed. All are counted. */
  limit: number;
  signal?: AbortSignal;
}

interface Side {
  name: string;
  files: (SnapshotDatabase & { path: string })[];
  warnings: Problem[];
}

async function fetchSnapshot(found: Found, folder: string, signal?: AbortSignal): Promise<Side> {
  mkdirSync(folder);
  const fileFor = (key: string): string => join(folder, `${encodeURIComponent(key)}.db`);
  const { result, warnings } = await useFirstGood(found, 'compared', (copy) =>
    checkCopy(copy, { fileFor, signal }),
  );
  const files = result.map(({ database }) => ({ ...database, path: fileFor(database.key) }));
  return { name: found.name, files, warnings };
}

async function fetchLive(seen: View, like: Side, folder: string, signal?: AbortSignal): Promise<Side> {
  // A server stalls while it gives a copy, so it is asked for none that is not needed.
  const only = like.files.map(({ name }) => name);
  const { databases } = await takeDatabases({ seen, only, folder, signal }, await findSources(seen));
  const files = databases.map((database) => ({ ...database, path: join(folder, database.file) }));
  return { name: 'the live data', files, warnings: [] };
}

const orderOf = ({ change, name, uuid }: RowDifference): string =>
  [change, ...Object.values(name), uuid].join(' ');

async function compareFiles(
  paths: [string, string],
  place: PositionPlace,
  { limit, signal }: DiffOptions,
): Promise<TableDifference[]> {
  const tables = new Map<string, TableDifference>();
  await Replay.use(paths[0], signal, (first) =>
    Replay.use(paths[1], signal, async (second) => {
      for await (const { table, uuid, a, b, columns } of compareRows(first, second, place)) {
        const tally = tables.get(table) ?? { table, onlyInA: 0, onlyInB: 0, changed: 0, rows: [] };
        tables.set(table, tally);
        const change = a && b ? 'changed' : a ? 'onlyInA' : 'onlyInB';
        const row = a ?? b;
        if (row && tally[change]++ < limit)
          tally.rows.push({ uuid, change, name: nameRow(listAtoms(row)), columns });
      }
    }),
  );
  for (const { rows } of tables.values()) rows.sort((x, y) => (orderOf(x) < orderOf(y) ? -1 : 1));
  return [...tables.values()];
}

async function compareSides(a: Side, b: Side, options: DiffOptions): Promise<SnapshotDiff> {
  const databases: SnapshotDiff['databases'] = [];
  for (const file of a.files) {
    const other = b.files.find(({ name }) => name === file.name);
    if (!other) continue;
    const tables = await compareFiles([file.path, other.path], placeIn(file), options);
    databases.push({ key: file.key, name: file.name, tables });
  }
  if (databases.length === 0)
    throw new Refusal({ code: 'other-databases', why: `${a.name} and ${b.name} have no database in common` });
  const lone = [a, b].flatMap((side) =>
    side.files
      .filter((file) => !databases.some(({ name }) => name === file.name))
      .map(({ key }) => ({
        code: 'not-compared',
        why: `${key} is only in ${side.name}, and was not compared`,
      })),
  );
  const identical = lone.length === 0 && databases.every(({ tables }) => tables.length === 0);
  return { a: a.name, b: b.name, identical, databases, warnings: [...a.warnings, ...b.warnings, ...lone] };
}

/** Compares a snapshot with another, or with the live data of a cluster. */
function diffSnapshots(a: Found, b: Found | View, options: DiffOptions): Promise<SnapshotDiff> {
  const { signal } = options;
  return withScratch(a.bytes + ('copies' in b ? b.bytes : guessBytes(b)), async (folder) => {
    const first = await fetchSnapshot(a, join(folder, 'a'), signal);
    const second = await ('copies' in b
      ? fetchSnapshot(b, join(folder, 'b'), signal)
      : fetchLive(b, first, folder, signal));
    return compareSides(first, second, options);
  });
}

/** Without `b`, it compares with the live data. Two snapshots' folders are compared with no cluster. */
export async function diffByName(
  a: string,
  b: string | undefined,
  options: LocationChoice & { resource?: string; limit: number },
): Promise<SnapshotDiff> {
  const { location, limit } = options;
  const compare = (...sides: [Found, Found | View]): Promise<SnapshotDiff> => {
    const signal = catchSignals();
    return diffSnapshots(...sides, { limit, signal }).catch((error: unknown) => {
      throw signal.aborted ? new Error('interrupted') : error;
    });
  };
  if (b !== undefined && isFolder(a) && isFolder(b))
    return compare(await findInFolder(a), await findInFolder(b));
  const seen = await observeStored(options);
  // Only a node need reach the members' listeners.
  if (b === undefined && isRemote()) {
    const flags = { resource: seen.cluster.resource, location, limit: `${limit}` };
    return runOnGateway(SnapshotDiff, ['diff', a], flags, options);
  }
  return compare(
    await findOrWarn(seen, a, options),
    b === undefined ? seen : await findOrWarn(seen, b, options),
  );
}
