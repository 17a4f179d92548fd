// The rows that a ledger writes. These tables and columns are in every schema from OVN 20.03 to 26.03,
// and northd neither changes nor deletes their rows.
import * as z from 'zod/mini';
import { type Operation, readMap, readSet, type Row } from '../../../agents/ovsdb/transact';
import type { Found } from './decide/audit';
import type { Copy } from './decide/compare';
import type { Write } from './decide/writes';

/** A table, its map column that takes the ledger's stamp, and the other columns that a row needs. */
interface Place {
  table: string;
  map: string;
  fill: (ledger: string, write: Write) => Row;
}

export interface Shape {
  port: number;
  parent: Place & { reference: string };
  child: Place;
  receipt: Place;
}

const nameEntry = (ledger: string, { entry }: Write): string => `ledger-${ledger}-${entry}`;

export const SHAPES: Record<'nb' | 'sb', Shape> = {
  nb: {
    port: 6641,
    parent: { table: 'Meter', map: 'external_ids', reference: 'bands', fill: () => ({ unit: 'pktps' }) },
    child: {
      table: 'Meter_Band',
      map: 'external_ids',
      fill: (_, { number }) => ({ action: 'drop', rate: number }),
    },
    receipt: { table: 'DHCP_Options', map: 'external_ids', fill: () => ({}) },
  },
  sb: {
    port: 6642,
    parent: { table: 'Chassis', map: 'external_ids', reference: 'encaps', fill: () => ({}) },
    child: {
      table: 'Encap',
      map: 'options',
      // The address is an index, so each write takes one of its own from the range for documentation.
      fill: (ledger, { number }) => ({
        type: 'geneve',
        ip: `2001:db8:${ledger}::${Math.floor(number / 10_000)}:${number % 10_000}`,
      }),
    },
    receipt: {
      table: 'Controller_Event',
      map: 'event_info',
      fill: () => ({ event_type: 'empty_lb_backends' }),
    },
  },
};

/** `ledger` is four hex digits that keep one ledger's rows apart from another's. */
export function formatWrite({ parent, child, receipt }: Shape, ledger: string, write: Write): Operation[] {
  const stamp = ['map', [[`ledger-${ledger}`, `${write.entry}/${write.number}`]]];
  const rowIn = ({ map, fill }: Place): Row => ({ ...fill(ledger, write), [map]: stamp });
  const name = nameEntry(ledger, write);
  const where = [['name', '==', name]];
  const insertReceipt = { op: 'insert', table: receipt.table, row: rowIn(receipt) };
  if (write.kind === 'delete') return [insertReceipt, { op: 'delete', table: parent.table, where }];

  // The server collects the child that an update replaces.
  const row = { ...rowIn(parent), [parent.reference]: ['named-uuid', 'child'] };
  return [
    insertReceipt,
    { op: 'insert', table: child.table, row: rowIn(child), 'uuid-name': 'child' },
    write.kind === 'insert'
      ? { op: 'insert', table: parent.table, row: { ...row, name } }
      : { op: 'update', table: parent.table, row, where },
  ];
}

const Uuid = z.tuple([z.literal('uuid'), z.string()]);
export const readUuid = (datum: unknown): string => z.parse(Uuid, datum)[1];

export function findLedger({ parent, child, receipt }: Shape, ledger: string, copy: Copy): Found {
  const readStamped = ({ table, map }: Place): { id: string; row: Row; entry: number; number: number }[] =>
    [...(copy.tables.get(table) ?? [])].flatMap(([id, row]) => {
      const [entry, number] = readMap(row[map]).get(`ledger-${ledger}`)?.split('/').map(Number) ?? [];
      return entry === undefined || number === undefined ? [] : [{ id, row, entry, number }];
    });
  const children = new Map(readStamped(child).map(({ id, number }) => [id, number]));
  const readChildren = (row: Row): number[] =>
    readSet(row[parent.reference]).map((reference) => children.get(readUuid(reference)) ?? NaN);
  return {
    receipts: new Set(readStamped(receipt).map(({ number }) => number)),
    entries: new Map(
      readStamped(parent).map(({ row, entry, number }) => [entry, [number, ...readChildren(row)]]),
    ),
  };
}
