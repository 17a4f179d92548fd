// The one moment at which a bundle changes its agent. It is a single change to the CIB, made while the master's
// container is the only one: Pacemaker does the rest, whatever becomes of this process.
import { createHash, randomBytes } from 'node:crypto';
import { findReplica, listReplicas } from '../../../../agents/lib/cib/bundle';
import { deletion } from '../../../../agents/lib/cib/changes';
import { findStored, storing, storingAll } from '../../../../agents/lib/cib/records';
import { listResourceHistories } from '../../../../agents/lib/cib/status';
import { OWN_KEY, SEEN_KEY } from '../../../../agents/lib/ovsdb/decide/connection-rows';
import { type Adoption, adoptionKey } from '../../../../schemas/adoption';
import type { Floor } from '../../../../schemas/floor';
import { floorKey } from '../../../../schemas/names';
import { findMaster, isKeptOut } from '../../../../schemas/observed';
import { type Position, POSITION_KEY, type PositionRecord } from '../../../../schemas/position';
import { patchCib, untilPatched } from '../../../backends/pacemaker/cib';
import { requireQuorum } from '../../../backends/pacemaker/live';
import { type Observation, observe } from '../../../backends/pacemaker/observe';
import { inContainer, runOnHost } from '../../../nodes/containers';
import type { Login } from '../../../nodes/ssh';
import { notingStockMaster, planConfiguration, planStockConfiguration } from '../configuration';
import { readAdoption } from '../record';
import { restartingContainers } from './configuration';
import { findHolder, judgeGone } from './decide/course';

const GLOBAL_ROWS = [
  { key: 'nb', tool: 'ovn-nbctl', table: 'NB_Global' },
  { key: 'sb', tool: 'ovn-sbctl', table: 'SB_Global' },
];

export interface Switch {
  resource: string;
  /** The node with every write. */
  holder: string;
  /** The stock agent's. */
  provider: string;
  parameters: Record<string, string>;
  /** Podman's list of containers, if it has one place on every host. */
  containers?: string;
  login: Login;
}

async function observeAlone({ resource, holder }: Switch): Promise<Observation> {
  const seen = await observe(resource);
  const { cluster } = seen;
  const others = cluster.members.map(({ node }) => node).filter((node) => node !== holder);
  const isAlone =
    others.every((node) => isKeptOut(cluster, node)) && judgeGone(cluster, others).kind === 'done';
  if (!isAlone || findHolder(cluster) !== holder)
    throw new Error(`${holder} is no longer the only member, or no longer the master`);
  return seen;
}

/**
 * Named after the last action on every container. So it is another one once any backup has run, and could
 * have copied it; and two runs at once write the same.
 */
function derivePosition({ cib, resource }: Observation): Position {
  const containers = listReplicas(cib, resource.id).map(({ container }) => container);
  const keys = listResourceHistories(cib)
    .flatMap((history) => (containers.includes(history.resource) ? history.results : []))
    .flatMap(({ entry, transitionKey }) => (entry === 'last' ? transitionKey : []));
  const hash = createHash('sha256').update(keys.sort().join(' ')).digest('hex');
  return { history: hash.slice(0, 12), term: 1, tag: hash.slice(12, 20), step: 0, sealed: false };
}

async function writePosition(
  { cib }: Observation,
  { resource, holder, login }: Switch,
  at: Position,
): Promise<void> {
  const container = findReplica(cib, resource, holder)?.container ?? '';
  const record: PositionRecord = { format: 1, at, forks: [], schemas: [] };
  const pair = `external_ids:${POSITION_KEY}=${JSON.stringify(JSON.stringify(record))}`;
  const writes = GLOBAL_ROWS.map(({ tool, table }) =>
    inContainer(container, tool, '--timeout=60', 'set', table, '.', pair),
  );
  await runOnHost(holder, login, writes.join(' && '));
}

const describeSwitch = ({ provider }: Switch, towards: Adoption['towards']): Adoption => ({
  format: 1,
  token: randomBytes(6).toString('hex'),
  towards,
  stage: 'finished',
  provider,
  parameters: {},
});

/** The master's files get a position that no other copy has, and that becomes the floor: no other can be promoted. */
export async function switchToBaton(change: Switch): Promise<void> {
  const { resource: id, holder, parameters, containers } = change;
  const first = await observeAlone(change);
  if (!findMaster(first.cluster)) throw new Error(`${holder} is no longer the master`);
  const at = derivePosition(first);
  await writePosition(first, change, at);
  const positions = Object.fromEntries(GLOBAL_ROWS.map(({ key }) => [key, at]));
  const floor: Floor = { format: 1, term: at.term, positions, holders: [holder] };
  await untilPatched(async () => {
    const seen = await observeAlone(change);
    const { cib, resource } = seen;
    if (resource.agent === 'baton') return true;
    if (derivePosition(seen).history !== at.history) throw new Error('a container was restarted meanwhile');
    const { changes, undo } = planConfiguration(cib, resource, parameters);
    await requireQuorum();
    return patchCib(cib, [
      ...changes,
      ...restartingContainers(cib, resource, containers),
      ...notingStockMaster(cib, undefined),
      ...storingAll(cib, id, {
        [floorKey(id)]: floor,
        [adoptionKey(id)]: { ...describeSwitch(change, 'baton'), undo },
      }),
    ]);
  });
}

/** The stock agent promotes the only member that runs. */
export async function switchToStock(change: Switch): Promise<void> {
  const { resource: id, holder, provider } = change;
  await untilPatched(async () => {
    const { cib, resource } = await observeAlone(change);
    if (resource.agent === 'stock') return true;
    const floor = findStored(cib, floorKey(id));
    await requireQuorum();
    return patchCib(cib, [
      ...planStockConfiguration(cib, resource, provider, readAdoption(cib, id)?.undo).changes,
      ...restartingContainers(cib, resource),
      ...notingStockMaster(cib, holder),
      storing(cib, id, adoptionKey(id), describeSwitch(change, 'stock')),
      ...(floor ? [deletion(floor)] : []),
    ]);
  });
}

/** Under the stock agent a position would stand still, and make a stale copy look as good as any other. */
export async function eraseMarks(resource: string, master: string, login: Login): Promise<void> {
  const container = findReplica((await observe(resource)).cib, resource, master)?.container ?? '';
  const lines = GLOBAL_ROWS.flatMap(({ tool, table }) => [
    `${tool} --timeout=60 remove ${table} . external_ids ${POSITION_KEY} ${SEEN_KEY}`,
    `rows=$(${tool} --timeout=60 --bare --columns=_uuid list Connection)`,
    `for row in $rows; do ${tool} --timeout=60 remove Connection "$row" external_ids ${OWN_KEY}; done`,
  ]);
  await runOnHost(master, login, inContainer(container, 'sh', '-ec', lines.join('; ')));
}
