import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '../../lib/system/errors';
import { control } from '../../member/actions/daemons/servers';
import { forDatabases, type Member } from '../../member/actions/member';
import { observeDisk } from '../../member/ports/files';
import { identifyInstalledSchema } from '../../member/ports/installed';
import { findPeerAddress } from '../../member/ports/network';
import type { DatabaseSpec } from '../../lib/protocol/spec';
import { inspectDatabaseFile } from '../../lib/ovsdb/database-file';
import { ConnectionError, withSession } from '../../lib/ovsdb/json-rpc';
import { transact } from '../../lib/ovsdb/transact';
import { readXml } from '../../lib/system/xml';
import { runTool } from '../../lib/system/run-tool';
import { BATON_VERSION } from '../../lib/system/version';
import type { MemberRequest, NodeAnswer } from '../../../schemas/adoption';
import type { Problem } from '../../../schemas/member-report';
import { identifySchema, reduceSchema } from '../../../schemas/ovsdb-schema';
import { AGENT, OCF_ROOT } from '../../../schemas/names';
import { findOwner, hasOpen } from './stock-daemons';

type Server = NonNullable<NodeAnswer['servers']>[string];

export const DISK_TIGHT: Problem = {
  code: 'disk-tight',
  why: 'the disk has no room for a second copy of the databases',
};

export const agentFile = (provider: string, root = OCF_ROOT): string =>
  join(root, 'resource.d', provider, AGENT.type);

/** The environment in which Pacemaker would call the agent. An exit reason is printed bare. */
export const describeCall = (request: MemberRequest, root = OCF_ROOT): Record<string, string> => ({
  ...Object.fromEntries(Object.entries(request.parameters).map(([name, it]) => [`OCF_RESKEY_${name}`, it])),
  OCF_RESOURCE_INSTANCE: request.resource,
  OCF_RESKEY_CRM_meta_on_node: request.node,
  OCF_EXIT_REASON_PREFIX: ' ',
  OCF_ROOT: root,
});

async function checkAgent(
  { deadline }: Member,
  provider: string,
  request: MemberRequest,
): Promise<Problem[]> {
  const root = process.env.OCF_ROOT;
  const file = agentFile(provider, root);
  const isBaton = provider === AGENT.provider;
  const missing = (what: string): Problem[] => [
    { code: 'no-agent', why: `${file} ${what}${isBaton ? '; run: baton install-agents' : ''}` },
  ];
  if (!existsSync(file)) return missing('is missing');
  try {
    if (isBaton) {
      const { version } = readXml(await runTool(file, ['meta-data'], deadline), 'its meta-data').attributes;
      if (version !== BATON_VERSION)
        return missing(`is version ${version ?? 'unknown'}, not ${BATON_VERSION}`);
    }
    await runTool(file, ['validate-all'], deadline, { environment: describeCall(request, root) });
    return [];
  } catch (error) {
    return [{ code: 'agent-refuses', why: `${file} cannot run here: ${messageOf(error).trim()}` }];
  }
}

const SELECT_PROBES = {
  op: 'select',
  table: 'Connection',
  where: [],
  columns: ['target', 'inactivity_probe'],
};

async function askServer(member: Member, database: DatabaseSpec): Promise<Server> {
  const { deadline } = member;
  const installed = identifyInstalledSchema(database)?.hash;
  try {
    const { writable } = await control(member, database, (server) => server.syncStatus(database.name));
    if (!writable) return { state: 'read-only', installed };
    return await withSession({ path: database.socket }, deadline, async (session) => {
      const live = identifySchema(reduceSchema(await session.call('get_schema', [database.name], deadline)));
      const [result] = await transact(session, database.name, [SELECT_PROBES], deadline);
      const row = result?.rows?.find((it) => String(it.target).split(':')[1] === String(database.clientPort));
      const probe = typeof row?.inactivity_probe === 'number' ? row.inactivity_probe : undefined;
      return { state: 'writable', live: live.hash, installed, probe };
    });
  } catch (error) {
    if (error instanceof ConnectionError && findOwner(database.pidfile) === undefined)
      return { state: 'stopped', installed };
    throw error;
  }
}

function checkFiles({ name, file, pidfile }: DatabaseSpec, { state }: Server): Problem[] {
  if (inspectDatabaseFile(file, name) === 'clustered')
    return [{ code: 'raft', why: `${file} belongs to a Raft cluster` }];
  if (state !== 'writable') return [];
  const pid = findOwner(pidfile);
  if (pid === undefined)
    return [{ code: 'unknown-server', why: `${pidfile} does not name the server of ${name}` }];
  return hasOpen(pid, file)
    ? []
    : [{ code: 'unknown-server', why: `the server of ${name} does not use ${file}` }];
}

/** Changes nothing. `provider` names the agent that is to run here. */
export async function inspect(
  member: Member,
  provider: string,
  request: MemberRequest,
): Promise<Omit<NodeAnswer, 'format'>> {
  const { spec } = member;
  const [problems, servers] = await Promise.all([
    checkAgent(member, provider, request),
    forDatabases(member, 'all', async (database) => ({
      database,
      server: await askServer(member, database),
    })),
  ]);
  const answer = {
    problems,
    servers: Object.fromEntries(servers.map(({ database, server }) => [database.key, server])),
  };
  if (provider !== AGENT.provider) return answer;

  problems.push(...servers.flatMap(({ database, server }) => checkFiles(database, server)));
  const databases = spec.databases.filter(({ file }) => existsSync(dirname(file)));
  if (observeDisk({ ...spec, databases }) !== 'ample') problems.push(DISK_TIGHT);
  const address = await findPeerAddress(member).catch((error: unknown) => {
    problems.push({ code: 'no-peer-address', why: messageOf(error) });
    return undefined;
  });
  return { ...answer, address };
}
