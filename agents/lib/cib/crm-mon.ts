import type { Departures } from '../protocol/observed';
import { descendants, readXml, select, type XmlElement } from '../system/xml';
import { readScore } from './cib';
import { idOf } from './xml/tree';

export interface ShownNode {
  name: string;
  online: boolean;
  /** It is still joining. */
  pending: boolean;
  unclean: boolean;
  expectedUp: boolean;
  standby: boolean;
  maintenance: boolean;
}

/** A primitive, or one instance of it. */
export interface ShownResource {
  id: string;
  /** `ocf:heartbeat:podman`, which before 2.1 has two colons after its class. */
  agent: string;
  role: string;
  /** The action that is under way, such as `Starting`. Some versions give it as the role instead. */
  pending: string;
  active: boolean;
  failed: boolean;
  managed: boolean;
  /** Its target role is Stopped. */
  disabled: boolean;
  node?: string;
}

export interface ShownBan {
  id: string;
  resource: string;
  node: string;
  score: number;
  masterOnly: boolean;
}

interface ShownFailure {
  /** The resource, the action and its interval: `ovn_monitor_10000`. */
  operationKey: string;
  node: string;
  call: string;
  exitCode: number;
  /** The exit code in words. */
  exitStatus: string;
  /** The agent's. */
  exitReason: string;
  /** How the action ended, such as `Timed out`. */
  status: string;
}

/** The cluster as Pacemaker's scheduler sees it. */
export interface CrmMon {
  /** Only the form from before 2.0.3 has it. */
  version?: string;
  /** Why this is no whole status. crm_mon can exit 0 with nothing but an error in its output. */
  error?: string;
  hasDc: boolean;
  quorum: boolean;
  nodes: ShownNode[];
  /** Wherever they are. */
  resources: ShownResource[];
  /** By its id, a clone's instances, and the resources of each of a bundle's replicas. */
  clones: Map<string, ShownResource[]>;
  bundles: Map<string, ShownResource[][]>;
  bans: ShownBan[];
  failures: ShownFailure[];
  fencings: Departures['fencings'];
}

function findError(root: XmlElement): string | undefined {
  // The status comes last, and only the old form has none.
  const succeeded = root.name === 'crm_mon' || select(root, 'status')[0]?.attributes.code === '0';
  if (succeeded && ['summary', 'nodes'].every((part) => select(root, part).length > 0)) return undefined;
  const errors = descendants(root).filter(({ name }) => name === 'error');
  return errors.map(({ text }) => text.trim()).join('; ') || 'it gave no whole status';
}

const readNode = ({ attributes }: XmlElement): ShownNode => ({
  name: attributes.name ?? '',
  online: attributes.online === 'true',
  pending: attributes.pending === 'true',
  unclean: attributes.unclean === 'true',
  expectedUp: attributes.expected_up === 'true',
  standby: attributes.standby === 'true',
  maintenance: attributes.maintenance === 'true',
});

function readResource(resource: XmlElement): ShownResource {
  const { id = '', resource_agent = '', role = '', pending = '', ...flags } = resource.attributes;
  return {
    id,
    agent: resource_agent,
    role,
    pending,
    active: flags.active !== 'false',
    failed: flags.failed === 'true',
    managed: flags.managed !== 'false',
    disabled: flags.target_role?.toLowerCase() === 'stopped',
    node: select(resource, 'node')[0]?.attributes.name,
  };
}

function readBan({ attributes }: XmlElement): ShownBan {
  const { id = '', resource = '', node = '', weight = '' } = attributes;
  const masterOnly = (attributes['promoted-only'] ?? attributes.master_only) === 'true';
  return { id, resource, node, score: readScore(weight), masterOnly };
}

const ENTITIES: Record<string, string> = { amp: '&', apos: "'", quot: '"', lt: '<', gt: '>' };

function readFailure({ attributes }: XmlElement): ShownFailure {
  const { op_key = '', node = '', call = '', exitstatus = '', exitreason = '', status = '' } = attributes;
  return {
    operationKey: op_key,
    node,
    call,
    exitCode: Number(attributes.exitcode),
    exitStatus: exitstatus,
    // crm_mon escapes it once more than XML needs.
    exitReason: exitreason.replace(
      /&(amp|apos|quot|lt|gt);/g,
      (found, name: string) => ENTITIES[name] ?? found,
    ),
    status,
  };
}

const listFencings = (root: XmlElement): CrmMon['fencings'] =>
  select(root, 'fence_history', 'fence_event')
    .map(({ attributes }) => attributes)
    .filter(({ status, action }) => status === 'success' && action !== 'on')
    .map(({ target = '', action = '', completed = '', client = '', origin = '' }) => ({
      node: target,
      action,
      time: Date.parse(completed),
      asker: client.startsWith('pacemaker-controld')
        ? undefined
        : `${client.replace(/\.\d+$/, '')} on ${origin}`,
    }));

/** From the output of `--output-as=xml` or `--as-xml`. Throws if that is cut off. */
export function readCrmMon(text: string): CrmMon {
  const root = readXml(text, "crm_mon's output");
  const dc = select(root, 'summary', 'current_dc')[0]?.attributes;
  const readParts = (parent: XmlElement): ShownResource[] => select(parent, 'resource').map(readResource);
  return {
    version: root.attributes.version,
    error: findError(root),
    hasDc: dc?.present === 'true',
    quorum: dc?.with_quorum === 'true',
    nodes: select(root, 'nodes', 'node').map(readNode),
    resources: select(root, 'resources')
      .flatMap(descendants)
      .filter(({ name }) => name === 'resource')
      .map(readResource),
    clones: new Map(select(root, 'resources', 'clone').map((each) => [idOf(each), readParts(each)])),
    bundles: new Map(
      select(root, 'resources', 'bundle').map((each) => [idOf(each), select(each, 'replica').map(readParts)]),
    ),
    bans: select(root, 'bans', 'ban').map(readBan),
    failures: select(root, 'failures', 'failure').map(readFailure),
    fencings: listFencings(root),
  };
}

/** The CIB does not tell a node that was fenced from one that was shut down. */
export function readDepartures(text: string): Departures {
  const { nodes, fencings } = readCrmMon(text);
  const lost = nodes.filter(({ online, unclean, expectedUp }) => !online && (unclean || expectedUp));
  return { lost: lost.map(({ name }) => name), fencings };
}
