import type { Cib } from '../../agents/lib/cib/cib';
import { RAFT_RESOURCE } from '../../schemas/raft';
import { Refusal, UsageError } from '../core/exit';
import { Nodes } from '../nodes/nodes';
import type { Login } from '../nodes/ssh';
import { NOT_INSTALLED, ToolError } from '../nodes/tool-call';
import { findGateway, isLive, isRemote, runTool, setMembership } from '../nodes/tools';
import { pacemaker } from './pacemaker/backend';
import { readCib } from './pacemaker/cib';
import { findResource, listResources } from './pacemaker/resource';
import { openRaft, type RaftBackend } from './raft/backend';
import { DETECT, onMember } from './raft/node-script';
import { HERE } from './raft/survey';

/** A command's options will do. */
export interface Access extends Login {
  resource?: string;
}

/** `name` tells them apart. */
export type AnyBackend = typeof pacemaker | RaftBackend;

async function hasClusteredDatabase(login: Login): Promise<boolean> {
  const script = onMember(DETECT);
  const asked = isRemote()
    ? runTool('sh', ['-c', script.text, 'baton', ...script.args])
    : new Nodes(login, HERE).read(HERE, script);
  const said = await asked.catch((error: unknown) => {
    // A gateway that cannot be reached is not waited for again.
    if (error instanceof ToolError && error.exitCode === undefined) throw error;
    return '';
  });
  return said.includes('clustered');
}

function describeMissing(): string {
  const gateway = findGateway();
  const isRoot = gateway === undefined && process.getuid?.() === 0;
  return `${gateway ?? 'this node'} has no clustered (RAFT) OVN database${isRoot ? '' : ', or only root may read it'}`;
}

/** Whatever else is wrong with Pacemaker, the command says in its own way. */
async function requireResource(reading: Promise<Cib>, name: string | undefined): Promise<void> {
  try {
    const cib = await reading;
    if (listResources(cib).length === 0) findResource(cib, name);
  } catch (error) {
    if (!(error instanceof UsageError || (error instanceof ToolError && error.exitCode === NOT_INSTALLED)))
      return;
    error.message += `. Also, ${describeMissing()}`;
    throw error;
  }
}

const hasResource = (reading: Promise<Cib>): Promise<boolean> =>
  reading.then(
    (cib) => listResources(cib).length > 0,
    () => false,
  );

/**
 * RAFT where this node, or the gateway, has a clustered database and Pacemaker has no resource of databases. Where
 * there are both, as in a migration, it is Pacemaker unless `--resource` names the RAFT cluster.
 */
export async function chooseBackend(access: Access, cib?: Promise<Cib>): Promise<AnyBackend> {
  setMembership(undefined);
  if (!isLive()) return pacemaker;
  const reading = cib ?? readCib();
  const isManaged = hasResource(reading);
  if (!(await hasClusteredDatabase(access))) {
    await requireResource(reading, access.resource);
    return pacemaker;
  }
  if (access.resource !== RAFT_RESOURCE && (await isManaged)) return pacemaker;
  const raft = openRaft(access);
  setMembership(raft);
  return raft;
}

/** For a command that means nothing on RAFT. `why` says so, and what to do instead. */
export async function refuseRaft(access: Access, why: string): Promise<void> {
  if (!isLive() || !(await hasClusteredDatabase(access)) || (await hasResource(readCib()))) return;
  throw new Refusal({ code: 'raft-cluster', why: `this is a RAFT cluster, and ${why}` });
}
