import type { Change } from '../../../agents/lib/cib/changes';
import type { Cib } from '../../../agents/lib/cib/cib';
import type { OperationSettings } from '../../../agents/lib/cib/decide/definitions';
import { Edits } from '../../../agents/lib/cib/edits';
import { findOperation, listOperations, readTimeout } from '../../../agents/lib/cib/operations';
import { type ConfiguredResource, readFlag, requirePrimitive } from '../../../agents/lib/cib/resources';
import { settingProperty } from '../../../agents/lib/cib/settings';
import type { Undo } from '../../../schemas/adoption';
import { AGENT } from '../../../schemas/names';
import { OvndbParameters } from '../../../schemas/ovndb-parameters';
import { requireParameters } from '../../backends/pacemaker/databases';
import { MEMBER_OPERATIONS, PRIMITIVE_META, spellOperation } from '../../backends/pacemaker/defaults';
import type { Observation } from '../../backends/pacemaker/observe';
import type { Resource } from '../../backends/pacemaker/resource';
import { spellForStock } from './decide/parameters';
import { type Goal, nameAgent } from './run';

/** Begins the id of each set with which adoption keeps a resource in maintenance. */
export const MAINTENANCE_PREFIX = 'baton-adopting-';

const isMaintenanceSet = (id: string): boolean => id.startsWith(MAINTENANCE_PREFIX);

/** One patch that gives the resource the other agent, and what it does in words. */
interface Reconfiguration {
  changes: Change[];
  sentences: string[];
}

export const readOvnParameters = (typed: Record<string, string>): OvndbParameters =>
  requireParameters(OvndbParameters, typed);

/** Raises the timeouts that are below the agent's advice, and adds a monitor for a role that has none. */
function mendOperations(cib: Cib, primitive: ConfiguredResource, edits: Edits): string[] {
  const present = listOperations(primitive);
  const intervals = new Set(present.map(({ interval }) => interval));
  const [sentences, fresh]: [string[], OperationSettings[]] = [[], []];
  const timeouts = new Map<string, string>();
  for (const { name, timeout, interval, role } of MEMBER_OPERATIONS) {
    const recurring = present.find(
      (it) => it.name === name && it.enabled && it.interval && it.promoted === (role === 'Promoted'),
    );
    const operation = interval === undefined ? findOperation(primitive, name) : recurring;
    if (operation && readTimeout(primitive, operation) >= timeout * 1000) continue;
    const what = role ? `the ${role} monitor` : name;
    sentences.push(operation ? `raise the timeout of ${what} to ${timeout}s` : `add ${what}`);
    // Pacemaker tells operations apart by name and interval, so even a disabled one is in the way.
    const op = operation?.op ?? (role ? undefined : present.find((each) => each.name === name)?.op);
    if (op) {
      timeouts.set(op.id, `${timeout}s`);
      continue;
    }
    let seconds = interval ?? 0;
    while (seconds > 0 && intervals.has(seconds * 1000)) seconds++;
    intervals.add(seconds * 1000);
    fresh.push(spellOperation(cib, primitive.id, { name, timeout, role, interval: seconds }));
  }
  if (edits.changeOperations(primitive, timeouts, fresh))
    sentences.unshift('copy the operations that it shares, so that other resources keep theirs');
  return sentences;
}

/** Baton's agent, with all that it needs and `parameters` besides. */
export function planConfiguration(
  cib: Cib,
  resource: Resource,
  parameters: Record<string, string>,
): Reconfiguration & { undo: Undo } {
  const primitive = requirePrimitive(cib, resource.id);
  const { parent = primitive } = primitive;
  const edits = new Edits(cib, isMaintenanceSet);
  const sentences = mendOperations(cib, primitive, edits);
  const notifies = resource.parent.kind === 'bundle' ? [primitive, parent] : [parent];
  if (readFlag(notifies, 'notify') !== true) {
    edits.setMeta(notifies[0] ?? parent, { notify: 'true' });
    sentences.push('set notify=true');
  }
  if (resource.failureTimeout === undefined) {
    edits.setMeta(primitive, PRIMITIVE_META);
    sentences.push(`set failure-timeout=${PRIMITIVE_META['failure-timeout']}`);
  }
  const undo = structuredClone(edits.undo);
  edits.setParameters(primitive, parameters);
  edits.setProvider(primitive, AGENT.provider);
  sentences.push(...Object.entries(parameters).map(([name, value]) => `set ${name}=${value}`));
  return { changes: edits.changes, sentences, undo };
}

/** The stock agent, with its parameters spelt as it needs them, and without what adoption added. */
export function planStockConfiguration(
  cib: Cib,
  resource: Resource,
  provider: string,
  undo: Undo | undefined,
): Reconfiguration {
  const primitive = requirePrimitive(cib, resource.id);
  const edits = new Edits(cib, isMaintenanceSet);
  if (undo) edits.revert(undo);
  const sentences =
    edits.changes.length > 0 ? ['undo what adoption did to its operations and meta attributes'] : [];
  const spelt = spellForStock(resource.parameters, readOvnParameters(resource.parameters));
  const shared = edits.setParameters(primitive, spelt);
  edits.setProvider(primitive, provider);
  for (const [name, value] of Object.entries(spelt)) {
    if (resource.parameters[name] === value) continue;
    if (shared.includes(name))
      sentences.push(`leave ${name} in the set that it shares, where the stock agent ignores it`);
    else sentences.push(value === undefined ? `remove ${name}` : `set ${name}=${value}`);
  }
  return { changes: edits.changes, sentences };
}

/** For the plan. */
export function describeChange({ cib, resource }: Observation, goal: Goal): string[] {
  const { sentences } =
    goal.towards === 'baton'
      ? planConfiguration(cib, resource, goal.given)
      : planStockConfiguration(cib, resource, goal.provider, goal.undo);
  return [`change the agent to ${nameAgent(goal)}`, ...sentences];
}

/** The stock agent's note of its last master. Undefined removes it, so that it never outlives its truth. */
export const notingStockMaster = (cib: Cib, node: string | undefined): Change[] =>
  settingProperty(cib, 'ovn_ovsdb_master_server', 'OVN_REPL_INFO', node);
