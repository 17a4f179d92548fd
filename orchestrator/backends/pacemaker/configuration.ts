import type { Section } from '../../../agents/lib/cib/changes';
import { spellRole } from '../../../agents/lib/cib/cib';
import {
  defineClone,
  defineColocation,
  defineOrder,
  definePrimitive,
  type Definition,
  type OperationSettings,
  type PrimitiveSettings,
} from '../../../agents/lib/cib/definitions';
import { MEMBER_ACTIONS } from '../../../agents/node/profiles';
import { AGENT } from '../../../schemas/names';
import type { Cib } from './cib';

export interface Operation {
  name: string;
  timeout: number;
  interval?: number;
  role?: 'Promoted' | 'Unpromoted';
  onFail?: string;
}

export const VIP_AGENT = { class: 'ocf', provider: 'heartbeat', type: 'IPaddr2' } as const;

export const MEMBER_OPERATIONS: Operation[] = MEMBER_ACTIONS.filter(
  ({ name }) => name !== 'validate-all' && name !== 'meta-data',
);
export const VIP_OPERATIONS: Operation[] = [
  { name: 'start', timeout: 20 },
  { name: 'stop', timeout: 20 },
  { name: 'monitor', timeout: 20, interval: 10 },
];

/** Failures expire, so that a member whose start failed is tried again with no cleanup. */
export const PRIMITIVE_META = { 'failure-timeout': '120s' };

/** With the id that pcs would give it, and its role as `cib` spells it. */
export const spellOperation = (
  cib: Cib,
  owner: string,
  { name, timeout, interval = 0, role, onFail }: Operation,
): OperationSettings => ({
  id: `${owner}-${name}-interval-${interval}s`,
  name,
  interval: `${interval}s`,
  timeout: `${timeout}s`,
  role: role && spellRole(cib, role),
  onFail,
});

export function buildPrimitive(
  cib: Cib,
  { id, ...agent }: { id: string } & PrimitiveSettings['agent'],
  parameters: Record<string, string>,
  operations: Operation[],
  meta: Record<string, string> = PRIMITIVE_META,
): Definition {
  return definePrimitive({
    id,
    agent,
    parameters,
    meta,
    operations: operations.map((each) => spellOperation(cib, id, each)),
  });
}

export interface Part {
  section: Section;
  definition: Definition;
  kind: 'clone' | 'vip' | 'colocation' | 'order' | 'controller' | 'invitation';
  /** The ids that it would take. */
  ids: string[];
  summary: string;
}

export const listPairs = (pairs: Record<string, string>): string =>
  Object.entries(pairs)
    .map(([name, value]) => `${name}=${value}`)
    .join(' ');

/** Everything that `settings` asks for, in the spelling that `cib` accepts. */
export function buildParts(cib: Cib, { id, cloneId, parameters, vip }: Settings): Part[] {
  const clone: Part = {
    kind: 'clone',
    section: 'resources',
    ids: [cloneId, id],
    summary: `${cloneId}: the databases on every node, with ${listPairs(parameters)}`,
    definition: defineClone(cloneId, buildPrimitive(cib, { id, ...AGENT }, parameters, MEMBER_OPERATIONS), {
      promotable: 'true',
      notify: 'true',
    }),
  };
  if (!vip) return [clone];
  return [
    clone,
    {
      kind: 'vip',
      section: 'resources',
      ids: [vip.id],
      summary: `${vip.id}: the VIP, with ${listPairs(vip.parameters)}`,
      definition: buildPrimitive(cib, { id: vip.id, ...VIP_AGENT }, vip.parameters, VIP_OPERATIONS),
    },
    {
      kind: 'colocation',
      section: 'constraints',
      ids: [vip.colocationId],
      summary: `${vip.colocationId}: the VIP runs where the master is`,
      definition: defineColocation(vip.colocationId, vip.id, cloneId, spellRole(cib, 'Promoted')),
    },
    {
      kind: 'order',
      section: 'constraints',
      ids: [vip.orderId],
      summary: `${vip.orderId}: the VIP starts after promote, and stops before demote`,
      definition: defineOrder(vip.orderId, vip.id, cloneId),
    },
  ];
}

export interface Settings {
  id: string;
  cloneId: string;
  /** Only `manage_northd` and those that the operator gave, so that the rest follow the agent's defaults. */
  parameters: Record<string, string>;
  /** The operator said nothing of northd. A new resource then runs it, and one that exists stays as it is. */
  northdImplied: boolean;
  vip?: {
    id: string;
    colocationId: string;
    orderId: string;
    parameters: { ip: string } & Record<string, string>;
  };
}
