import type { Section } from '../../../../agents/lib/cib/changes';
import { type Cib, listIds, spellRole } from '../../../../agents/lib/cib/cib';
import { listColocations, listOrders } from '../../../../agents/lib/cib/constraints';
import {
  defineClone,
  defineColocation,
  defineLocation,
  defineOrder,
  definePrimitive,
  type Definition,
  invitationId,
} from '../../../../agents/lib/cib/decide/definitions';
import { spellOperation } from '../defaults';
import { refusal, hasClone, hasController, hasVip } from './existing';
import { findMissingInvitations } from './invitations';
import { type Plan, type Primitive, type Settings, spellPairs } from './plan';

/** A resource or a constraint that setup adds. */
interface Part {
  section: Section;
  /** The ids that it would take. */
  ids: string[];
  summary: string;
  definition: Definition;
}

/** `what` is such as `the VIP`. */
function buildResource(cib: Cib, primitive: Primitive, what: string, id = primitive.id): Part {
  const operations = primitive.operations.map((each) => spellOperation(cib, primitive.id, each));
  const summary = `${id}: ${what}, with ${spellPairs(primitive.parameters).join(' ')}`;
  return {
    section: 'resources',
    ids: [id],
    summary,
    definition: definePrimitive({ ...primitive, operations }),
  };
}

function buildConstraint(id: string, what: string, definition: Definition): Part {
  return { section: 'constraints', ids: [id], summary: `${id}: ${what}`, definition };
}

function findMissingDatabaseParts(cib: Cib, settings: Settings): Part[] {
  const { cloneId, vip } = settings;
  const parts: Part[] = [];
  if (!hasClone(cib, settings)) {
    const inner = buildResource(cib, settings, 'the databases on every node', cloneId);
    const definition = defineClone(cloneId, inner.definition, { promotable: 'true', notify: 'true' });
    parts.push({ ...inner, ids: [cloneId, settings.id], definition });
  }
  if (!vip) return parts;
  const { id, colocationId, orderId } = vip;
  if (!hasVip(cib, vip)) parts.push(buildResource(cib, vip, 'the VIP'));
  if (
    !listColocations(cib).some((it) => it.resource === id && it.withResource === cloneId && it.withMaster)
  ) {
    const colocation = defineColocation(colocationId, id, cloneId, spellRole(cib, 'Promoted'));
    parts.push(buildConstraint(colocationId, 'the VIP runs where the master is', colocation));
  }
  if (!listOrders(cib).some((it) => it.first === cloneId && it.firstAction === 'promote' && it.then === id)) {
    const order = defineOrder(orderId, id, cloneId);
    parts.push(buildConstraint(orderId, 'the VIP starts after promote, and stops before demote', order));
  }
  return parts;
}

/** The parts that the CIB lacks, in the spelling that it accepts. Refuses if it holds anything that contradicts `plan`. */
export function findMissingParts(cib: Cib, plan: Plan): Part[] {
  const { databases, controller } = plan;
  const parts = databases ? findMissingDatabaseParts(cib, databases) : [];
  if (controller && !hasController(cib, plan.resource, controller))
    parts.push(buildResource(cib, controller, 'the controller, on one node'));
  for (const { resource, nodes } of findMissingInvitations(cib, plan)) {
    for (const node of nodes) {
      const id = invitationId(resource, node);
      // A score of 0 lets it run, and weighs on no promotion.
      parts.push(
        buildConstraint(id, `${resource} may run on ${node}`, defineLocation(id, resource, node, '0')),
      );
    }
  }
  const taken = listIds(cib);
  const clash = parts.flatMap(({ ids }) => ids).find((id) => taken.includes(id));
  if (clash !== undefined)
    throw refusal(`the id ${clash} is taken by something else; choose another --resource`);
  return parts;
}
