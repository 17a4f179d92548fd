import { readPairs, select, type XmlElement } from '../../agents/pacemaker/xml';
import { type Cib, descendants } from '../cluster/cib';
import { idOf, listPrimitives } from '../cluster/resource';

const PACEMAKER_DEFAULT = 20_000;
const UNITS: [string, number][] = [
  ['ms', 1],
  ['us', 0.001],
  ['s', 1000],
  ['m', 60_000],
  ['h', 3_600_000],
];
const ISO_8601 = /^P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?$/;

/** As Pacemaker reads a time: `120`, `2min`, `90000ms` or `PT2M`. */
function readTime(text = ''): number | undefined {
  const [iso, days = 0, hours = 0, minutes = 0, seconds = 0] = ISO_8601.exec(text.trim()) ?? [];
  if (iso)
    return (
      (((Number(days) * 24 + Number(hours)) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000 ||
      undefined
    );
  const [, amount, unit = ''] = /^(\d+)(?:\.\d*)?\s*([a-z]*)$/.exec(text.trim().toLowerCase()) ?? [];
  const factor = UNITS.find(([name]) => (unit || 's').startsWith(name))?.[1] ?? NaN;
  return Math.floor(Number(amount) * factor) || undefined;
}

/** Undefined where it depends on the date or the node. */
function holds(rule: XmlElement, primitive: XmlElement): boolean | undefined {
  const { name, attributes } = rule;
  if (name === 'op_expression')
    return attributes.name === 'promote' && readTime(attributes.interval) === undefined;
  if (name === 'rsc_expression')
    return ['class', 'provider', 'type'].every((key) =>
      [undefined, primitive.attributes[key]].includes(attributes[key]),
    );
  if (name !== 'rule' || 'id-ref' in attributes) return undefined;
  const parts = rule.children.flatMap((child) => ('attributes' in child ? [holds(child, primitive)] : []));
  const decisive = attributes['boolean-op'] === 'or';
  if (parts.includes(decisive)) return decisive;
  return parts.includes(undefined) ? undefined : !decisive;
}

const scoreOf = ({ attributes: { score = '0' } }: XmlElement): number =>
  Number(score.replace('INFINITY', '1000000'));

/** The time that Pacemaker gives the resource's promote. Where a rule may or may not apply, the least that it could be. */
export function readPromoteTimeout(cib: Cib, resource: string): number {
  const primitive = listPrimitives(cib).find((each) => idOf(each) === resource);
  if (!primitive) throw new Error(`the CIB has no resource ${resource}`);
  const configuration = select(cib.root, 'configuration');
  const children = (parents: XmlElement[], name: string): XmlElement[] =>
    parents
      .flatMap((parent) => select(parent, name))
      .map((each) => {
        const id = each.attributes['id-ref'];
        return (id && configuration.flatMap(descendants).find((other) => idOf(other) === id)) || each;
      });

  const operation = children(children([primitive], 'operations'), 'op').filter(
    ({ attributes }) =>
      attributes.name === 'promote' && !/^(false|no|n|off|0)$/i.test(attributes.enabled ?? ''),
  );
  const own = readTime(operation[0]?.attributes.timeout);
  if (own !== undefined) return own;

  const possible: number[] = [];
  for (const owners of [operation, children(configuration, 'op_defaults')]) {
    for (const set of children(owners, 'meta_attributes').sort((a, b) => scoreOf(b) - scoreOf(a))) {
      const timeout = readTime(readPairs(set).get('timeout'));
      const verdicts = select(set, 'rule').map((rule) => holds(rule, primitive));
      if (timeout === undefined || verdicts.includes(false)) continue;
      possible.push(timeout);
      if (!verdicts.includes(undefined)) return Math.min(...possible);
    }
  }
  return Math.min(...possible, PACEMAKER_DEFAULT);
}
