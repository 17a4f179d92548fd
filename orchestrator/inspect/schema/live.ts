import { type Endpoint, withSession } from '../../../agents/lib/ovsdb/json-rpc';
import { Deadline } from '../../../agents/lib/system/deadline';
import { messageOf } from '../../../agents/lib/system/errors';
import { compareSchemas, type SchemaPair } from '../../../schemas/compare-schemas';
import { findMaster } from '../../../schemas/observed';
import { type OvsdbSchema, parseSchema, reduceSchema } from '../../../schemas/ovsdb-schema';
import { SchemaDiff } from '../../../schemas/schema-diff';
import { type Access, chooseBackend } from '../../backends/choose';
import { readCib } from '../../backends/pacemaker/cib';
import { specifyResource } from '../../backends/pacemaker/databases';
import { observe } from '../../backends/pacemaker/observe';
import { findResource } from '../../backends/pacemaker/resource';
import type { RaftBackend } from '../../backends/raft/backend';
import { clusterSchema } from '../../backends/raft/decide/node-answer';
import { findMember } from '../../core/decide/members';
import { pickSchema } from '../../core/schemas/files';
import { callGateway } from '../../nodes/baton';
import { findGateway, guessNodeName, isRemote } from '../../nodes/tools';
import { readTarget } from '../../snapshots/rehearsal/targets';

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

/** The master's live schemas as the older, and this node's installed ones as the newer. */
async function readLivePairs(name: string | undefined): Promise<{ master: string; pairs: SchemaPair[] }> {
  const seen = await observe(name);
  const { resource, cluster } = seen;
  const { databases, vip } = specifyResource(resource);
  const master = findMaster(cluster);
  if (!master) throw new Error('there is no master to compare with; give OLD and NEW to compare files');

  const installed = await readTarget(seen, { installed: 'here' }, await guessNodeName());
  const pairs: SchemaPair[] = [];
  for (const { key, name: database, clientPort, tls } of databases) {
    const newer = pickSchema(installed, database).schema;
    const [host, port] = [master.report?.address, master.report?.databases[key]?.peerPort];
    const clients = { host: vip, port: clientPort, tls };
    const older = await fetchSchema(database, host && port ? [{ host, port, tls }, clients] : [clients]);
    pairs.push({ older, newer });
  }
  return { master: master.node, pairs };
}

/** The same comparison, by the gateway's own baton. */
const diffOnGateway = (resource: string): Promise<SchemaDiff> =>
  callGateway({
    command: ['schema', 'diff'],
    options: { resource },
    answer: SchemaDiff,
    explain: (error) =>
      error.message.includes("unknown option '--no-config'")
        ? new Error("the gateway's baton is too old for this; run baton schema diff there", { cause: error })
        : error,
  });

export interface LiveDiff {
  diff: SchemaDiff;
  /** Says what was compared. */
  heading: string;
}

async function diffRaft(raft: RaftBackend, name: string | undefined): Promise<LiveDiff> {
  const seen = await raft.observe(name);
  const { databases, own } = seen.cluster.raft;
  const pairs: SchemaPair[] = [];
  for (const { key, name: database, leader = '' } of databases) {
    const follower = seen.cluster.members.find((member) => member.raft?.servers[key]?.connected)?.node ?? '';
    const live = seen.nodes[leader]?.liveSchemas[key] ?? seen.nodes[follower]?.liveSchemas[key];
    if (live === undefined)
      throw new Error(`${database} has no leader to compare with; give OLD and NEW to compare files`);
    const { paths, installed } = findMember(seen.cluster, own)?.raft?.servers[key] ?? {};
    if (!paths || !installed) throw new Error(`the ${key} schema on ${own} is missing or damaged`);
    const text = await raft.read(seen, own, { text: 'cat "$1"', args: [paths.schemaFile] });
    pairs.push({ older: parseSchema(live), newer: clusterSchema(parseSchema(text)) });
  }
  return { diff: compareSchemas(pairs), heading: `OLD is live in the cluster. NEW is installed on ${own}.` };
}

/** Compares the live schemas with those that this node, or the gateway, has installed. */
export async function diffLive(access: Access): Promise<LiveDiff> {
  const backend = await chooseBackend(access);
  if (backend.name === 'raft') return diffRaft(backend, access.resource);
  if (isRemote()) {
    const diff = await diffOnGateway(findResource(await readCib(), access.resource).id);
    return { diff, heading: `OLD is live on the master. NEW is installed on ${findGateway() ?? ''}.` };
  }
  const { master, pairs } = await readLivePairs(access.resource);
  const heading = `OLD is live on the master, ${master}. NEW is installed on this node.`;
  return { diff: compareSchemas(pairs), heading };
}
