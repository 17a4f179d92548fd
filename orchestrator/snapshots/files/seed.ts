import { appendFile, rename } from 'node:fs/promises';
import type { PositionPlace } from '../../../agents/lib/ovsdb/compare-rows';
import { formatDatabaseFile } from '../../../agents/lib/ovsdb/database-file';
import { Damage } from '../../../agents/lib/ovsdb/records';
import { Replay } from '../../../agents/lib/ovsdb/replay';
import { type Row, uuidOf } from '../../../schemas/datum';
import type { OvsdbSchema } from '../../../schemas/ovsdb-schema';
import { RECORD_PREFIX } from '../../../schemas/raft';
import { compact } from './copy';
import { appendOwnKeys, STOPS_EARLY } from './position';
import { scanFile } from './scan';

/** The record of when Baton founded the cluster. Each database has it. */
const FOUNDED = `${RECORD_PREFIX}founded`;

/** The global row's columns that say how a server listens, and the tables that they refer to. */
const LISTENING = { connections: 'Connection', ssl: 'SSL' };

/** For each of those columns, the rows by their UUIDs. */
export type Listeners = Partial<Record<keyof typeof LISTENING, Record<string, Row>>>;

const COLUMNS = Object.keys(LISTENING) as (keyof Listeners)[];

export interface Seeding extends PositionPlace {
  /** By their keys without the prefix. They replace the data's own, and its position goes too. */
  records?: Record<string, string>;
  /** Each column that is given replaces the data's own. */
  listeners?: Listeners;
}

/** A column that refers to no row is left out. */
export function readListeners(file: string, globalTable: string, signal?: AbortSignal): Promise<Listeners> {
  return Replay.use(file, signal, async (data) => {
    const found: Listeners = {};
    for (const [, , changes] of data.listRows([globalTable])) {
      const global = await data.readRow(globalTable, changes);
      for (const column of COLUMNS) {
        const linked = [...(global?.get(column)?.values() ?? [])].map(([atom]) => uuidOf(atom));
        for (const [table, uuid, versions] of data.listRows([LISTENING[column]])) {
          const state = linked.includes(uuid) ? await data.readRow(table, versions) : undefined;
          if (!state) continue;
          const datums = [...state].map(([name, elements]): [string, unknown] => {
            const all = [...elements.values()];
            const isMap = data.schema.tables[table]?.columns[name]?.value !== undefined;
            return [name, isMap ? ['map', all] : ['set', all.map(([atom]) => atom)]];
          });
          found[column] = { ...found[column], [uuid]: Object.fromEntries(datums) };
        }
      }
    }
    return found;
  });
}

/** The old rows go first, by being unlinked, since a new one may have the UUID of one. */
function replaceListeners(schema: OvsdbSchema, global: [string, string], listeners: Listeners): object[] {
  const [globalTable, uuid] = global;
  return COLUMNS.flatMap((column) => {
    const [rows, table] = [listeners[column], LISTENING[column]];
    if (!rows) return [];
    const link = (ids: string[]): object => ({
      [globalTable]: { [uuid]: { [column]: ['set', ids.map((id) => ['uuid', id])] } },
    });
    const fit = (row: Row): Row =>
      Object.fromEntries(Object.entries(row).filter(([name]) => schema.tables[table]?.columns[name]));
    const fitted = Object.fromEntries(Object.entries(rows).map(([id, row]) => [id, fit(row)]));
    return [link([]), { ...link(Object.keys(rows)), [table]: fitted }];
  });
}

/** Whether a seed, or what ovsdb-tool made of one, is whole. */
export const isSeed = async (file: string, place: PositionPlace, signal?: AbortSignal): Promise<boolean> =>
  (await scanFile(file, place, signal)).row?.map.has(FOUNDED) === true;

/** Turns a standalone file into what a RAFT cluster is founded from: compacted, and so known to load. */
export async function makeSeed(file: string, seeding: Seeding, signal?: AbortSignal): Promise<void> {
  const { globalTable, records = {}, listeners = {} } = seeding;
  const scan = await scanFile(file, seeding, signal);
  const founded = new Date().toISOString();
  const keys = Object.entries(records).map(([key, text]): [string, string] => [RECORD_PREFIX + key, text]);
  const uuid = await appendOwnKeys(file, scan, seeding, {});
  const [first, ...rest] = replaceListeners(scan.schema, [globalTable, uuid], listeners);
  if (first) await appendFile(file, formatDatabaseFile(first, ...rest));
  const row = { uuid, map: scan.row?.map ?? new Map<string, string>() };
  await appendOwnKeys(file, { row }, seeding, { ...Object.fromEntries(keys), [FOUNDED]: founded });
  await rename(file, `${file}.log`);
  await compact(`${file}.log`, file, signal);
  if ((await scanFile(file, seeding, signal)).row?.map.get(FOUNDED) !== founded)
    throw new Damage(STOPS_EARLY);
}
