import { readPairs, select, type XmlElement } from '../../agents/pacemaker/xml';
import { INFINITY, type Placement } from '../../schemas/observed';
import { readBoolean } from '../../schemas/parameter';
import { type Cib, isPromoted } from './cib';
import { readOwnConstraints } from './constraints';
import { idOf, type Resource } from './resource';

export function readScore(text: string): number {
  if (/INFINITY$/i.test(text)) return text.startsWith('-') ? -INFINITY : INFINITY;
  return Math.max(-INFINITY, Math.min(INFINITY, Number.parseInt(text, 10) || 0));
}

/** Undefined for a rule on dates or with comparisons, which only the scheduler can judge. */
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
    ...select(rule, 'date_expression').map(() => undefined),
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

function listLocations({ root }: Cib, ids: (string | undefined)[]): XmlElement[] {
  return select(root, 'configuration', 'constraints', 'rsc_location').filter(
    ({ attributes: { rsc } }) => rsc !== undefined && ids.includes(rsc),
  );
}

/** The operator's location constraints. Bans are taken from crm_mon, which has judged every rule. */
export function readPlacements(cib: Cib, mon: XmlElement, resource: Resource, vip?: string): Placement[] {
  const own = readOwnConstraints(cib, resource).map(({ id }) => id);
  const ids = [resource.id, resource.parent.id, vip];
  const bans = select(mon, 'bans', 'ban')
    .filter(({ attributes }) => attributes.resource !== undefined && ids.includes(attributes.resource))
    .filter(({ attributes }) => readScore(attributes.weight ?? '') === -INFINITY)
    .map(({ attributes: { id = '', node = '', resource: target, ...flags } }): Placement => {
      const masterOnly = target === vip || (flags['promoted-only'] ?? flags.master_only) === 'true';
      return { id, node, score: -INFINITY, on: masterOnly ? 'master' : 'member' };
    });
  const preferences = listLocations(cib, ids).flatMap((location) =>
    select(cib.root, 'configuration', 'nodes', 'node').flatMap((node): Placement[] => {
      const clause = findClause(location, node);
      const score = readScore(clause?.attributes.score ?? '0');
      if (!clause || score === -INFINITY) return [];
      const masterOnly =
        location.attributes.rsc === vip || isPromoted(clause.attributes.role ?? location.attributes.role);
      return [
        {
          id: idOf(location),
          node: node.attributes.uname ?? '',
          score,
          on: masterOnly ? 'master' : 'member',
        },
      ];
    }),
  );
  return [...bans, ...preferences].filter(({ id }) => !own.includes(id));
}

/** Whether the resource runs only where a location constraint invites it. */
export function isOptIn(cib: Cib, resource: Resource): boolean {
  const symmetric = readPairs(cib.root, 'configuration', 'crm_config', 'cluster_property_set').get(
    'symmetric-cluster',
  );
  return (
    readBoolean(symmetric ?? 'true') === false ||
    listLocations(cib, [resource.id, resource.parent.id]).some(
      ({ attributes }) => attributes['resource-discovery'] === 'exclusive',
    )
  );
}
