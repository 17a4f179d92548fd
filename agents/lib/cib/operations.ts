import { readBoolean } from '../../../schemas/parameter';
import type { XmlElement } from '../system/xml';
import { isPromoted } from './cib';
import { readInterval, readMilliseconds } from './durations';
import { type ConfiguredResource, readAgent } from './resources';
import { matchSet, rankSets, readValues, withTemplate } from './xml/attribute-sets';
import { ELEMENT, type Item, itemOf, listChildren, selectConfigured } from './xml/tree';

const PACEMAKER_DEFAULT = 20_000;

export interface Operation {
  name: string;
  /** Milliseconds. Absent unless it recurs. */
  interval?: number;
  enabled: boolean;
  /** Whether it is for the master. */
  promoted: boolean;
  /** Absent for an action that the CIB does not list. */
  op?: Item;
}

const listOps = (owner: XmlElement): XmlElement[] =>
  listChildren(owner, 'operations').flatMap((list) => listChildren(list, 'op'));

/** Its own, and those of its template for which it has none with that name and role. */
export function listOperations({ [ELEMENT]: primitive }: ConfiguredResource): Operation[] {
  const own = listOps(primitive);
  const keyOf = ({ attributes: { name, role } }: XmlElement): string =>
    `${name ?? ''} ${String(isPromoted(role))}`;
  const inherited = withTemplate(primitive)
    .flatMap(listOps)
    .filter((op) => !own.map(keyOf).includes(keyOf(op)));
  return [...own, ...inherited].map((op) => ({
    name: op.attributes.name ?? '',
    interval: readInterval(op.attributes.interval) || undefined,
    enabled: readBoolean(op.attributes.enabled) !== false,
    promoted: isPromoted(op.attributes.role),
    op: itemOf(op),
  }));
}

/** An action that does not recur, whether the CIB lists it or not. */
export const findOperation = (primitive: ConfiguredResource, name: string): Operation =>
  listOperations(primitive).find((each) => each.name === name && each.enabled) ?? {
    name,
    enabled: true,
    promoted: false,
  };

/** The milliseconds that Pacemaker gives it: more than one value where a rule applies only at times. */
export function listTimeouts(primitive: ConfiguredResource, operation: Operation): number[] {
  // One that cannot be read still hides the defaults.
  const read = (text: string): number => readMilliseconds(text) ?? PACEMAKER_DEFAULT;
  const op = operation.op?.[ELEMENT];
  if (op?.attributes.timeout !== undefined) return [read(op.attributes.timeout)];

  const owners = [...(op ? [op] : []), ...selectConfigured(primitive[ELEMENT], 'op_defaults')];
  const possible: number[] = [];
  for (const set of owners.flatMap((owner) => rankSets(owner, 'meta_attributes'))) {
    const timeout = readValues([set]).get('timeout');
    const applies = matchSet(set, { agent: readAgent(primitive), operation, lasting: true });
    if (timeout === undefined || applies === false) continue;
    possible.push(read(timeout));
    if (applies) return possible;
  }
  return [...possible, PACEMAKER_DEFAULT];
}

/** The least time that it may get. */
export const readTimeout = (primitive: ConfiguredResource, operation: Operation): number =>
  Math.min(...listTimeouts(primitive, operation));
