import { isDeepStrictEqual } from 'node:util';
import { escapeId, scoreAttribute } from '../../../schemas/names';
import type { OwnConstraint } from '../../../schemas/observed';
import { MASTER_SCORE } from '../protocol/successor';
import { descendants, element, readXml, select, type XmlElement } from '../system/xml';
import { findGuest } from './bundle';
import { addition, type Change } from './changes';
import { type Cib, spellRole } from './cib';
import { deletingLocation } from './constraints';
import { defineLocation, type Definition } from './decide/definitions';
import { listNodes } from './nodes';
import { listConfigured } from './xml/tree';

/** The primitive, and the clone or bundle around it. */
export interface ResourceIds {
  id: string;
  parent: { id: string };
}

type ConstraintSpec = Omit<OwnConstraint, 'id'>;

const KINDS = ['keep-out', 'hand-over-from', 'hand-over-to'] as const;

/** Above the master's score and ordinary stickiness. An unfit member's -INFINITY still wins. */
const PREFERENCE = 100_000;

export const constraintId = (resource: string, { kind, node }: ConstraintSpec): string =>
  escapeId(`baton-${kind}-${resource}-${node}`);

/** crm_mon names a ban by its rule. */
export const ruleId = (constraint: string): string => `${constraint}_rule`;

const defineEnd = (constraint: string, time: number): Definition =>
  element('date_expression', {
    id: `${constraint}_end`,
    operation: 'lt',
    end: new Date(time).toISOString().replace(/\.\d+/, ''),
  });

/** Keeps `resource` off every node up to the time `until`. It takes the place of any constraint `id`, with no moment between. */
export function banningUntil(cib: Cib, id: string, resource: string, until: number): Change[] {
  const rule = element('rule', { id: ruleId(id), score: '-INFINITY' }, defineEnd(id, until));
  const ban = element('rsc_location', { id, rsc: resource }, rule);
  return [...deletingLocation(cib, id), addition(cib, 'constraints', ban)];
}

/**
 * The preference asks for a score, since it would make up for a missing one. The ban asks for the master's
 * score, which demote takes away: so it ends a term, and never keeps a member from being promoted.
 * In a bundle, Pacemaker judges a role on the guest node alone, to which the agent therefore copies its score.
 */
export function defineOwnConstraint(cib: Cib, resource: ResourceIds, spec: ConstraintSpec): Definition {
  const { kind, node, expires } = spec;
  const id = constraintId(resource.id, spec);
  const rsc = resource.parent.id;
  if (kind === 'keep-out') return defineLocation(id, rsc, node, '-INFINITY');
  const [score, test] =
    kind === 'hand-over-to'
      ? [PREFERENCE, { operation: 'defined' }]
      : ['-INFINITY', { operation: 'eq', value: MASTER_SCORE }];
  const place = findGuest(cib, resource.id, node) ?? node;
  return element(
    'rsc_location',
    { id, rsc },
    element(
      'rule',
      { id: ruleId(id), role: spellRole(cib, 'Promoted'), score, 'boolean-op': 'and' },
      element('expression', { id: `${id}_node`, attribute: '#uname', operation: 'eq', value: place }),
      element('expression', { id: `${id}_score`, attribute: scoreAttribute(resource.id), ...test }),
      ...(expires === undefined ? [] : [defineEnd(id, expires)]),
    ),
  );
}

export const addingOwnConstraint = (cib: Cib, resource: ResourceIds, spec: ConstraintSpec): Change =>
  addition(cib, 'constraints', defineOwnConstraint(cib, resource, spec));

const outline = (location: XmlElement): unknown =>
  [location, ...descendants(location)].map(({ name, attributes }) => [name, { ...attributes }]);

/** When it lapses, if it is just as Baton writes it. */
function readEnd(cib: Cib, ids: ResourceIds, location: XmlElement, spec: ConstraintSpec): number | undefined {
  const expires = Date.parse(select(location, 'rule', 'date_expression')[0]?.attributes.end ?? '');
  if (Number.isNaN(expires)) return undefined;
  const own = readXml(defineOwnConstraint(cib, ids, { ...spec, expires }).xml, 'a constraint');
  return isDeepStrictEqual(outline(location), outline(own)) ? expires : undefined;
}

/** A constraint is Baton's only if its id is the very one that Baton would give it. */
export function readOwnConstraints(cib: Cib, resource: ResourceIds): OwnConstraint[] {
  const known = listNodes(cib).map(({ name }) => name);
  return listConfigured(cib, 'constraints', 'rsc_location').flatMap((location) => {
    const { id = '', node: named } = location.attributes;
    if (!id.startsWith('baton-')) return [];
    const ruled = select(location, 'rule', 'expression').map(({ attributes }) => attributes.value);
    // A hand-over's is known by its id alone, so that one which was edited is still removed.
    const spec = KINDS.flatMap((kind) =>
      (kind === 'keep-out' ? [named] : [named, ...ruled, ...known]).map((node = '') => ({ kind, node })),
    ).find((each) => constraintId(resource.id, each) === id);
    return spec ? { id, ...spec, expires: readEnd(cib, resource, location, spec) } : [];
  });
}
