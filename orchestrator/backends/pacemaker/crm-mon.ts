import { readXml, select, type XmlElement } from '../../../agents/lib/cib/xml';
import type { FailedAction, Member } from '../../../schemas/observed';
import { type Cib, descendants, isPromoted } from './cib';
import { idOf, type Resource } from './resource';
import { runTool, ToolError } from '../../nodes/tools';

const OUTPUT = "crm_mon's output";
const PENDING: Record<string, Member['pending']> = {
  Starting: 'start',
  Stopping: 'stop',
  Promoting: 'promote',
  Demoting: 'demote',
};
/** OCF's "degraded" results are listed among the failures, but Pacemaker takes them for successes. */
const DEGRADED = ['190', '191'];
/** How Pacemaker 2 and 3 say that the agent ended by itself. */
const COMPLETE = ['complete', 'Done'];

/** How a tool exits when it does not know an option. */
const USAGE = 64;

/** crm_mon is given the CIB that was read, since a read of its own could see a later one. */
export async function runCrmMon(cib: Cib, run = runTool): Promise<XmlElement> {
  const ask = (form: string): Promise<string> => run('crm_mon', [form, '--inactive'], { cib: cib.text });
  const text = await ask('--output-as=xml').catch((error: unknown) => {
    if (!(error instanceof ToolError)) throw error;
    // Before 2.0.3 there is only the form that is deprecated since.
    if (error.exitCode === USAGE) return ask('--as-xml');
    // Asked for XML, it gives its reasons there and not on the standard error.
    if (/<error>.*<\/pacemaker-result>/s.test(error.stdout)) throw failureOf(readXml(error.stdout, OUTPUT));
    throw error;
  });
  return parseCrmMon(text);
}

function failureOf(root: XmlElement): Error {
  const errors = descendants(root).filter(({ name }) => name === 'error');
  const why = errors.map((error) => error.text.trim()).join('; ');
  return new Error(`crm_mon failed: ${why || 'it gave no whole status'}`);
}

/** crm_mon can exit 0 with nothing but an error in its output. */
export function parseCrmMon(text: string): XmlElement {
  const root = readXml(text, OUTPUT);
  // The status comes last, and only the old form has none.
  const succeeded = root.name === 'crm_mon' || select(root, 'status')[0]?.attributes.code === '0';
  if (succeeded && ['summary', 'nodes'].every((part) => select(root, part).length > 0)) return root;
  throw failureOf(root);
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

const nodeOf = (resource: XmlElement | undefined): string | undefined =>
  resource && select(resource, 'node')[0]?.attributes.name;

/** Instances of a unique clone have a number after the id. */
const isInstanceOf = (id: string, primitive: string): boolean => id.replace(/:\d+$/, '') === primitive;

function readRole({ attributes: { role, failed, active } }: XmlElement): Instance['role'] {
  if (failed === 'true') return 'failed';
  if (isPromoted(role)) return 'master';
  return role === 'Stopped' || role === 'Starting' || active === 'false' ? 'stopped' : 'backup';
}

function readInstance(resource: XmlElement, host: string | undefined): Instance {
  const { role = '', pending = '', managed, target_role } = resource.attributes;
  return {
    host,
    node: nodeOf(resource),
    role: readRole(resource),
    pending: PENDING[role] ?? PENDING[pending],
    managed: managed !== 'false',
    disabled: target_role?.toLowerCase() === 'stopped',
  };
}

export function readInstances(mon: XmlElement, { id, parent }: Pick<Resource, 'id' | 'parent'>): Instance[] {
  const group = select(mon, 'resources', parent.kind).find((each) => idOf(each) === parent.id);
  if (!group) throw new Error(`crm_mon does not show ${parent.id}`);
  if (parent.kind === 'clone') {
    return select(group, 'resource').map((resource) => readInstance(resource, nodeOf(resource)));
  }
  return select(group, 'replica').flatMap((replica) => {
    const parts = select(replica, 'resource');
    const container = parts.find(({ attributes }) =>
      /:(docker|podman|rkt)$/.test(attributes.resource_agent ?? ''),
    );
    return parts
      .filter((part) => isInstanceOf(idOf(part), id))
      .map((part) => readInstance(part, nodeOf(container)));
  });
}

/** The node on which a plain resource is started and well. */
export function findStarted(mon: XmlElement, id: string): string | undefined {
  const resource = select(mon, 'resources')
    .flatMap(descendants)
    .find((each) => each.name === 'resource' && idOf(each) === id);
  return resource?.attributes.role === 'Started' && resource.attributes.failed !== 'true'
    ? nodeOf(resource)
    : undefined;
}

const ENTITIES: Record<string, string> = { amp: '&', apos: "'", quot: '"', lt: '<', gt: '>' };

/** crm_mon escapes an agent's reason once more than XML needs. */
const unescapeReason = (text: string): string =>
  text.replace(/&(amp|apos|quot|lt|gt);/g, (found, name: string) => ENTITIES[name] ?? found);

export function readFailures(mon: XmlElement, primitive: string, instances: Instance[]): FailedAction[] {
  return select(mon, 'failures', 'failure').flatMap(({ attributes }) => {
    const {
      op_key = '',
      node = '',
      call = '',
      exitcode = '',
      exitreason,
      exitstatus = '',
      status,
    } = attributes;
    const [, id = '', action = ''] = /^(.*)_([a-z-]+)_\d+$/.exec(op_key) ?? [];
    if (!isInstanceOf(id, primitive) || DEGRADED.includes(exitcode)) return [];
    return {
      key: `${node} ${op_key} ${call}`,
      node: instances.find((instance) => instance.node === node)?.host ?? node,
      action,
      reason:
        unescapeReason(exitreason ?? '') || (status && !COMPLETE.includes(status) ? status : exitstatus),
    };
  });
}
