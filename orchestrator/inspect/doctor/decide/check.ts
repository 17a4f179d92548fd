import type { Colocation, Order } from '../../../../agents/lib/cib/decide/constraints';
import type { Check } from '../../../../schemas/doctor';
import type { Observed } from '../../../../schemas/observed';
import type { PortProbe, NodeFacts, Visit } from './facts';
import type { Mend } from './mend';

// All that the checks decide on, and what they give back.

export interface FenceDevice {
  id: string;
  /** Absent where the device is asked which nodes it can fence. */
  hosts?: string[];
  enabled: boolean;
  /** If it may run nowhere, the resource to invite and the nodes that it lacks an invitation to. */
  uninvited?: Uninvited;
}

export interface Uninvited {
  id: string;
  nodes: string[];
}

export interface Action {
  name: string;
  /** Of its `op`. Absent if the CIB does not list it. */
  id?: string;
  /** Milliseconds, as is `timeout`. Absent unless it recurs. */
  interval?: number;
  timeout: number;
  promoted: boolean;
  enabled: boolean;
}

/** The configuration, as far as it bears on one resource. */
export interface Configuration {
  /** Every id that is taken. */
  ids: string[];
  /** How this CIB spells the roles. */
  roles: { promoted: string; unpromoted: string };
  fencing: { disabledBy: string[]; watchdog: boolean; devices: FenceDevice[] };
  /** The id of the pair that sets no-quorum-policy=ignore. */
  quorumIgnoredBy?: string;
  /** Whether a resource runs only where a location constraint invites it. */
  optIn: boolean;
  /** The nodes that may run a member, or if there is none, those to invite. */
  hosts: string[];
  /** Set if no node may run a member, for want of an invitation. */
  uninvited?: Uninvited;
  /** The hosts that the VIP lacks an invitation to. */
  vipUninvited: string[];
  /** By the id of each location constraint that a resource needs in order to run, the elements with its scores above 0. */
  invitations: Record<string, { kind: string; id: string }[]>;
  /** Of each meta attribute that a resource sets more than once, the id of the pair that prevails. */
  repeatedMeta: { resource: string; name: string; id: string }[];
  promotable: boolean;
  /** The ids on which notify has to be set, and is not. */
  withoutNotify: string[];
  attributesOnHost: boolean;
  actions: Action[];
  /** master_ip. */
  address: string;
  /** The master listens on every address, as behind a load balancer. */
  balanced: boolean;
  /** The VIP, and then the group that holds it. Empty if there is none. */
  vipIds: string[];
  colocations: Colocation[];
  orders: Order[];
  /** The primitives that are colocated with the master. */
  colocated: { id: string; stickiness: number }[];
  /** By the id of a rule, that of its location constraint. */
  ruleOwners: Record<string, string>;
  /** A bundle's. `engine` is `podman` or `docker`. */
  container?: { engine: string; image: string };
}

/** What the resource's parameters ask of every node. */
export interface Needs {
  peerProbeMilliseconds: number;
  usesTls: boolean;
}

export interface CheckInput {
  cluster: Observed;
  configuration: Configuration;
  /** Why not, if the parameters cannot be read. */
  needs: Needs | { error: string };
  /** Why not, if no node was asked. */
  visits: Visit[] | { skipped: string };
  portProbes: PortProbe[];
  /** What the operator says the databases hold, or will. */
  statedBytes?: number;
}

export type Verdict =
  | { kind: 'finding'; code: string; node?: string; why: string; mend?: Mend }
  | { kind: 'unchecked'; node?: string; why: string };

export type Checker = (seen: CheckInput) => Verdict[];
export type CheckedVerdict = Verdict & { check: Check };

export const finding = (code: string, why: string, mend: Mend | undefined, node?: string): Verdict => ({
  kind: 'finding',
  code,
  node,
  why,
  mend,
});

export const unchecked = (why: string, node?: string): Verdict => ({ kind: 'unchecked', node, why });

export const listFacts = ({ visits }: CheckInput): { node: string; facts: NodeFacts }[] =>
  'skipped' in visits ? [] : visits.filter((visit) => 'facts' in visit);

/** Judges each node that answered, and says which did not. */
export function onEachNode(
  { visits }: CheckInput,
  judge: (node: string, facts: NodeFacts) => Verdict[],
): Verdict[] {
  if ('skipped' in visits) return [unchecked(visits.skipped)];
  return visits.flatMap((visit) =>
    'error' in visit ? unchecked(visit.error, visit.node) : judge(visit.node, visit.facts),
  );
}
