import { readMeta } from '../../../agents/lib/cib/attribute-sets';
import { listChildren } from '../../../agents/lib/cib/cib';
import {
  findOperation,
  listOperations,
  type Operation,
  readTimeout,
} from '../../../agents/lib/cib/operations';
import { element, type Markup, select, type XmlElement } from '../../../agents/lib/cib/xml';
import type { Undo } from '../../../schemas/adoption';
import { OvndbParameters } from '../../../schemas/ovndb-parameters';
import { parseParameters, readBoolean } from '../../../schemas/parameter';
import { type Cib, descendants, isPromoted, sectionOf, spellRole } from '../../backends/pacemaker/cib';
import { idOf, listPrimitives, type Resource } from '../../backends/pacemaker/resource';
import { AGENT } from '../../../schemas/names';
import { CommandError, Exit } from '../../core/exit';
import { MEMBER_OPERATIONS, PRIMITIVE_META } from '../../backends/pacemaker/configuration';
import { spellForStock } from './decide/parameters';
import { Edits, listConfigured } from './edits';

/** One patch that gives the resource the other agent, and what it does in words. */
export interface Reconfiguration {
  changes: Markup[];
  sentences: string[];
  undo: Undo;
}

export function findPrimitive(cib: Cib, { id }: Resource): { primitive: XmlElement; parent: XmlElement } {
  const primitive = listPrimitives(cib).find((each) => idOf(each) === id);
  if (!primitive?.parent || !('attributes' in primitive.parent)) throw new Error(`the CIB has no ${id}`);
  return { primitive, parent: primitive.parent };
}

export function interpret(typed: Record<string, string>): OvndbParameters {
  const parsed = parseParameters(OvndbParameters, typed);
  if (parsed.ok) return parsed.value;
  throw new CommandError(Exit.usage, parsed.errors.join('; '));
}

/** Raises the timeouts that are below the agent's advice, and adds a monitor for a role that has none. */
function mendOperations(cib: Cib, primitive: XmlElement, edits: Edits): string[] {
  const present = listOperations(primitive);
  const intervals = new Set(present.map(({ interval }) => interval));
  const [sentences, fresh]: [string[], Markup[]] = [[], []];
  for (const { name, timeout, interval, role } of MEMBER_OPERATIONS) {
    const watches = (each: Operation): boolean =>
      each.name === name &&
      each.enabled &&
      each.interval !== undefined &&
      isPromoted(each.op?.attributes.role) === (role === 'Promoted');
    const operation = interval === undefined ? findOperation(primitive, name) : present.find(watches);
    if (operation && readTimeout(primitive, operation) >= timeout * 1000) continue;
    const what = role ? `the ${role} monitor` : name;
    sentences.push(operation ? `raise the timeout of ${what} to ${timeout}s` : `add ${what}`);
    // Pacemaker tells operations apart by name and interval, so even a disabled one is in the way.
    const op = operation?.op ?? (role ? undefined : present.find((each) => each.name === name)?.op);
    if (op) {
      edits.set(op, 'timeout', `${timeout}s`);
      continue;
    }
    let seconds = interval ?? 0;
    while (seconds > 0 && intervals.has(seconds * 1000)) seconds++;
    intervals.add(seconds * 1000);
    const id = edits.newId(`${idOf(primitive)}-${name}-interval-${seconds}s`);
    fresh.push(
      element('op', {
        id,
        name,
        interval: `${seconds}s`,
        timeout: `${timeout}s`,
        role: role && spellRole(cib, role),
      }),
    );
  }
  const [list] = listChildren(primitive, 'operations');
  if (list) for (const op of fresh) edits.add(list, op);
  else if (fresh.length > 0) edits.add(primitive, element('operations', {}, ...fresh));
  return sentences;
}

/** Baton's agent, with all that it needs and `parameters` besides. */
export function planConfiguration(
  cib: Cib,
  resource: Resource,
  parameters: Record<string, string>,
): Reconfiguration {
  const { primitive, parent } = findPrimitive(cib, resource);
  const edits = new Edits(cib);
  const sentences = mendOperations(cib, primitive, edits);
  const notifies = resource.parent.kind === 'bundle' ? [primitive, parent] : [parent];
  if (readBoolean(readMeta(notifies, 'notify') ?? '') !== true) {
    edits.setPairs(notifies[0] ?? parent, 'meta_attributes', { notify: 'true' });
    sentences.push('set notify=true');
  }
  if (resource.failureTimeout === undefined) {
    edits.setPairs(primitive, 'meta_attributes', PRIMITIVE_META);
    sentences.push(`set failure-timeout=${PRIMITIVE_META['failure-timeout']}`);
  }
  const undo = structuredClone(edits.undo);
  edits.setPairs(primitive, 'instance_attributes', parameters);
  edits.set(primitive, 'provider', AGENT.provider);
  sentences.push(...Object.entries(parameters).map(([name, value]) => `set ${name}=${value}`));
  return { changes: edits.changes, sentences, undo };
}

/** What an operator has changed since, or has added to one of adoption's sets, stays. */
function undoEdits(cib: Cib, { added, changed }: Undo, edits: Edits): void {
  const all = listConfigured(cib);
  const gone = all.filter((each) => [each, ...descendants(each)].every((part) => added.includes(idOf(part))));
  for (const each of gone.filter(({ parent }) => !gone.some((other) => other === parent))) edits.remove(each);
  for (const { id, attribute, was, now } of changed) {
    const target = all.find((each) => idOf(each) === id);
    if (target?.attributes[attribute] !== now) continue;
    if (was === undefined) edits.unset(target, attribute);
    else edits.set(target, attribute, was);
  }
}

/** The stock agent, with its parameters spelt as it needs them, and without what adoption added. */
export function planStockConfiguration(
  cib: Cib,
  resource: Resource,
  provider: string,
  undo: Undo | undefined,
): Reconfiguration {
  const { primitive } = findPrimitive(cib, resource);
  const edits = new Edits(cib);
  if (undo) undoEdits(cib, undo, edits);
  const sentences =
    edits.changes.length > 0 ? ['undo what adoption did to its operations and meta attributes'] : [];
  const spelt = spellForStock(resource.parameters, interpret(resource.parameters));
  edits.setPairs(primitive, 'instance_attributes', spelt);
  edits.set(primitive, 'provider', provider);
  for (const [name, value] of Object.entries(spelt).filter(([key, now]) => resource.parameters[key] !== now))
    sentences.push(value === undefined ? `remove ${name}` : `set ${name}=${value}`);
  return { changes: edits.changes, sentences, undo: { added: [], changed: [] } };
}

const STOCK_SET = 'ovn_ovsdb_master_server';
const STOCK_MASTER = 'OVN_REPL_INFO';

/** The stock agent's note of its last master. Undefined removes it, so that it never outlives its truth. */
export function notingStockMaster(cib: Cib, node: string | undefined): Markup[] {
  const edits = new Edits(cib);
  const properties = sectionOf(cib, 'crm_config');
  const set = select(properties, 'cluster_property_set').find((each) => idOf(each) === STOCK_SET);
  const pair = set && select(set, 'nvpair').find(({ attributes }) => attributes.name === STOCK_MASTER);
  const fresh = element('nvpair', { id: `${STOCK_SET}-${STOCK_MASTER}`, name: STOCK_MASTER, value: node });
  if (node === undefined) {
    if (pair) edits.remove(select(set, 'nvpair').length === 1 ? set : pair);
  } else if (pair) edits.set(pair, 'value', node);
  else if (set) edits.add(set, fresh);
  else edits.add(properties, element('cluster_property_set', { id: STOCK_SET }, fresh));
  return edits.changes;
}
