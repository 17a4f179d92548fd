import { writeFile } from 'node:fs/promises';
import { type RaftLog, readRaftLog } from '../../../agents/lib/ovsdb/raft-log';
import { withFile } from '../../../agents/lib/ovsdb/records';
import type { RaftServer } from '../../../schemas/raft';
import { requireMember } from '../../core/backend';
import { Nodes } from '../../nodes/nodes';
import { isRemote } from '../../nodes/tools';
import type { RaftView } from './observe';

/** Reaches the members by their names, and this node without ssh. */
export const openShell = ({ login, cluster }: RaftView): Nodes =>
  new Nodes(login, isRemote() ? undefined : cluster.raft.own);

export function requireServer({ cluster }: RaftView, node: string, key: string): RaftServer {
  const { servers, unreached = '' } = requireMember(cluster, node).raft ?? {};
  const server = servers?.[key];
  if (!server) throw new Error(`${node} cannot be asked: ${unreached}`);
  return server;
}

/**
 * Copies a member's file to this machine, which its server never notices. A server only appends to its file, and
 * compacts into another, so the whole records of the copy are its log as it was at one moment.
 */
export async function fetchLog(
  seen: RaftView,
  { node, key }: { node: string; key: string },
  to: string,
  signal?: AbortSignal,
): Promise<RaftLog> {
  const { file } = requireServer(seen, node, key).paths;
  const job = await openShell(seen).start(node, { text: 'exec cat -- "$1"', args: [file] });
  await writeFile(to, job.read(), { mode: 0o600, signal });
  return withFile(to, (copy) => readRaftLog(copy, signal));
}

/** The text of the schema that a member has installed, whether it runs or not. */
export function fetchInstalled(seen: RaftView, node: string, key: string): Promise<string> {
  const { schemaFile } = requireServer(seen, node, key).paths;
  return openShell(seen).read(node, { text: 'exec cat -- "$1"', args: [schemaFile] });
}
