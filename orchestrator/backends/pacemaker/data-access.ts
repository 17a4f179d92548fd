import { HELPER_NAME } from '../../../agents/lib/ovsdb/helper-database';
import { type NetworkEndpoint, RefusedError, withSession } from '../../../agents/lib/ovsdb/json-rpc';
import { connectTarget, keyOptions } from '../../../agents/lib/ovsdb/targets';
import { type Operation, readResults, type Result, transact } from '../../../agents/lib/ovsdb/transact';
import type { DatabaseSpec } from '../../../agents/lib/protocol/spec';
import { Deadline, TimeoutError } from '../../../agents/lib/system/deadline';
import { parseJson } from '../../../schemas/json';
import { MasterNote } from '../../../schemas/master-note';
import { findMaster } from '../../../schemas/observed';
import { readRecord, valueOf } from '../../../schemas/record';
import type { DataAccess } from '../../core/backend';
import { isRemote, runTool } from '../../nodes/tools';
import { specifyResource } from './databases';
import type { Observation } from './observe';

const CONNECT_LIMIT = 2000;
const NOTE_LIMIT = 5000;

/** A load balancer is no part of the cluster, and may be out of a node's reach. */
function findClientListener({ cluster, resource }: Observation, database: DatabaseSpec): NetworkEndpoint {
  const { vip, clientAddress } = specifyResource(resource);
  const direct = !cluster.vip && clientAddress !== vip ? findMaster(cluster)?.report?.address : undefined;
  return { host: direct ?? vip, port: database.clientPort, tls: database.tls };
}

async function send(
  endpoint: NetworkEndpoint,
  name: string,
  operations: Operation[],
  limit: number,
): Promise<Result[]> {
  const { host, port, tls } = endpoint;
  if (!isRemote()) {
    return withSession(endpoint, Deadline.after(CONNECT_LIMIT), (session) =>
      transact(session, name, operations, Deadline.after(limit)),
    );
  }
  const target = connectTarget(host, port, tls);
  const options = [`--timeout=${Math.ceil(limit / 1000)}`, ...keyOptions(tls)];
  const words = [...options, 'transact', target, JSON.stringify([name, ...operations])];
  return readResults(parseJson(await runTool('ovsdb-client', words)), name, target);
}

/** A firewall may let only the clients in. The master's peer listener then serves for reading. */
async function transactOnMaster(
  seen: Observation,
  database: DatabaseSpec,
  operations: Operation[],
  limit: number,
): Promise<Result[]> {
  const { name, key, tls } = database;
  const master = findMaster(seen.cluster);
  if (!master) throw new Error('there is no master');
  try {
    return await send(findClientListener(seen, database), name, operations, limit);
  } catch (error) {
    const [host, port] = [master.report?.address, master.report?.databases[key]?.peerPort];
    const writes = operations.some(({ op }) => op !== 'select');
    const wasReached = error instanceof RefusedError || error instanceof TimeoutError;
    if (wasReached || writes || host === undefined || port === undefined) throw error;
    return send({ host, port, tls }, name, operations, limit);
  }
}

/** The master lists the connections to the VIP in its first database's note. */
async function listClients(seen: Observation, { clientPort }: DatabaseSpec): Promise<string[] | undefined> {
  const [first] = specifyResource(seen.resource).databases;
  if (!first || !seen.cluster.vip || seen.cluster.agent === 'stock') return undefined;
  const select = { op: 'select', table: 'Member', where: [], columns: ['note'] };
  const [result] = await transactOnMaster(seen, { ...first, name: HELPER_NAME }, [select], NOTE_LIMIT);
  const note = valueOf(readRecord(MasterNote, String(result?.rows?.[0]?.note)));
  return note?.clients?.[String(clientPort)]?.map((end) => end.replace(/:\d+$/, ''));
}

export const dataAccess: DataAccess = {
  transact: transactOnMaster,
  listClients,
  spellOptions(seen: Observation, database) {
    const { host, port, tls } = findClientListener(seen, database);
    return [`--db=${connectTarget(host, port, tls)}`, ...keyOptions(tls)];
  },
};
