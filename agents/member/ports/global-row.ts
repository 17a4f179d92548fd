import type { Copy } from '../../../schemas/copy';
import { formatJson } from '../../../schemas/json';
import type { SchemaId } from '../../../schemas/member-report';
import { type Position, POSITION_KEY, PositionRecord } from '../../../schemas/position';
import { readRecord, valueOf } from '../../../schemas/record';
import type { Row } from '../../../schemas/datum';
import type { JsonRpc } from '../../lib/ovsdb/json-rpc';
import { type Operation, readMap, transact, TransactionError } from '../../lib/ovsdb/transact';
import { sameTerm } from '../../lib/protocol/positions';
import { type DatabaseSpec, positionColumnOf } from '../../lib/protocol/spec';
import type { Deadline } from '../../lib/system/deadline';
import { outlineSchema } from './cache';

async function readGlobalRow(
  session: JsonRpc,
  database: DatabaseSpec,
  deadline: Deadline,
): Promise<Row | undefined> {
  const columns = [positionColumnOf(database)];
  const select = { op: 'select', table: database.globalTable, where: [], columns };
  const [result] = await transact(session, database.name, [select], deadline);
  if (!result?.rows) throw new Error(`${session.name} gave an unknown answer about ${database.globalTable}`);
  return result.rows[0];
}

const DEFAULTS = [
  '0',
  'false',
  '""',
  '["set",[]]',
  '["map",[]]',
  '["uuid","00000000-0000-0000-0000-000000000000"]',
];

async function isGlobalRowFilled(
  session: JsonRpc,
  { name, globalTable: table, listensThroughHelper }: DatabaseSpec,
  deadline: Deadline,
): Promise<boolean> {
  const noData = ['_uuid', '_version', ...(listensThroughHelper ? [] : ['connections', 'ssl'])];
  const [result] = await transact(session, name, [{ op: 'select', table, where: [] }], deadline);
  return Object.entries(result?.rows?.[0] ?? {}).some(
    ([column, datum]) => !noData.includes(column) && !DEFAULTS.includes(formatJson(datum)),
  );
}

/** Asserts that each table is empty, so the answer is small however many rows there are. */
async function hasContent(
  session: JsonRpc,
  database: DatabaseSpec,
  tables: string[],
  deadline: Deadline,
): Promise<boolean> {
  if (database.globalRowHoldsData && (await isGlobalRowFilled(session, database, deadline))) return true;
  const assertions = tables
    .filter((table) => table !== database.globalTable && !database.boilerplateTables.includes(table))
    .map((table) => ({
      op: 'wait',
      table,
      where: [],
      columns: ['_uuid'],
      until: '==',
      rows: [],
      timeout: 0,
    }));
  try {
    await transact(session, database.name, assertions, deadline);
    return false;
  } catch (error) {
    if (error instanceof TransactionError && error.reason === 'timed out') return true;
    throw error;
  }
}

/** The live schema and the position of one database, on this member or on a peer. */
export async function readDatabase(
  session: JsonRpc,
  database: DatabaseSpec,
  deadline: Deadline,
): Promise<{ live: SchemaId; copy: Copy }> {
  const { id: live, tables } = outlineSchema(await session.call('get_schema', [database.name], deadline));
  const row = await readGlobalRow(session, database, deadline);
  const stored = readRecord(
    PositionRecord,
    row && readMap(row[positionColumnOf(database)]).get(POSITION_KEY),
  );
  if (stored.kind === 'read') return { live, copy: { kind: 'placed', record: stored.value } };
  const content = stored.kind === 'unreadable' || (await hasContent(session, database, tables, deadline));
  if (row) return { live, copy: { kind: 'unplaced', hasContent: content } };
  if (!content) return { live, copy: { kind: 'empty' } };
  // A copy may have arrived between the two questions.
  if (await readGlobalRow(session, database, deadline)) return readDatabase(session, database, deadline);
  return { live, copy: { kind: 'unplaced', hasContent: true } };
}

/** A copy whose position a client has erased has that from its source, and so counts too. */
export async function isInTerm(
  session: JsonRpc,
  database: DatabaseSpec,
  term: Position,
  deadline: Deadline,
): Promise<boolean> {
  const row = await readGlobalRow(session, database, deadline);
  const text = row && readMap(row[positionColumnOf(database)]).get(POSITION_KEY);
  const at = valueOf(readRecord(PositionRecord, text))?.at;
  return row !== undefined && (!at || sameTerm(at, term));
}

/** Commits to disk, and leaves every other key of the column as it is. */
export async function writePosition(
  session: JsonRpc,
  database: DatabaseSpec,
  record: PositionRecord,
  deadline: Deadline,
): Promise<void> {
  const [table, column] = [database.globalTable, positionColumnOf(database)];
  const create: Operation[] = (await readGlobalRow(session, database, deadline))
    ? []
    : [{ op: 'insert', table, row: {} }];
  const mutations = [
    [column, 'delete', ['set', [POSITION_KEY]]],
    [column, 'insert', ['map', [[POSITION_KEY, JSON.stringify(record)]]]],
  ];
  const operations = [
    ...create,
    { op: 'mutate', table, where: [], mutations },
    { op: 'commit', durable: true },
  ];
  await transact(session, database.name, operations, deadline);
}
