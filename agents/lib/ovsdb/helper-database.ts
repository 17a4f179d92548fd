import { randomUUID } from 'node:crypto';
import * as z from 'zod/mini';
import type { Row } from '../../../schemas/datum';
import { formatJson } from '../../../schemas/json';
import { MasterNote } from '../../../schemas/master-note';
import { readRecord, valueOf } from '../../../schemas/record';
import type { Deadline } from '../system/deadline';
import { formatDatabaseFile } from './database-file';
import type { JsonRpc } from './json-rpc';
import { transact, TransactionError } from './transact';

// A second database in each server. It holds the options of the peer listener, which only a row can
// give, and tells a peer whom it has reached and which schema is installed there. It is never replicated,
// and is written anew at each start.

export const HELPER_NAME = 'Baton_Peer';

/** Frozen: members of every Baton version must find the same schema on each other. */
const SCHEMA = {
  name: HELPER_NAME,
  version: '1.0.0',
  tables: {
    Member: {
      isRoot: true,
      maxRows: 1,
      columns: {
        node: { type: 'string' },
        resource: { type: 'string' },
        address: { type: 'string' },
        baton: { type: 'string' },
        note: { type: 'string' },
        listener: { type: { key: { type: 'uuid', refTable: 'Listener' } } },
      },
    },
    // A table of its own, since every monitor reads Member.
    Installed: { isRoot: true, maxRows: 1, columns: { schema: { type: 'string' } } },
    Listener: {
      columns: {
        target: { type: 'string' },
        inactivity_probe: { type: 'integer' },
        read_only: { type: 'boolean' },
        role: { type: 'string' },
        is_connected: { type: 'boolean', ephemeral: true },
        status: { type: { key: 'string', value: 'string', min: 0, max: 'unlimited' }, ephemeral: true },
      },
    },
  },
};

export const PEER_REMOTE = `db:${HELPER_NAME},Member,listener`;

export const HELPER_TABLES = Object.keys(SCHEMA.tables).map((table) => `${HELPER_NAME}:${table}`);

const Identity = z.object({ node: z.string(), resource: z.string(), address: z.string(), baton: z.string() });
export type Identity = z.infer<typeof Identity>;

export function formatHelperFile(
  identity: Identity,
  listener: { target: string; probeMilliseconds: number },
  installedSchema: unknown,
): Buffer {
  const id = randomUUID();
  return formatDatabaseFile(SCHEMA, {
    Member: { [randomUUID()]: { ...identity, listener: ['uuid', id] } },
    Installed:
      installedSchema === undefined ? {} : { [randomUUID()]: { schema: formatJson(installedSchema) } },
    Listener: {
      // OVS 3.1.0 lets a read-only session convert a database, unless the session has a role.
      [id]: {
        target: listener.target,
        inactivity_probe: listener.probeMilliseconds,
        read_only: true,
        role: 'baton-peer',
      },
    },
  });
}

async function selectRow(session: JsonRpc, table: string, deadline: Deadline): Promise<Row | undefined> {
  const [result] = await transact(session, HELPER_NAME, [{ op: 'select', table, where: [] }], deadline);
  return result?.rows?.[0];
}

export async function readHelper(
  session: JsonRpc,
  deadline: Deadline,
): Promise<Identity & { note?: MasterNote }> {
  const found = await selectRow(session, 'Member', deadline);
  const row = z.safeParse(z.extend(Identity, { note: z.string() }), found);
  if (!row.success) throw new Error(`${session.name} gave an unknown answer about ${HELPER_NAME}`);
  return { ...row.data, note: valueOf(readRecord(MasterNote, row.data.note)) };
}

/** The text of the schema that was installed when the server started, if there was one. */
export async function readInstalledText(session: JsonRpc, deadline: Deadline): Promise<string | undefined> {
  const text = (await selectRow(session, 'Installed', deadline))?.schema;
  return typeof text === 'string' ? text : undefined;
}

/** Only a writable server takes this. */
export async function writeNote(
  session: JsonRpc,
  note: MasterNote | undefined,
  deadline: Deadline,
): Promise<void> {
  const row = { note: note ? JSON.stringify(note) : '' };
  await transact(session, HELPER_NAME, [{ op: 'update', table: 'Member', where: [], row }], deadline);
}

/** Gives the note once its text is no longer `known`, or after `waitMilliseconds`. */
export async function awaitNote(
  session: JsonRpc,
  known: string | undefined,
  waitMilliseconds: number,
  deadline: Deadline,
): Promise<{ text: string | undefined; note?: MasterNote }> {
  const row = { table: 'Member', where: [], columns: ['note'] };
  const wait = { op: 'wait', ...row, until: '!=', rows: [{ note: known }], timeout: waitMilliseconds };
  const operations = [...(known === undefined ? [] : [wait]), { op: 'select', ...row }];
  try {
    const results = await transact(session, HELPER_NAME, operations, deadline);
    const text = z.parse(z.string(), results.at(-1)?.rows?.[0]?.note);
    return { text, note: valueOf(readRecord(MasterNote, text)) };
  } catch (error) {
    if (error instanceof TransactionError && error.reason === 'timed out') return { text: known };
    throw error;
  }
}

/** Says whether the server has a note, which now has `change`. It needs no lock, since it overwrites no other change. */
export async function amendNote(
  session: JsonRpc,
  change: Partial<MasterNote>,
  deadline: Deadline,
): Promise<boolean> {
  const { text, note } = await awaitNote(session, undefined, 0, deadline);
  const amended = JSON.stringify({ ...note, ...change });
  if (!note || amended === text) return note !== undefined;
  const update = { op: 'update', table: 'Member', where: [['note', '==', text]], row: { note: amended } };
  const [result] = await transact(session, HELPER_NAME, [update], deadline);
  return result?.count === 1 || amendNote(session, change, deadline);
}
