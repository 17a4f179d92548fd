import type { Section } from '../../../agents/lib/cib/changes';
import { type Cib, spellRole } from '../../../agents/lib/cib/cib';
import {
  defineClone,
  defineColocation,
  defineOrder,
  definePrimitive,
  type Definition,
  type PrimitiveSettings,
} from '../../../agents/lib/cib/decide/definitions';
import { type Operation, spellOperation } from '../../backends/pacemaker/defaults';

/** What the CIB and pcs are both told of a resource. */
export interface Primitive extends Omit<PrimitiveSettings, 'operations'> {
  operations: Operation[];
}

/** A resource or a constraint that setup adds. */
export interface Part {
  kind: 'clone' | 'vip' | 'colocation' | 'order' | 'controller' | 'invitation';
  section: Section;
  /** The ids that it would take. */
  ids: string[];
  summary: string;
  definition: Definition;
}

/** The databases' resource. Its parameters are `manage_northd` and those that the operator gave, so that the rest follow the agent's defaults. */
export interface Settings extends Primitive {
  cloneId: string;
  /** The operator said nothing of northd. A new resource then runs it, and one that exists stays as it is. */
  northdImplied: boolean;
  vip?: Primitive & { colocationId: string; orderId: string };
}

export const spellPairs = (pairs: Record<string, string>): string[] =>
  Object.entries(pairs).map((pair) => pair.join('='));

/** `what` is such as `the VIP`. */
export function buildResource(
  cib: Cib,
  kind: Part['kind'],
  primitive: Primitive,
  what: string,
  id = primitive.id,
): Part {
  const operations = primitive.operations.map((each) => spellOperation(cib, primitive.id, each));
  const summary = `${id}: ${what}, with ${spellPairs(primitive.parameters).join(' ')}`;
  return {
    kind,
    section: 'resources',
    ids: [id],
    summary,
    definition: definePrimitive({ ...primitive, operations }),
  };
}

export const buildConstraint = (
  kind: Part['kind'],
  id: string,
  what: string,
  definition: Definition,
): Part => ({
  kind,
  section: 'constraints',
  ids: [id],
  summary: `${id}: ${what}`,
  definition,
});

/** Everything that `settings` asks for, in the spelling that `cib` accepts. */
export function buildParts(cib: Cib, settings: Settings): Part[] {
  const { cloneId, vip } = settings;
  const inner = buildResource(cib, 'clone', settings, 'the databases on every node', cloneId);
  const definition = defineClone(cloneId, inner.definition, { promotable: 'true', notify: 'true' });
  const clone = { ...inner, ids: [cloneId, settings.id], definition };
  if (!vip) return [clone];
  const { id, colocationId, orderId } = vip;
  const colocation = defineColocation(colocationId, id, cloneId, spellRole(cib, 'Promoted'));
  const order = defineOrder(orderId, id, cloneId);
  return [
    clone,
    buildResource(cib, 'vip', vip, 'the VIP'),
    buildConstraint('colocation', colocationId, 'the VIP runs where the master is', colocation),
    buildConstraint('order', orderId, 'the VIP starts after promote, and stops before demote', order),
  ];
}
