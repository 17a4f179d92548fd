import { element, type Markup } from '../../../agents/lib/cib/xml';
import { type Addition, type Cib, spellRole } from './cib';
import { AGENT } from '../../../schemas/names';
import { MEMBER_ACTIONS } from '../../../agents/node/profiles';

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

/**
 * The colocation already keeps the VIP off a node that is not promoted, and Optional orders the two
 * whenever both move. Mandatory would also restart the VIP when a master is recovered in place.
 */
export const ORDER_KIND = 'Optional';

function pairSet(name: string, owner: string, pairs: Record<string, string>): Markup {
  const id = `${owner}-${name}`;
  const children = Object.entries(pairs).map(([key, value]) =>
    element('nvpair', { id: `${id}-${key}`, name: key, value }),
  );
  return element(name, { id }, ...children);
}

export function buildPrimitive(
  cib: Cib,
  attributes: { id: string },
  parameters: Record<string, string>,
  operations: Operation[],
  meta: Record<string, string> = PRIMITIVE_META,
): Markup {
  const { id } = attributes;
  const ops = operations.map(({ name, timeout, interval = 0, role, onFail }) =>
    element('op', {
      id: `${id}-${name}-interval-${interval}s`,
      name,
      interval: `${interval}s`,
      timeout: `${timeout}s`,
      role: role && spellRole(cib, role),
      'on-fail': onFail,
    }),
  );
  return element(
    'primitive',
    attributes,
    pairSet('instance_attributes', id, parameters),
    pairSet('meta_attributes', id, meta),
    element('operations', {}, ...ops),
  );
}

export interface Part extends Addition {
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
    markup: element(
      'clone',
      { id: cloneId },
      buildPrimitive(cib, { id, ...AGENT }, parameters, MEMBER_OPERATIONS),
      pairSet('meta_attributes', cloneId, { promotable: 'true', notify: 'true' }),
    ),
  };
  if (!vip) return [clone];
  return [
    clone,
    {
      kind: 'vip',
      section: 'resources',
      ids: [vip.id],
      summary: `${vip.id}: the VIP, with ${listPairs(vip.parameters)}`,
      markup: buildPrimitive(cib, { id: vip.id, ...VIP_AGENT }, vip.parameters, VIP_OPERATIONS),
    },
    {
      kind: 'colocation',
      section: 'constraints',
      ids: [vip.colocationId],
      summary: `${vip.colocationId}: the VIP runs where the master is`,
      markup: element('rsc_colocation', {
        id: vip.colocationId,
        rsc: vip.id,
        'with-rsc': cloneId,
        'with-rsc-role': spellRole(cib, 'Promoted'),
        score: 'INFINITY',
      }),
    },
    {
      kind: 'order',
      section: 'constraints',
      ids: [vip.orderId],
      summary: `${vip.orderId}: the VIP starts after promote, and stops before demote`,
      markup: element('rsc_order', {
        id: vip.orderId,
        first: cloneId,
        'first-action': 'promote',
        then: vip.id,
        'then-action': 'start',
        kind: ORDER_KIND,
      }),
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
