import { Deadline } from '../../agents/deadline';
import { messageOf } from '../../agents/errors';
import { installedSchemaFile, OVN_DATABASES } from '../../agents/ovndb-layout';
import { type Endpoint, withSession } from '../../agents/ovsdb/json-rpc';
import type { SchemaPair } from '../../schemas/compare-schemas';
import { findMaster } from '../../schemas/observed';
import { OvndbParameters } from '../../schemas/ovndb-parameters';
import { type OvsdbSchema, reduceSchema } from '../../schemas/ovsdb-schema';
import { parseParameters } from '../../schemas/parameter';
import { observe } from '../cluster/observe';
import type { Resource } from '../cluster/resource';
import { CommandError, Exit } from '../exit';
import { readSchemaFile } from './files';

const CONNECT_LIMIT = 5000;
/** A server that is giving a copy answers nothing meanwhile. */
const ANSWER_LIMIT = 30_000;

async function fetchSchema(name: string, endpoints: Endpoint[]): Promise<OvsdbSchema> {
  const errors: string[] = [];
  for (const endpoint of endpoints) {
    try {
      return await withSession(endpoint, Deadline.after(CONNECT_LIMIT), async (session) =>
        reduceSchema(await session.call('get_schema', [name], Deadline.after(ANSWER_LIMIT))),
      );
    } catch (error) {
      errors.push(messageOf(error));
    }
  }
  throw new Error(`cannot get the live schema of ${name}: ${errors.join('; ')}`);
}

export function requireParameters(resource: Resource): OvndbParameters {
  const parsed = parseParameters(OvndbParameters, resource.parameters);
  if (parsed.ok) return parsed.value;
  throw new CommandError(Exit.usage, `cannot reach ${resource.id}: ${parsed.errors.join('; ')}`);
}

/** The master's live schemas as the older, and this node's installed ones as the newer. */
export async function readLivePairs(
  name: string | undefined,
): Promise<{ master: string; pairs: SchemaPair[] }> {
  const { resource, cluster } = await observe(name);
  const parameters = requireParameters(resource);
  const master = findMaster(cluster);
  if (!master) throw new Error('there is no master to compare with; give OLD and NEW to compare files');

  const pairs: SchemaPair[] = [];
  for (const database of OVN_DATABASES) {
    const newer = await readSchemaFile(installedSchemaFile(parameters.ovn_ctl, database.key));
    const [host, port] = [master.report?.address, master.report?.databases[database.key]?.peerPort];
    const clients = { host: parameters.master_ip, port: parameters[`${database.key}_master_port`] };
    const older = await fetchSchema(database.name, host && port ? [{ host, port }, clients] : [clients]);
    pairs.push({ older, newer });
  }
  return { master: master.node, pairs };
}
