// What a ledger writes to, as data: it travels to the client in the hub as JSON.
import * as z from 'zod/mini';

/** A table, its map column that takes the ledger's stamp, and the other columns that a row needs. */
const Place = z.object({
  table: z.string(),
  map: z.string(),
  /** In a text, `{ledger}` and `{groups}` stand for the ledger's id and the write's number, as parts of an IPv6 address. */
  fill: z.optional(z.record(z.string(), z.union([z.string(), z.number()]))),
  /** An indexed integer column. Two ledgers cannot share a table that has one. */
  serial: z.optional(z.string()),
});
export type Place = z.infer<typeof Place>;

export const LedgerDatabase = z.object({
  key: z.string(),
  name: z.string(),
  title: z.string(),
  port: z.int(),
  /** Paths in the hub. */
  tls: z.optional(z.object({ privateKey: z.string(), certificate: z.string(), caCertificate: z.string() })),
  /** The local socket on each node, from which the audit reads. */
  socket: z.string(),
  /** `name` is the text column by which an entry is found again. */
  parent: z.extend(Place, { name: z.string() }),
  /** A row that is not a root, and the parent's column that refers to it. */
  child: z.optional(z.extend(Place, { reference: z.string() })),
  /** It may be the parent's table. */
  receipt: Place,
});
export type LedgerDatabase = z.infer<typeof LedgerDatabase>;

/** These tables and columns are in every schema from OVN 20.03 to 26.03, and northd leaves their rows alone. */
export const OVN_LEDGER = {
  nb: {
    key: 'nb',
    name: 'OVN_Northbound',
    title: 'Northbound',
    port: 6641,
    socket: '/run/ovn/ovnnb_db.sock',
    parent: { table: 'Meter', name: 'name', map: 'external_ids', fill: { unit: 'pktps' } },
    child: {
      table: 'Meter_Band',
      reference: 'bands',
      map: 'external_ids',
      fill: { action: 'drop', rate: 1 },
    },
    receipt: { table: 'DHCP_Options', map: 'external_ids' },
  },
  sb: {
    key: 'sb',
    name: 'OVN_Southbound',
    title: 'Southbound',
    port: 6642,
    socket: '/run/ovn/ovnsb_db.sock',
    parent: { table: 'Chassis', name: 'name', map: 'external_ids' },
    child: {
      table: 'Encap',
      reference: 'encaps',
      map: 'options',
      // The address is an index, so each write takes one of its own from the range for documentation.
      fill: { type: 'geneve', ip: '2001:db8:{ledger}::{groups}' },
    },
    receipt: { table: 'Controller_Event', map: 'event_info', fill: { event_type: 'empty_lb_backends' } },
  },
} satisfies Record<string, LedgerDatabase>;

export const LedgerTarget = z.object({
  /** The VIP, or every member's address. */
  addresses: z.array(z.string()),
  /** Writers turn down a RAFT member that is not the leader, or is behind what they have seen. */
  leaderOnly: z.boolean(),
  databases: z.array(LedgerDatabase),
});
export type LedgerTarget = z.infer<typeof LedgerTarget>;
