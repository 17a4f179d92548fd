import { isIPv6 } from 'node:net';
import { Deadline } from '../../agents/deadline';
import { messageOf } from '../../agents/errors';
import { OVN_DATABASES } from '../../agents/ovndb-layout';
import { ConnectionError, withSession } from '../../agents/ovsdb/json-rpc';
import { transact } from '../../agents/ovsdb/transact';
import { findMaster } from '../../schemas/observed';
import { OvndbParameters } from '../../schemas/ovndb-parameters';
import { parseParameters } from '../../schemas/parameter';
import type { Sighting } from '../cluster/observe';
import { isRemote, runTool } from '../cluster/tools';

const CONNECT_LIMIT = 2000;
const ANSWER_LIMIT = 5000;

/** A read-only server turns this down, and a writable one changes nothing for it. */
const WRITE = { op: 'commit', durable: false };

// A TLS listener hangs up on the probe. That it is open must then do: only a writable master listens for clients.

function probeFromHere(host: string, port: number, database: string): Promise<void> {
  return withSession({ host, port }, Deadline.after(CONNECT_LIMIT), async (session) => {
    await transact(session, database, [WRITE], Deadline.after(ANSWER_LIMIT)).catch((error: unknown) => {
      if (!(error instanceof ConnectionError)) throw error;
    });
  });
}

/** The VIP is seldom within reach from outside the cluster. */
async function probeFromGateway(host: string, port: number, database: string): Promise<void> {
  const target = `tcp:${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const words = [`--timeout=${ANSWER_LIMIT / 1000}`, 'transact', target, JSON.stringify([database, WRITE])];
  const answer = await runTool('ovsdb-client', words).catch((error: unknown) => {
    if (/End of file|Connection reset|Protocol error/.test(messageOf(error))) return '';
    throw error;
  });
  if (answer.includes('"error"')) throw new Error(`${database}: ${answer}`);
}

/** Why a client could not write to every database now. Undefined if it could. */
export async function probeWrites({ resource, cluster }: Sighting): Promise<string | undefined> {
  const parsed = parseParameters(OvndbParameters, resource.parameters);
  if (!parsed.ok) return parsed.errors.join('; ');
  const parameters = parsed.value;
  const direct = !cluster.vip && !parameters.listen_on_master_ip_only;
  const host = (direct ? findMaster(cluster)?.report?.address : undefined) ?? parameters.master_ip;
  const probe = isRemote() ? probeFromGateway : probeFromHere;
  try {
    await Promise.all(
      OVN_DATABASES.map(({ key, name }) => probe(host, parameters[`${key}_master_port`], name)),
    );
    return undefined;
  } catch (error) {
    return `the master takes no writes yet: ${messageOf(error)}`;
  }
}
