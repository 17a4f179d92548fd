import { INFINITY } from '../../../schemas/observed';
import { select, type XmlElement } from '../system/xml';
import { type Cib, isPromoted, readScore } from './cib';
import { type ConfiguredNode, listNodes } from './nodes';
import { findById, readMeta, readParameters, readTags } from './resources';
import { hasNewRules, matchRule, type Situation, UNKNOWN, type Value } from './xml/rules';
import { ELEMENT, listChildren, listConfigured } from './xml/tree';

// A location constraint, in any of its forms, comes to clauses: each gives a score to the nodes that it matches.

export interface Clause {
  /** The constraint's. */
  id: string;
  /** `none` for a role with which Pacemaker never applies it. */
  on: 'member' | 'master' | 'none';
  exclusive: boolean;
  /** Undefined if it does not match. It is not `sure` if it only may, and the score is then the best possible. */
  weigh: (
    node: Pick<ConfiguredNode, 'name'>,
    attribute: (name: string) => Value,
    lasting: boolean,
  ) => Weight | undefined;
}

export interface Weight {
  score: number;
  sure: boolean;
}

/** One way in which a constraint names the resource. A set has its own role and score, a pattern its submatches. */
interface Mention {
  id: string;
  role?: string;
  score?: string;
  submatches?: (string | undefined)[];
}

const POSIX_CLASSES: Record<string, string> = {
  alpha: 'A-Za-z',
  digit: '0-9',
  alnum: 'A-Za-z0-9',
  upper: 'A-Z',
  lower: 'a-z',
  xdigit: '0-9A-Fa-f',
  // As far as an id can hold them.
  punct: '._\\-',
  graph: '!-~',
  print: ' -~',
};

/** Pacemaker ignores a constraint whose pattern is not valid. */
function matchPattern(pattern: string, id: string): Mention[] {
  const source = pattern
    .replace(/^!/, '')
    .replace(/\[:(\w+):\]/g, (_, name: string) => POSIX_CLASSES[name] ?? '');
  try {
    const found = new RegExp(source).exec(id);
    if (pattern.startsWith('!')) return found ? [] : [{ id }];
    return found ? [{ id, submatches: found }] : [];
  } catch {
    return [];
  }
}

/** `names` gives the id that each name stands for. */
function listMentions(location: XmlElement, names: Map<string, string>, top: string): Mention[] {
  const { rsc = '', 'rsc-pattern': pattern } = location.attributes;
  if (pattern !== undefined) return matchPattern(pattern, top);
  const mention = (name = '', { role, score }: Partial<Mention> = {}): Mention[] => {
    const id = names.get(name);
    return id === undefined ? [] : [{ id, role, score }];
  };
  return [
    ...mention(rsc),
    ...listChildren(location, 'resource_set').flatMap((set) =>
      select(set, 'resource_ref').flatMap(({ attributes }) => mention(attributes.id, set.attributes)),
    ),
  ];
}

/** A resource also goes by the ids of its tags and its template. */
function listNames(cib: Cib, lineage: string[]): Map<string, string> {
  const names = new Map(lineage.map((id) => [id, id]));
  const [own = ''] = lineage;
  const template = findById(cib, own)?.[ELEMENT].attributes.template;
  if (template !== undefined) names.set(template, own);
  for (const [tag, ids] of readTags(cib)) {
    const tagged = ids.find((id) => lineage.includes(id));
    if (tagged !== undefined) names.set(tag, tagged);
  }
  return names;
}

function readRole(role = ''): Clause['on'] {
  if (isPromoted(role)) return 'master';
  return /^stopped$/i.test(role) ? 'none' : 'member';
}

function readRule(cib: Cib, rule: XmlElement, { id, submatches }: Mention): Pick<Clause, 'on' | 'weigh'> {
  const { role = '', score, 'score-attribute': scoreAttribute = '' } = rule.attributes;
  const expand = (name: string): string =>
    submatches ? name.replace(/%(\d)/g, (_, at: string) => submatches[Number(at)] ?? '') : name;
  // Before 2.1.8, a rule for the role Started is never applied, and a node without the score's attribute is banned.
  const isNew = hasNewRules(rule);
  return {
    on: /^started$/i.test(role) && !isNew ? 'none' : readRole(role),
    weigh(_node, attribute, lasting) {
      const source: Situation['source'] = (kind, name) => {
        const resource = findById(cib, id);
        if (!resource) return UNKNOWN;
        return kind === 'meta' ? readMeta([resource], name) : readParameters(resource, { attribute })[name];
      };
      const matches = matchRule(rule, { attribute: (name) => attribute(expand(name)), source, lasting });
      const given = score ?? attribute(expand(scoreAttribute)) ?? (isNew ? undefined : '-INFINITY');
      if (matches === false || given === undefined) return undefined;
      return given === UNKNOWN
        ? { score: INFINITY, sure: false }
        : { score: readScore(given), sure: matches === true };
    },
  };
}

/** `lineage` is the resource's id, and then those of what is around it. It need not be in the CIB yet. */
export function listClauses(cib: Cib, lineage: string[]): Clause[] {
  const names = listNames(cib, lineage);
  return listConfigured(cib, 'constraints', 'rsc_location').flatMap((location) =>
    listMentions(location, names, lineage.at(-1) ?? '').flatMap((mention): Clause[] => {
      const { id = '', node, role, score = '0', 'resource-discovery': discovery } = location.attributes;
      const isNamed = ({ name }: Pick<ConfiguredNode, 'name'>): boolean =>
        name.toLowerCase() === node?.toLowerCase();
      // Pacemaker ignores a constraint for a node that it does not have.
      const exclusive = discovery === 'exclusive' && (node === undefined || listNodes(cib).some(isNamed));
      const common = { id, exclusive };
      // With rules, only their own roles count.
      if (node === undefined)
        return listChildren(location, 'rule').map((rule) => ({ ...common, ...readRule(cib, rule, mention) }));
      const weight = { score: readScore(mention.score ?? score), sure: true };
      const weigh: Clause['weigh'] = (each) => (isNamed(each) ? weight : undefined);
      return [{ ...common, on: readRole(mention.role ?? role), weigh }];
    }),
  );
}
