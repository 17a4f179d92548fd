import { hostname } from 'node:os';
import type { Cib } from '../../../agents/lib/cib/cib';
import { readInterval } from '../../../agents/lib/cib/durations';
import { listEligible } from '../../../agents/lib/cib/eligibility';
import {
  type ConfiguredResource,
  listCloned,
  listLineage,
  listLineageIds,
  listPrimitives,
  readAgent,
  readMeta,
  readParameters,
} from '../../../agents/lib/cib/resources';
import { AGENT } from '../../../schemas/names';
import type { Observed } from '../../../schemas/observed';
import { UsageError } from '../../core/exit';
import { explainMigration } from './migration';

const SET_TYPE = 'ovsdb-set';

export interface Resource {
  id: string;
  /** The agent's name. */
  type: typeof AGENT.type | typeof SET_TYPE;
  parent: Observed['parent'];
  agent: Observed['agent'];
  parameters: Record<string, string>;
  /** After how long Pacemaker forgets a failure, as configured. Absent if it never does. */
  failureTimeout?: string;
}

/** Whether it keeps the databases that its parameters list, and so has no northd and nothing else of OVN's. */
export const isSet = ({ type }: Resource): boolean => type === SET_TYPE;

/** Those that a rule gives to some nodes only are read for this machine if it may run the resource, else for the first node that may. */
export function readNodeParameters(cib: Cib, primitive: ConfiguredResource): Record<string, string> {
  const nodes = listEligible(cib, listLineageIds(primitive));
  const shorten = (name: string): string | undefined => name.split('.')[0];
  return readParameters(
    primitive,
    nodes.find(({ name }) => shorten(name) === shorten(hostname())) ?? nodes[0],
  );
}

function readFailureTimeout(primitive: ConfiguredResource): string | undefined {
  const timeout = readMeta(listLineage(primitive), 'failure-timeout');
  // Pacemaker keeps it in whole seconds.
  return (readInterval(timeout) ?? 0) >= 1000 ? timeout : undefined;
}

/** Every cloned or bundled resource that runs one of Baton's database agents or the stock one. */
export function listResources(cib: Cib): Resource[] {
  return listCloned(cib)
    .filter(({ provider, type }) => type === AGENT.type || (type === SET_TYPE && provider === AGENT.provider))
    .map((primitive) => ({
      id: primitive.id,
      type: primitive.type === SET_TYPE ? SET_TYPE : AGENT.type,
      parent: { kind: primitive.parent.kind === 'bundle' ? 'bundle' : 'clone', id: primitive.parent.id },
      agent: primitive.provider === AGENT.provider ? 'baton' : 'stock',
      parameters: readNodeParameters(cib, primitive),
      failureTimeout: readFailureTimeout(primitive),
    }));
}

/** `name` is the id of the primitive, or of its clone or bundle. */
export function findResource(cib: Cib, name: string | undefined): Resource {
  const all = listResources(cib);
  const [found, ...others] = all.filter(({ id, parent }) => [undefined, id, parent.id].includes(name));
  if (found && others.length === 0) return found;
  const candidates = all.map(({ id, parent }) => `${id} (in ${parent.id})`).join(', ');
  if (found) throw new UsageError(`choose a resource with --resource: ${candidates}`);
  const migration = explainMigration(cib);
  if (migration) throw new Error(`${migration.why}; run: ${migration.mend}`);
  const types = all.some(isSet) ? `${AGENT.type} or ${SET_TYPE}` : AGENT.type;
  const missing = `this cluster has no promotable ${types} resource${name === undefined ? '' : ` named ${JSON.stringify(name)}`}`;
  throw new UsageError(`${missing}; ${candidates ? `it has ${candidates}` : 'baton setup creates one'}`);
}

export const bareAddress = (text: string): string =>
  text
    .trim()
    .replace(/^\[|\]$/g, '')
    .toLowerCase();

/** The resource that holds `address`. */
export function findVip(cib: Cib, address: string): ConfiguredResource | undefined {
  return listPrimitives(cib).find((primitive) => {
    if (!/^IP(v6)?addr2?$/.test(readAgent(primitive).type ?? '')) return false;
    const { ip, ipv6addr } = readNodeParameters(cib, primitive);
    const held = ip ?? ipv6addr;
    return held && bareAddress(held) === bareAddress(address);
  });
}
