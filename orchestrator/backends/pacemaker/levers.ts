import { type Cib, spellRole } from '../../../agents/lib/cib/cib';
import { listColocations } from '../../../agents/lib/cib/constraints';
import type { CrmMon } from '../../../agents/lib/cib/crm-mon';
import { findById, listLineageIds } from '../../../agents/lib/cib/resources';
import { listPairSets, type PairSet } from '../../../agents/lib/cib/settings';
import type { Brake, Levers } from '../../../schemas/levers';
import { readBoolean } from '../../../schemas/parameter';
import { readFailures } from './crm-mon';
import { listResources } from './resource';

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
function findBrakes(sets: PairSet[], scope: Brake['scope'], owner: string): Brake[] {
  return sets
    .filter(({ mayApply }) => mayApply)
    .flatMap(({ pairs }) => pairs)
    .flatMap((pair) => {
      const name = NAMES[scope].find((each) => each === pair.name);
      if (!name || !isApplied(name, pair.value)) return [];
      return { name, scope, owner, pair: sets.length > 1 ? pair.id : undefined };
    });
}

const findOwnBrakes = (sets: PairSet[], scope: Brake['scope'], owners: string[]): Brake[] =>
  owners.flatMap((owner) =>
    findBrakes(
      sets.filter((set) => set.owner === owner),
      scope,
      owner,
    ),
  );

function findResourceBrakes(cib: Cib, lineage: string[]): Brake[] {
  const outermost = lineage.at(-1) ?? '';
  return [
    ...findBrakes(listPairSets(cib, 'cluster'), 'cluster', outermost),
    ...findOwnBrakes(listPairSets(cib, 'resource'), 'resource', lineage),
    ...findBrakes(listPairSets(cib, 'defaults'), 'defaults', outermost),
  ];
}

function findNodeBrakes(cib: Cib, scope: 'node' | 'reboot'): Brake[] {
  const sets = listPairSets(cib, scope);
  return findOwnBrakes(sets, scope, [...new Set(sets.map(({ owner }) => owner))]);
}

function readVipLevers(cib: Cib, mon: CrmMon, id: string, masters: string[]): Levers['vip'] {
  const lineage = listLineageIds(findById(cib, id));
  const colocated = listColocations(cib).some(
    ({ resource, withResource, withMaster }) =>
      lineage.includes(resource) && masters.includes(withResource) && withMaster,
  );
  const [failed] = readFailures(mon, id, []);
  const failure = failed && `${failed.action} failed on ${failed.node}: ${failed.reason}`;
  return { brakes: findResourceBrakes(cib, lineage), colocated, failure };
}

export function readLevers(cib: Cib, mon: CrmMon, resource: string, vip: string | undefined): Levers {
  const lineage = listLineageIds(findById(cib, resource));
  return {
    brakes: [
      ...findResourceBrakes(cib, lineage),
      ...findNodeBrakes(cib, 'node'),
      ...findNodeBrakes(cib, 'reboot'),
    ],
    vip: vip === undefined ? undefined : readVipLevers(cib, mon, vip, lineage),
    promoted: spellRole(cib, 'Promoted').replace('Master', 'master'),
    ambiguous: listResources(cib).length > 1,
  };
}
