import type { XmlElement } from '../../system/xml';
import { compareVersions } from '../cib';
import { readInterval } from '../durations';
import { matchDate } from './dates';
import { listChildren } from './tree';

// Pacemaker's rules. A monitor must judge them too, and cannot afford to run the scheduler.

/** Stands for a value that may be anything. */
export const UNKNOWN = Symbol('unknown');
export type Value = string | undefined | typeof UNKNOWN;

export type Agent = Partial<Record<'class' | 'provider' | 'type', string>>;

/** What a rule is judged on. An expression about something that is absent here does not hold. */
export interface Situation {
  /** Asks whether the rule holds from now on, and not just now. */
  lasting?: boolean;
  attribute?: (name: string) => Value;
  /** Gives the value of an expression whose `value-source` is `param` or `meta`. */
  source?: (kind: string, name: string) => Value;
  agent?: Agent;
  operation?: { name: string; interval?: number };
}

/** Whether the DC, which judges the CIB that holds `anywhere`, runs Pacemaker 2.1.8 or later. */
export function hasNewRules(anywhere: XmlElement): boolean {
  return compareVersions(anywhere.document?.root?.attributes.crm_feature_set ?? '', '3.19.5') >= 0;
}

const compareText = (a: string, b: string): number => Number(a > b) - Number(a < b);

/** What is no number is compared as text. */
function compare(a: string, b: string, type: string): number {
  if (type === 'version') return compareVersions(a, b);
  const read = (text: string): number => (type === 'integer' ? parseInt(text, 10) : parseFloat(text));
  const difference = type === 'string' ? NaN : read(a) - read(b);
  return Number.isNaN(difference) ? compareText(a.toLowerCase(), b.toLowerCase()) : difference;
}

function matchAttribute({ attributes }: XmlElement, { attribute, source }: Situation): boolean | undefined {
  const { attribute: name = '', operation = '', value, 'value-source': kind = 'literal' } = attributes;
  if (!attribute || name === '#role') return false;
  const actual = attribute(name);
  const wanted = kind === 'literal' || !source ? value || undefined : source(kind, value ?? '');
  if (actual === UNKNOWN || wanted === UNKNOWN) return undefined;
  if (operation.endsWith('defined')) return (actual !== undefined) === (operation === 'defined');
  const isEquality = operation === 'eq' || operation === 'ne';
  if (actual === undefined || wanted === undefined)
    return isEquality && (actual === wanted) === (operation === 'eq');
  const numeric = `${actual}${wanted}`.includes('.') ? 'number' : 'integer';
  const order = compare(actual, wanted, attributes.type ?? (isEquality ? 'string' : numeric));
  return { eq: order === 0, ne: order !== 0, lt: order < 0, lte: order <= 0, gt: order > 0, gte: order >= 0 }[
    operation
  ];
}

function matchAgent(expression: XmlElement, { agent }: Situation): boolean {
  const { attributes } = expression;
  if (!agent) return false;
  // Before 2.1.8, an expression with no provider is for agents that have none.
  if (attributes.provider !== agent.provider && !hasNewRules(expression)) return false;
  return (['class', 'provider', 'type'] as const).every((key) =>
    [undefined, agent[key]].includes(attributes[key]),
  );
}

function matchOperation({ attributes: { name, interval } }: XmlElement, { operation }: Situation): boolean {
  if (!operation || name !== operation.name) return false;
  return interval === undefined || (readInterval(interval) ?? 0) === (operation.interval ?? 0);
}

/** Undefined where it may or may not hold. `above` are the rules that lead here, which an `id-ref` could repeat. */
export function matchRule(
  rule: XmlElement,
  situation: Situation,
  above: XmlElement[] = [],
): boolean | undefined {
  if (rule.name === 'expression') return matchAttribute(rule, situation);
  if (rule.name === 'date_expression') return matchDate(rule, Date.now(), situation.lasting ?? false);
  if (rule.name === 'rsc_expression') return matchAgent(rule, situation);
  if (rule.name === 'op_expression') return matchOperation(rule, situation);
  if (rule.name !== 'rule' || above.includes(rule)) return undefined;
  const results = listChildren(rule).map((part) => matchRule(part, situation, [...above, rule]));
  const decisive = rule.attributes['boolean-op'] === 'or';
  if (results.includes(decisive)) return decisive;
  return results.includes(undefined) ? undefined : !decisive;
}
