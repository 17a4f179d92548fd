import * as z from 'zod/mini';
import { amendNote, awaitNote, readHelper, writeNote } from '../../lib/ovsdb/helper-database';
import { type Endpoint, JsonRpc } from '../../lib/ovsdb/json-rpc';
import type { DatabaseSpec, MemberSpec } from '../../lib/protocol/spec';
import type { Deadline } from '../../lib/system/deadline';
import { inspectConnection, writeConnection } from './client-connection';
import { isInTerm, readDatabase, writePosition } from './global-row';
import type { Session } from './ports';

/** The lock is let go in the same write that asks for it, so no one waits for it. */
async function isLockFree(session: JsonRpc, name: string, deadline: Deadline): Promise<boolean> {
  const [answer] = await session.callTogether(
    [
      ['lock', [name]],
      ['unlock', [name]],
    ],
    deadline,
  );
  return z.parse(z.object({ locked: z.boolean() }), answer).locked;
}

export async function openSession(
  endpoint: Endpoint,
  spec: MemberSpec,
  database: DatabaseSpec,
  connectBy: Deadline,
): Promise<Session> {
  const rpc = await JsonRpc.open(endpoint, connectBy);
  return {
    name: rpc.name,
    readHelper: (deadline) => readHelper(rpc, deadline),
    readDatabase: (deadline) => readDatabase(rpc, database, deadline),
    readSchema: (deadline) => rpc.call('get_schema', [database.name], deadline),
    isInTerm: (term, deadline) => isInTerm(rpc, database, term, deadline),
    isLockFree: (name, deadline) => isLockFree(rpc, name, deadline),
    writePosition: (record, deadline) => writePosition(rpc, database, record, deadline),
    writeNote: (note, deadline) => writeNote(rpc, note, deadline),
    amendNote: (change, deadline) => amendNote(rpc, change, deadline),
    awaitNote: (known, waitMilliseconds, deadline) => awaitNote(rpc, known, waitMilliseconds, deadline),
    async inspectConnection(deadline) {
      const { operations, problems } = await inspectConnection(rpc, spec, database, deadline);
      return { current: operations.length === 0, problems };
    },
    writeConnection: (deadline) => writeConnection(rpc, spec, database, deadline),
    close: () => rpc.close(),
  };
}
