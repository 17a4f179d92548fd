import { Deadline } from '../../../agents/lib/system/deadline';
import { messageOf } from '../../../agents/lib/system/errors';
import type { KeyFiles } from '../../../agents/lib/protocol/spec';
import { ConnectionError, type NetworkEndpoint, withSession } from '../../../agents/lib/ovsdb/json-rpc';
import { KEY_PARTS, readKeyFile } from '../../../agents/lib/ovsdb/key-files';
import { connectTarget, keyOptions } from '../../../agents/lib/ovsdb/targets';
import { transact } from '../../../agents/lib/ovsdb/transact';
import { findMaster } from '../../../schemas/observed';
import { specifyResource } from './databases';
import type { Observation } from './observe';
import { isRemote, runTool } from '../../nodes/tools';

const CONNECT_LIMIT = 2000;
const ANSWER_LIMIT = 5000;

/** A read-only server turns this down, and a writable one changes nothing for it. */
const WRITE = { op: 'commit', durable: false };

// The keys may be out of reach: in a bundle, root's alone, or in an operator's SSL table. The listener then hangs up
// on the probe, and that it is open must do: only a writable master listens for clients.

function areReadable(tls: KeyFiles): boolean {
  try {
    for (const part of KEY_PARTS) readKeyFile(tls, part);
    return true;
  } catch {
    return false;
  }
}

function probeFromHere({ host, port, tls }: NetworkEndpoint, database: string): Promise<void> {
  const keys = tls && areReadable(tls) ? tls : undefined;
  return withSession({ host, port, tls: keys }, Deadline.after(CONNECT_LIMIT), async (session) => {
    await transact(session, database, [WRITE], Deadline.after(ANSWER_LIMIT)).catch((error: unknown) => {
      if (keys || !(error instanceof ConnectionError)) throw error;
    });
  });
}

/** The VIP is seldom within reach from outside the cluster. */
async function probeFromGateway({ host, port, tls }: NetworkEndpoint, database: string): Promise<void> {
  const words = ['transact', connectTarget(host, port, tls), JSON.stringify([database, WRITE])];
  let answer: string;
  try {
    answer = await runTool('ovsdb-client', [
      `--timeout=${ANSWER_LIMIT / 1000}`,
      ...keyOptions(tls),
      ...words,
    ]);
  } catch (error) {
    const why = messageOf(error);
    if (tls && /SSL_use_|failed to load|must be configured/.test(why))
      return probeFromGateway({ host, port }, database);
    if (!tls && /End of file|Connection reset|Protocol error/.test(why)) return;
    throw error;
  }
  if (answer.includes('"error"')) throw new Error(`${database}: ${answer}`);
}

/** Why a client could not write to every database now. Undefined if it could. `address` stands in for the VIP. */
export async function probeWrites(
  { resource, cluster }: Observation,
  address?: string,
): Promise<string | undefined> {
  const probe = isRemote() ? probeFromGateway : probeFromHere;
  try {
    const { vip, clientAddress, databases } = specifyResource(resource);
    // A load balancer is no part of the cluster, and may be out of a node's reach.
    const direct = !cluster.vip && clientAddress !== vip;
    const host = address ?? (direct ? findMaster(cluster)?.report?.address : undefined) ?? vip;
    await Promise.all(databases.map(({ name, clientPort: port, tls }) => probe({ host, port, tls }, name)));
    return undefined;
  } catch (error) {
    return `the master takes no writes: ${messageOf(error)}`;
  }
}
