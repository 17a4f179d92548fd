import { INFINITY, type Placement } from '../../schemas/observed';
import { type Cib, isPromoted } from './cib';
import { listLocations, readOwnConstraints, type ResourceIds } from './own-constraints';
import { readPairs, select, type XmlElement } from './xml';

export function readScore(text: string): number {
  if (/INFINITY$/i.test(text)) return text.startsWith('-') ? -INFINITY : INFINITY;
  return Math.max(-INFINITY, Math.min(INFINITY, Number.parseInt(text, 10) || 0));
}

/** Only the end that `pcs resource ban` and `move` give a lifetime. */
function matchDate({ attributes: { operation, end = '' } }: XmlElement): boolean | undefined {
  const time = Date.parse(end);
  return operation === 'lt' && !Number.isNaN(time) ? Date.now() < time : undefined;
}

/** Undefined for a rule with comparisons or a calendar, which only the scheduler can judge. */
function matchRule(rule: XmlElement, attributes: Map<string, string>): boolean | undefined {
  const results = [
    ...select(rule, 'expression').map(({ attributes: { attribute = '', operation = '', value } }) => {
      const actual = attributes.get(attribute)?.toLowerCase();
      const equal = actual === value?.toLowerCase();
      return { eq: equal, ne: !equal, defined: actual !== undefined, not_defined: actual === undefined }[
        operation
      ];
    }),
    ...select(rule, 'rule').map((inner) => matchRule(inner, attributes)),
    ...select(rule, 'date_expression').map(matchDate),
  ];
  const decisive = rule.attributes['boolean-op'] === 'or';
  if (results.includes(decisive)) return decisive;
  return results.includes(undefined) ? undefined : !decisive;
}

/** The element that gives a constraint its score and role on `node`, if it bears on that node. */
function findClause(location: XmlElement, node: XmlElement): XmlElement | undefined {
  const { uname = '' } = node.attributes;
  if (location.attributes.node !== undefined)
    return location.attributes.node === uname ? location : undefined;
  const attributes = readPairs(node, 'instance_attributes').set('#uname', uname);
  return select(location, 'rule').find((rule) => matchRule(rule, attributes));
}

/** The operator's location constraints on the resource, and on `followers`, which run with its master. */
export function readLocations(cib: Cib, resource: ResourceIds, followers: string[]): Placement[] {
  const own = readOwnConstraints(cib, resource).map(({ id }) => id);
  return listLocations(cib).flatMap((location) => {
    const { id = '', rsc = '', role } = location.attributes;
    if (own.includes(id) || ![resource.id, resource.parent.id, ...followers].includes(rsc)) return [];
    return select(cib.root, 'configuration', 'nodes', 'node').flatMap((node): Placement[] => {
      const clause = findClause(location, node);
      if (!clause) return [];
      const masterOnly = followers.includes(rsc) || isPromoted(clause.attributes.role ?? role);
      const score = readScore(clause.attributes.score ?? '0');
      return [{ id, node: node.attributes.uname ?? '', score, on: masterOnly ? 'master' : 'member' }];
    });
  });
}
