import { type Cib, spellRole } from '../../../agents/lib/cib/cib';
import { listColocations } from '../../../agents/lib/cib/constraints';
import type { CrmMon } from '../../../agents/lib/cib/crm-mon';
import { findById, listLineageIds } from '../../../agents/lib/cib/resources';
import { listPairSets, type PairSet } from '../../../agents/lib/cib/settings';
import type { BlockingSetting, MendFacts } from '../../../schemas/mend-facts';
import { readBoolean } from '../../../schemas/parameter';
import { describeFailedAction } from '../../core/decide/members';
import { readFailures } from './crm-mon';
import { listResources } from './resource';

type Scope = BlockingSetting['scope'];

const NAMES: Record<Scope, BlockingSetting['name'][]> = {
  cluster: ['maintenance-mode', 'stop-all-resources'],
  defaults: ['maintenance', 'is-managed', 'target-role'],
  resource: ['maintenance', 'is-managed', 'target-role'],
  node: ['maintenance', 'standby'],
  reboot: ['maintenance', 'standby'],
};

function isApplied(name: BlockingSetting['name'], value: string): boolean {
  if (name === 'target-role') return /^(stopped|unpromoted|slave)$/i.test(value);
  return readBoolean(value) === (name !== 'is-managed');
}

/** Whether one is in force is Pacemaker's to say: this only finds where it is set. */
function findBlocking(sets: PairSet[], scope: Scope, owner: string): BlockingSetting[] {
  return sets
    .filter(({ mayApply }) => mayApply)
    .flatMap(({ pairs }) => pairs)
    .flatMap((pair) => {
      const name = NAMES[scope].find((each) => each === pair.name);
      if (!name || !isApplied(name, pair.value)) return [];
      return { name, scope, owner, pair: sets.length > 1 ? pair.id : undefined };
    });
}

function findOwnBlocking(cib: Cib, scope: Scope, only?: string[]): BlockingSetting[] {
  const sets = listPairSets(cib, scope);
  const setsOf = (owner: string): PairSet[] => sets.filter((set) => set.owner === owner);
  const owners = only ?? [...new Set(sets.map(({ owner }) => owner))];
  return owners.flatMap((owner) => findBlocking(setsOf(owner), scope, owner));
}

function findResourceBlocking(cib: Cib, lineage: string[]): BlockingSetting[] {
  const outermost = lineage.at(-1) ?? '';
  return [
    ...findBlocking(listPairSets(cib, 'cluster'), 'cluster', outermost),
    ...findOwnBlocking(cib, 'resource', lineage),
    ...findBlocking(listPairSets(cib, 'defaults'), 'defaults', outermost),
  ];
}

function readVipFacts(cib: Cib, mon: CrmMon, id: string, masters: string[]): MendFacts['vip'] {
  const lineage = listLineageIds(findById(cib, id));
  const colocated = listColocations(cib).some(
    ({ resource, withResource, withMaster }) =>
      lineage.includes(resource) && masters.includes(withResource) && withMaster,
  );
  const [failed] = readFailures(mon, id, []);
  const failure = failed && describeFailedAction(failed);
  return { blocking: findResourceBlocking(cib, lineage), colocated, failure };
}

export function readMendFacts(cib: Cib, mon: CrmMon, resource: string, vip: string | undefined): MendFacts {
  const lineage = listLineageIds(findById(cib, resource));
  return {
    blocking: [
      ...findResourceBlocking(cib, lineage),
      ...findOwnBlocking(cib, 'node'),
      ...findOwnBlocking(cib, 'reboot'),
    ],
    vip: vip === undefined ? undefined : readVipFacts(cib, mon, vip, lineage),
    promoted: spellRole(cib, 'Promoted').replace('Master', 'master'),
    ambiguous: listResources(cib).length > 1,
  };
}
