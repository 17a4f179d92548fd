import { randomBytes } from 'node:crypto';
import { findGuest } from '../../../../agents/lib/cib/bundle';
import { deletingRecord, storing, storingAll } from '../../../../agents/lib/cib/records';
import { requirePrimitive } from '../../../../agents/lib/cib/resources';
import { listResourceHistories } from '../../../../agents/lib/cib/status';
import { raiseFloor } from '../../../../agents/lib/protocol/floor';
import { type Adoption, adoptionKey } from '../../../../schemas/adoption';
import { floorKey } from '../../../../schemas/names';
import { findMaster, isKeptOut } from '../../../../schemas/observed';
import { pacemaker } from '../../../backends/pacemaker/backend';
import { changeCib } from '../../../backends/pacemaker/live';
import { type Observation, observe } from '../../../backends/pacemaker/observe';
import { hasFailedStart } from '../../../core/decide/mends';
import { waiting } from '../../../core/decide/progress';
import { haltIfAborted, undoOnFailure } from '../../../core/operation';
import { warn } from '../../../core/terminal/print';
import { describeFailure } from '../../../core/exit';
import { notingStockMaster, planConfiguration, planStockConfiguration } from '../configuration';
import { findHolder, judgeArrival, judgeGone, listOthers } from '../decide/bundle';
import { readAdoption, type Run, waitFor } from '../run';
import { restartingContainers } from './configuration';
import { derivePosition, erasePosition, GLOBAL_ROWS, writePosition } from './positions';

/**
 * The one moment at which a bundle changes its agent. It is a single change to the CIB, made while the master's
 * container is the only one: Pacemaker does the rest, whatever becomes of this process.
 */
export interface Switch {
  /** The node with every write. */
  holder: string;
  others: string[];
  /** The backups that first try the new image, under the stock agent. */
  restart: string[];
  /** Podman's list of containers, if it has one place on every host. */
  containers?: string;
}

/** Resolves once their containers are gone. */
async function keepOut(run: Run, nodes: string[]): Promise<void> {
  await changeCib(run.resource, (seen) => {
    const master = seen.cluster.members.find(
      ({ node, role, pending }) => nodes.includes(node) && (role === 'master' || pending === 'promote'),
    );
    if (master) throw new Error(`the master has moved to ${master.node}`);
    return nodes.flatMap((node) => pacemaker.takeOut(seen, node));
  });
  await waitFor(run, ({ cluster }) => judgeGone(cluster, nodes));
}

async function letIn({ cluster }: Observation, nodes: string[]): Promise<void> {
  // A start that failed before would keep Pacemaker from trying the image that is tagged now.
  for (const node of nodes.filter((each) => hasFailedStart(cluster, each) && isKeptOut(cluster, each)))
    await pacemaker.clearFailures(cluster, node);
  await changeCib(cluster.resource, (seen) =>
    nodes.flatMap((node) => (isKeptOut(seen.cluster, node) ? pacemaker.bringBack(seen, node) : [])),
  );
}

/** `old` are the keys of failures that are from before the change, and say nothing of it. */
function awaitRole(run: Run, node: string, role: 'master' | 'backup', old: string[]): Promise<void> {
  return waitFor(run, ({ cib, cluster, resource: { id } }) => {
    const [guest, { provider }] = [findGuest(cib, id, node), requirePrimitive(cib, id)];
    const showsFormerAgent = listResourceHistories(cib).some(
      (history) => history.node === guest && history.resource === id && history.provider !== provider,
    );
    return showsFormerAgent
      ? waiting(`the container on ${node} has not been replaced yet`)
      : judgeArrival(cluster, node, role, old);
  });
}

function requireAlone({ cluster }: Observation, holder: string): void {
  const others = listOthers(cluster, holder);
  const isAlone =
    others.every((node) => isKeptOut(cluster, node)) && judgeGone(cluster, others).kind === 'done';
  if (!isAlone || findHolder(cluster) !== holder)
    throw new Error(`${holder} is no longer the only member, or no longer the master`);
}

const recordSwitch = ({ towards, provider }: Run): Adoption => ({
  format: 1,
  token: randomBytes(6).toString('hex'),
  towards,
  stage: 'finished',
  provider,
  parameters: {},
});

/** The master's files get a position that no other copy has, and that becomes the floor: no other can be promoted. */
async function switchToBaton(run: Run, { holder, containers }: Switch): Promise<void> {
  const { resource: id } = run;
  const first = await observe(id);
  requireAlone(first, holder);
  if (!findMaster(first.cluster)) throw new Error(`${holder} is no longer the master`);
  const at = derivePosition(first);
  await writePosition(first, holder, run.login, at);
  const floor = raiseFloor(undefined, Object.fromEntries(GLOBAL_ROWS.map(({ key }) => [key, at])), [holder]);
  await changeCib(id, (seen) => {
    const { cib, resource } = seen;
    requireAlone(seen, holder);
    if (resource.agent === 'baton') return [];
    if (derivePosition(seen).history !== at.history) throw new Error('a container was restarted meanwhile');
    const { changes, undo } = planConfiguration(cib, resource, run.given);
    return [
      ...changes,
      ...restartingContainers(cib, resource, containers),
      ...notingStockMaster(cib, undefined),
      ...storingAll(cib, id, { [floorKey(id)]: floor, [adoptionKey(id)]: { ...recordSwitch(run), undo } }),
    ];
  });
}

/** The stock agent promotes the only member that runs. */
function switchToStock(run: Run, { holder }: Switch): Promise<void> {
  const { resource: id, provider } = run;
  return changeCib(id, (seen) => {
    const { cib, resource } = seen;
    requireAlone(seen, holder);
    if (resource.agent === 'stock') return [];
    return [
      ...planStockConfiguration(cib, resource, provider, readAdoption(cib, id)?.undo).changes,
      ...restartingContainers(cib, resource),
      ...notingStockMaster(cib, holder),
      storing(cib, id, adoptionKey(id), recordSwitch(run)),
      ...deletingRecord(cib, floorKey(id)),
    ];
  });
}

/** Up to the switch, the master is not touched, and a failure leaves the bundle as it was. */
export async function switchOrGoBack(run: Run, plan: Switch, old: string[]): Promise<void> {
  try {
    for (const node of plan.restart) {
      run.say(`${node}: restarting the backup from the new image`);
      await keepOut(run, [node]);
      await letIn(await observe(run.resource), [node]);
      await awaitRole(run, node, 'backup', old);
    }
    run.say(`Stopping the backups; ${plan.holder} goes on serving`);
    await keepOut(run, plan.others);
    haltIfAborted(run.signal);
    await (run.towards === 'baton' ? switchToBaton : switchToStock)(run, plan);
  } catch (error) {
    // The change may have reached the CIB all the same.
    const seen = await observe(run.resource);
    if (seen.cluster.agent === run.towards) return;
    const isSafe = findMaster(seen.cluster) !== undefined;
    if (isSafe) await letIn(seen, plan.others);
    const rest = isSafe ? '' : ', and there is no master: run this again once there is';
    throw new Error(`${describeFailure(error).why}. The agent is as before${rest}`, { cause: error });
  }
}

/** The backups come back only under a master: the stock agent could promote one of them otherwise. */
export async function startMembers(
  run: Run,
  { holder, others }: Pick<Switch, 'holder' | 'others'>,
  old: string[],
): Promise<{ why: string; converged: boolean }> {
  const ways = 'Once that is mended, run this again; baton adopt --revert goes back to the stock agent';
  await undoOnFailure(
    () => awaitRole(run, holder, 'master', old),
    () => Promise.resolve(`${holder} has every write, so the others stay out. ${ways}`),
  );
  if (run.towards === 'stock') await erasePosition(await observe(run.resource), holder, run.login);
  let converged = true;
  for (const node of others) {
    run.say(`${node}: starting the backup`);
    await letIn(await observe(run.resource), [node]);
    await awaitRole(run, node, 'backup', old).catch((error: unknown) => {
      converged = false;
      warn(`${describeFailure(error).why}; see baton status`);
    });
  }
  return { why: `done, with the master on ${holder}`, converged };
}
