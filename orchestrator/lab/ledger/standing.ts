import * as z from 'zod/mini';
import type { JsonRpc } from '../../../agents/lib/ovsdb/json-rpc';
import { readSet, transact } from '../../../agents/lib/ovsdb/transact';
import type { Deadline } from '../../../agents/lib/system/deadline';

/** What a server tells its clients of one database. A standalone one is always connected and a leader. */
export interface Standing {
  clustered: boolean;
  connected: boolean;
  leader: boolean;
  /** The last entry of the RAFT log that it has applied. */
  index: number;
}

const Row = z.object({ model: z.string(), connected: z.boolean(), leader: z.boolean(), index: z.unknown() });

export async function readStanding(
  session: JsonRpc,
  database: string,
  deadline: Deadline,
): Promise<Standing> {
  const select = {
    op: 'select',
    table: 'Database',
    where: [['name', '==', database]],
    columns: Object.keys(Row.shape),
  };
  const [result] = await transact(session, '_Server', [select], deadline);
  const { model, connected, leader, index } = z.parse(Row, result?.rows?.[0]);
  return { clustered: model === 'clustered', connected, leader, index: Number(readSet(index)[0] ?? 0) };
}
