import { readBoolean } from '../../../schemas/parameter';
import { matchSet, rankSets, readAgent, readValues, withTemplate } from './attribute-sets';
import { isPromoted, listChildren, selectConfigured } from './cib';
import { readInterval, readMilliseconds } from './durations';
import type { XmlElement } from './xml';

const PACEMAKER_DEFAULT = 20_000;

export interface Operation {
  name: string;
  /** Milliseconds. Absent unless it recurs. */
  interval?: number;
  enabled: boolean;
  /** Absent for an action that the CIB does not list. */
  op?: XmlElement;
}

const listOps = (owner: XmlElement): XmlElement[] =>
  listChildren(owner, 'operations').flatMap((list) => listChildren(list, 'op'));

/** Its own, and those of its template for which it has none with that name and role. */
export function listOperations(primitive: XmlElement): Operation[] {
  const own = listOps(primitive);
  const keyOf = ({ attributes: { name, role } }: XmlElement): string =>
    `${name ?? ''} ${String(isPromoted(role))}`;
  const inherited = withTemplate(primitive)
    .flatMap(listOps)
    .filter((op) => !own.map(keyOf).includes(keyOf(op)));
  return [...own, ...inherited].map((op) => ({
    name: op.attributes.name ?? '',
    interval: readInterval(op.attributes.interval) || undefined,
    enabled: readBoolean(op.attributes.enabled ?? '') !== false,
    op,
  }));
}

/** An action that does not recur, whether the CIB lists it or not. */
export const findOperation = (primitive: XmlElement, name: string): Operation =>
  listOperations(primitive).find((each) => each.name === name && each.enabled) ?? { name, enabled: true };

/** The milliseconds that Pacemaker gives it: more than one value where a rule applies only at times. */
export function listTimeouts(primitive: XmlElement, operation: Operation): number[] {
  // One that cannot be read still hides the defaults.
  const read = (text: string): number => readMilliseconds(text) ?? PACEMAKER_DEFAULT;
  const { op } = operation;
  if (op?.attributes.timeout !== undefined) return [read(op.attributes.timeout)];

  const owners = [...(op ? [op] : []), ...selectConfigured(primitive, 'op_defaults')];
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
export const readTimeout = (primitive: XmlElement, operation: Operation): number =>
  Math.min(...listTimeouts(primitive, operation));
