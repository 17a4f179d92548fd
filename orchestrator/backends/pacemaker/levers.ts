import { listLineage, matchSet } from '../../../agents/lib/cib/attribute-sets';
import { select, type XmlElement } from '../../../agents/lib/cib/xml';
import type { Brake, Levers } from '../../../schemas/levers';
import { readBoolean } from '../../../schemas/parameter';
import { type Cib, isPromoted, spellRole } from './cib';
import { readFailures } from './crm-mon';
import { idOf, listPrimitives, listResources } from './resource';

const NAMES: Record<Brake['scope'], Brake['name'][]> = {
  cluster: ['maintenance-mode', 'stop-all-resources'],
  defaults: ['maintenance', 'is-managed', 'target-role'],
  resource: ['maintenance', 'is-managed', 'target-role'],
  node: ['maintenance', 'standby'],
  reboot: ['maintenance', 'standby'],
};

function isApplied(name: Brake['name'], value: string): boolean {
  if (name === 'target-role') return /^(stopped|unpromoted|slave)$/i.test(value);
  return readBoolean(value) === (name !== 'is-managed');
}

/** Whether one is in force is Pacemaker's to say: this only finds where it is set. */
function findBrakes(sets: XmlElement[], scope: Brake['scope'], owner: string): Brake[] {
  return sets
    .filter((set) => matchSet(set, {}) !== false)
    .flatMap((set) => select(set, 'nvpair'))
    .flatMap(({ attributes }) => {
      const name = NAMES[scope].find((each) => each === attributes.name);
      if (!name || !isApplied(name, attributes.value ?? '')) return [];
      return { name, scope, owner, pair: sets.length > 1 ? attributes.id : undefined };
    });
}

const findLineage = (cib: Cib, id: string): XmlElement[] =>
  listPrimitives(cib)
    .filter((each) => idOf(each) === id)
    .flatMap(listLineage);

function findResourceBrakes({ root }: Cib, lineage: XmlElement[]): Brake[] {
  const outermost = lineage.map(idOf).at(-1) ?? '';
  return [
    ...findBrakes(select(root, 'configuration', 'crm_config', 'cluster_property_set'), 'cluster', outermost),
    ...lineage.flatMap((each) => findBrakes(select(each, 'meta_attributes'), 'resource', idOf(each))),
    ...findBrakes(select(root, 'configuration', 'rsc_defaults', 'meta_attributes'), 'defaults', outermost),
  ];
}

function findNodeBrakes({ root }: Cib): Brake[] {
  const nameOf = ({ attributes }: XmlElement): string => attributes.uname ?? '';
  return [
    ...select(root, 'configuration', 'nodes', 'node').flatMap((node) =>
      findBrakes(select(node, 'instance_attributes'), 'node', nameOf(node)),
    ),
    ...select(root, 'status', 'node_state').flatMap((state) =>
      findBrakes(select(state, 'transient_attributes', 'instance_attributes'), 'reboot', nameOf(state)),
    ),
  ];
}

function readVipLevers(cib: Cib, mon: XmlElement, id: string, masters: XmlElement[]): Levers['vip'] {
  const lineage = findLineage(cib, id);
  const colocated = select(cib.root, 'configuration', 'constraints', 'rsc_colocation').some(
    ({ attributes }) =>
      lineage.some((each) => idOf(each) === attributes.rsc) &&
      masters.some((each) => idOf(each) === attributes['with-rsc']) &&
      isPromoted(attributes['with-rsc-role']),
  );
  const [failed] = readFailures(mon, id, []);
  const failure = failed && `${failed.action} failed on ${failed.node}: ${failed.reason}`;
  return { brakes: findResourceBrakes(cib, lineage), colocated, failure };
}

export function readLevers(cib: Cib, mon: XmlElement, resource: string, vip: string | undefined): Levers {
  const lineage = findLineage(cib, resource);
  return {
    brakes: [...findResourceBrakes(cib, lineage), ...findNodeBrakes(cib)],
    vip: vip === undefined ? undefined : readVipLevers(cib, mon, vip, lineage),
    promoted: spellRole(cib, 'Promoted').replace('Master', 'master'),
    ambiguous: listResources(cib).length > 1,
  };
}
