import * as z from 'zod/mini';
import { type Operation, readMap, readSet } from '../../../agents/lib/ovsdb/transact';
import type { Row } from '../../../schemas/datum';
import type { LedgerDatabase, Place } from './databases';
import type { Found } from './decide/audit';
import type { Copy } from './decide/compare';
import type { Write } from './decide/writes';

export const entryKey = (ledger: string): string => `ledger-${ledger}`;

const receiptKey = ({ parent, receipt }: LedgerDatabase, ledger: string): string =>
  receipt.table === parent.table ? `receipt-${ledger}` : entryKey(ledger);

export const stampOf = ({ entry, number }: Write): string => `${entry}/${number}`;

/** `ledger` is four hex digits that keep one ledger's rows apart from another's. */
export function formatWrite(database: LedgerDatabase, ledger: string, write: Write): Operation[] {
  const { parent, child, receipt } = database;
  const { entry, number } = write;
  const groups = `${Math.floor(number / 10_000)}:${number % 10_000}`;
  const expand = (value: string | number): string | number =>
    typeof value === 'string' ? value.replace('{ledger}', ledger).replace('{groups}', groups) : value;
  const rowIn = (place: Place, key = entryKey(ledger), serial = 2 * number): Row => ({
    ...Object.fromEntries(Object.entries(place.fill ?? {}).map(([column, value]) => [column, expand(value)])),
    ...(place.serial !== undefined && { [place.serial]: serial }),
    [place.map]: ['map', [[key, stampOf(write)]]],
  });
  const name = `ledger-${ledger}-${entry}`;
  const where = [[parent.name, '==', name]];
  const insertReceipt = {
    op: 'insert',
    table: receipt.table,
    row: {
      ...rowIn(receipt, receiptKey(database, ledger), 2 * number + 1),
      ...(receipt.table === parent.table && { [parent.name]: `receipt-${ledger}-${number}` }),
    },
  };
  if (write.kind === 'delete') return [insertReceipt, { op: 'delete', table: parent.table, where }];

  // The server collects the child that an update replaces.
  const row = { ...rowIn(parent), ...(child && { [child.reference]: ['named-uuid', 'child'] }) };
  return [
    insertReceipt,
    ...(child ? [{ op: 'insert', table: child.table, row: rowIn(child), 'uuid-name': 'child' }] : []),
    write.kind === 'insert'
      ? { op: 'insert', table: parent.table, row: { ...row, [parent.name]: name } }
      : { op: 'update', table: parent.table, row, where },
  ];
}

const Uuid = z.tuple([z.literal('uuid'), z.string()]);
export const readUuid = (datum: unknown): string => z.parse(Uuid, datum)[1];

export function findLedger(database: LedgerDatabase, ledger: string, copy: Copy): Found {
  const { parent, child, receipt } = database;
  const readStamped = (
    { table, map }: Place,
    key = entryKey(ledger),
  ): { id: string; row: Row; entry: number; number: number }[] =>
    [...(copy.tables.get(table) ?? [])].flatMap(([id, row]) => {
      const [entry, number] = readMap(row[map]).get(key)?.split('/').map(Number) ?? [];
      return entry === undefined || number === undefined ? [] : [{ id, row, entry, number }];
    });
  const children = new Map(child && readStamped(child).map(({ id, number }) => [id, number]));
  // Without a child, a row's own stamp stands in for that one's.
  const readChildren = (row: Row, own: number): number[] =>
    child
      ? readSet(row[child.reference]).map((reference) => children.get(readUuid(reference)) ?? NaN)
      : [own];
  return {
    receipts: new Set(readStamped(receipt, receiptKey(database, ledger)).map(({ number }) => number)),
    entries: new Map(
      readStamped(parent).map(({ row, entry, number }) => [entry, [number, ...readChildren(row, number)]]),
    ),
  };
}
