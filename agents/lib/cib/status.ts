import { select, type XmlElement } from '../system/xml';
import type { Cib } from './cib';
import { ELEMENT, idOf, type Item, itemOf, once, rootOf } from './xml/tree';

/** What Pacemaker has recorded of one action. */
export interface ActionResult {
  /** `start`, `monitor` and so on. */
  action: string;
  /** Of a resource's entries, `last` is its latest action, and `last_failure` stays until it is cleaned up. */
  entry: 'last' | 'last_failure' | 'other';
  /** The resource, the action and its interval: `ovn_monitor_10000`. */
  operationKey: string;
  /** No two actions have the same. */
  transitionKey: string;
  recurring: boolean;
  pending: boolean;
  /** OCF's. NaN if there is none, as is `time`. */
  exitCode: number;
  exitReason: string;
  /** When its result last changed, in seconds since 1970. */
  time: number;
}

/** One resource's history on one node. */
export interface ResourceHistory {
  node: string;
  /** An instance of a unique clone has a number after its id. */
  resource: string;
  /** Of the agent that ran. */
  provider?: string;
  results: ActionResult[];
}

export interface NodeState extends Item {
  name: string;
  /** Whether it is in Corosync's ring, with or without Pacemaker. */
  votes: boolean;
  online: boolean;
  /** Whether the DC has admitted it, and so has given it its CIB. */
  joined: boolean;
  /** Whether Pacemaker counts on it, and so would fence it if it vanished. */
  expected: boolean;
  /** The transient ones. */
  attributes: ReadonlyMap<string, string>;
}

/** Up to 2.1.6 these attributes are words; later they are the time at which the node joined, or 0. */
const hasJoined = (value = ''): boolean => /^(true|online|[1-9]\d*)$/.test(value);

/** Guest and remote nodes too. */
export const listNodeStates = once((cib) =>
  select(rootOf(cib), 'status', 'node_state').map((state): NodeState => {
    const { uname = '', in_ccm, crmd, join, expected } = state.attributes;
    // The status has no scores or rules: the first pair of a name prevails.
    const pairs = select(state, 'transient_attributes', 'instance_attributes', 'nvpair').reverse();
    return {
      ...itemOf(state),
      name: uname,
      votes: hasJoined(in_ccm),
      online: hasJoined(in_ccm) && hasJoined(crmd),
      joined: join === 'member',
      expected: expected === 'member',
      attributes: new Map(pairs.map(({ attributes: { name = '', value = '' } }) => [name, value])),
    };
  }),
);

export const readTransientAttribute = (cib: Cib, node: string, name: string): string | undefined =>
  listNodeStates(cib)
    .find((state) => state.name === node)
    ?.attributes.get(name);

/** Of an action that does not recur. `time` is the last failure's, in milliseconds. */
export function readFailCount(
  cib: Cib,
  node: string,
  resource: string,
  action: string,
): { count: number; time: number } | undefined {
  const read = (name: string): number =>
    Number(readTransientAttribute(cib, node, `${name}-${resource}#${action}_0`));
  const [count, seconds] = [read('fail-count'), read('last-failure')];
  return count > 0 && seconds > 0 ? { count, time: seconds * 1000 } : undefined;
}

function readResult({ attributes }: XmlElement): ActionResult {
  const { id = '', operation = '', operation_key = '', interval } = attributes;
  return {
    action: operation,
    entry: (['last', 'last_failure'] as const).find((each) => id.endsWith(`_${each}_0`)) ?? 'other',
    operationKey: operation_key,
    transitionKey: attributes['transition-key'] ?? '',
    recurring: Number(interval) > 0,
    pending: attributes['op-status'] === '-1',
    exitCode: Number(attributes['rc-code']),
    exitReason: attributes['exit-reason'] ?? '',
    time: Number(attributes['last-rc-change']),
  };
}

const selectHistories = (state: NodeState): XmlElement[] =>
  select(state[ELEMENT], 'lrm', 'lrm_resources', 'lrm_resource');

/** Every resource's on every node. A monitor asks for the one result that it needs instead. */
export const listResourceHistories = (cib: Cib): ResourceHistory[] =>
  listNodeStates(cib).flatMap((state) =>
    selectHistories(state).map((history) => ({
      node: state.name,
      resource: idOf(history),
      provider: history.attributes.provider,
      results: select(history, 'lrm_rsc_op').map(readResult),
    })),
  );

export function findResult(
  cib: Cib,
  node: string,
  resource: string,
  entry: 'last' | 'last_failure',
): ActionResult | undefined {
  const id = `${resource}_${entry}_0`;
  const found = listNodeStates(cib)
    .filter((state) => state.name === node)
    .flatMap(selectHistories)
    .flatMap((history) => select(history, 'lrm_rsc_op'))
    .find((each) => idOf(each) === id);
  return found && readResult(found);
}

/** Whether `id` is the primitive's, or that of one of its instances in a unique clone. */
export const isInstanceOf = (id: string, primitive: string): boolean => id.replace(/:\d+$/, '') === primitive;
