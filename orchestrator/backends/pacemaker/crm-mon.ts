import { type Cib, isPromoted } from '../../../agents/lib/cib/cib';
import { type CrmMon, readCrmMon, type ShownResource } from '../../../agents/lib/cib/crm-mon';
import { isInstanceOf } from '../../../agents/lib/cib/status';
import type { FailedAction, Member } from '../../../schemas/observed';
import { ToolError } from '../../nodes/tool-call';
import { runTool } from '../../nodes/tools';
import type { Resource } from './resource';

const PENDING: Record<string, Member['pending']> = {
  Starting: 'start',
  Stopping: 'stop',
  Promoting: 'promote',
  Demoting: 'demote',
};
/** OCF's "degraded" results are listed among the failures, but Pacemaker takes them for successes. */
const DEGRADED = [190, 191];
/** How Pacemaker 2 and 3 say that the agent ended by itself. */
const COMPLETE = ['complete', 'Done'];

/** How a tool exits when it does not know an option. */
const USAGE = 64;

/** crm_mon is given the CIB that was read, since a read of its own could see a later one. */
export async function runCrmMon(cib: Cib, run = runTool): Promise<CrmMon> {
  const ask = (form: string): Promise<string> => run('crm_mon', [form, '--inactive'], { cib: cib.text });
  const text = await ask('--output-as=xml').catch((error: unknown) => {
    if (!(error instanceof ToolError)) throw error;
    // Before 2.0.3 there is only the form that is deprecated since.
    if (error.exitCode === USAGE) return ask('--as-xml');
    // Asked for XML, it gives its reasons there and not on the standard error.
    if (/<error>.*<\/pacemaker-result>/s.test(error.stdout)) throw failureOf(readCrmMon(error.stdout));
    throw error;
  });
  return parseCrmMon(text);
}

const failureOf = ({ error = 'it gave no whole status' }: CrmMon): Error =>
  new Error(`crm_mon failed: ${error}`);

export function parseCrmMon(text: string): CrmMon {
  const mon = readCrmMon(text);
  if (mon.error !== undefined) throw failureOf(mon);
  return mon;
}

export interface Instance {
  /** Absent for an instance that runs nowhere. */
  host?: string;
  /** Pacemaker's name for the node: in a bundle, not the host's. */
  node?: string;
  role: 'master' | 'backup' | 'stopped' | 'failed';
  pending?: Member['pending'];
  managed: boolean;
  disabled: boolean;
}

function readRole({ role, failed, active }: ShownResource): Instance['role'] {
  if (failed) return 'failed';
  if (isPromoted(role)) return 'master';
  return role === 'Stopped' || role === 'Starting' || !active ? 'stopped' : 'backup';
}

function readInstance(resource: ShownResource, host: string | undefined): Instance {
  const { node, role, pending, managed, disabled } = resource;
  return {
    host,
    node,
    role: readRole(resource),
    pending: PENDING[role] ?? PENDING[pending],
    managed,
    disabled,
  };
}

function readReplica(parts: ShownResource[], primitive: string): Instance[] {
  const container = parts.find(({ agent }) => /:(docker|podman|rkt)$/.test(agent));
  return parts
    .filter(({ id }) => isInstanceOf(id, primitive))
    .map((part) => readInstance(part, container?.node));
}

export function readInstances(mon: CrmMon, { id, parent }: Pick<Resource, 'id' | 'parent'>): Instance[] {
  const instances =
    parent.kind === 'clone'
      ? mon.clones.get(parent.id)?.map((resource) => readInstance(resource, resource.node))
      : mon.bundles.get(parent.id)?.flatMap((parts) => readReplica(parts, id));
  if (!instances) throw new Error(`crm_mon does not show ${parent.id}`);
  return instances;
}

/** The node on which a plain resource is started and well. */
export function findStarted(mon: CrmMon, id: string): string | undefined {
  const resource = mon.resources.find((each) => each.id === id);
  return resource?.role === 'Started' && !resource.failed ? resource.node : undefined;
}

export function readFailures(mon: CrmMon, primitive: string, instances: Instance[]): FailedAction[] {
  return mon.failures.flatMap(({ operationKey, node, call, exitCode, exitReason, exitStatus, status }) => {
    const [, id = '', action = ''] = /^(.*)_([a-z-]+)_\d+$/.exec(operationKey) ?? [];
    if (!isInstanceOf(id, primitive) || DEGRADED.includes(exitCode)) return [];
    return {
      key: `${node} ${operationKey} ${call}`,
      node: instances.find((instance) => instance.node === node)?.host ?? node,
      action,
      reason: exitReason || (status && !COMPLETE.includes(status) ? status : exitStatus),
    };
  });
}
