import { requirePrimitive } from '../../../../agents/lib/cib/resources';
import { messageOf } from '../../../../agents/lib/system/errors';
import type { AdoptResult } from '../../../../schemas/adoption';
import { AGENT } from '../../../../schemas/names';
import { findMaster } from '../../../../schemas/observed';
import { recordOutcome } from '../../../backends/pacemaker/history/record';
import { requireLiveCluster } from '../../../backends/pacemaker/live';
import { type Observation, observe } from '../../../backends/pacemaker/observe';
import { CommandError, Exit, Refusal } from '../../../core/exit';
import { confirm } from '../../../core/terminal/confirm';
import { print, printAside, warn } from '../../../core/terminal/print';
import { catchSignals } from '../../../core/terminal/signals';
import { findUnfinished } from '../../../core/update/decide/record';
import { judgeOutcome } from '../decide/waits';
import type { AdoptOptions } from '../options';
import { readAdoption } from '../record';
import { keepSnapshot } from '../snapshot';
import { findHolder, listKeptOut } from './decide/course';
import { awaitRole, keepOut, letIn, type Wait } from './members';
import { type Plan, planAdoption, planReversion } from './plan';
import { eraseMarks, switchToBaton, switchToStock } from './switch-agent';

const STOCK_PROVIDER = 'ovn';

interface Run extends Wait {
  say: (...lines: string[]) => void;
  oldFailures: string[];
}

const explain = (error: unknown): string => (error instanceof Refusal ? error.reason.why : messageOf(error));

/** Up to the switch, the master is not touched, and a failure leaves the bundle as it was. */
async function changeAgent(run: Run, plan: Plan, from: AdoptResult['agent']): Promise<void> {
  const { resource, say, signal } = run;
  try {
    for (const node of plan.restart) {
      say(`${node}: restarting the backup from the new image`);
      await keepOut(run, [node]);
      await letIn(resource, [node]);
      await awaitRole(run, node, 'backup', run.oldFailures);
    }
    say(`Stopping the backups; ${plan.holder} goes on serving`);
    await keepOut(run, plan.others);
    if (signal.aborted) throw new Error('interrupted');
    await (from === 'stock' ? switchToBaton : switchToStock)(plan);
  } catch (error) {
    // The change may have reached the CIB all the same.
    const { cluster } = await observe(resource);
    if (cluster.agent !== from) return;
    const isSafe = findMaster(cluster) !== undefined;
    if (isSafe) await letIn(resource, plan.others);
    const rest = isSafe ? '' : ', and there is no master: run this again once there is';
    throw new Error(`${explain(error)}. The agent is as before${rest}`, { cause: error });
  }
}

/** The backups come back only under a master: the stock agent could promote one of them otherwise. */
async function awaitMaster(run: Run, holder: string): Promise<void> {
  try {
    await awaitRole(run, holder, 'master', run.oldFailures);
  } catch (error) {
    const ways = 'Once that is mended, run this again; baton adopt --revert goes back to the stock agent';
    throw new Error(`${explain(error)}. ${holder} has every write, so the others stay out. ${ways}`, {
      cause: error,
    });
  }
}

/** Says whether all have arrived. */
async function bringBack(run: Run, others: string[]): Promise<boolean> {
  let converged = true;
  for (const node of others) {
    run.say(`${node}: starting the backup`);
    await letIn(run.resource, [node]);
    await awaitRole(run, node, 'backup', run.oldFailures).catch((error: unknown) => {
      converged = false;
      warn(`${explain(error)}; see baton status`);
    });
  }
  return converged;
}

/** Gives a Podman bundle Baton's agent, or with `revert` the stock one. Run again, it finishes what was cut short. */
export async function adoptBundle(seen: Observation, options: AdoptOptions): Promise<AdoptResult> {
  const { cib, resource, cluster } = seen;
  const { type, provider: present = '' } = requirePrimitive(cib, resource.id);
  if (type !== AGENT.type) throw new CommandError(Exit.usage, `${resource.id} is no ${AGENT.type} resource`);
  if (!options.dryRun) requireLiveCluster('adoption');
  const say = options.json ? printAside : print;
  const towards = options.revert ? 'stock' : 'baton';
  const provider =
    resource.agent === 'stock' ? present : (readAdoption(cib, resource.id)?.provider ?? STOCK_PROVIDER);
  const agent = `ocf:${options.revert ? provider : AGENT.provider}:${AGENT.type}`;
  const inUpdate = findUnfinished(cluster) !== undefined || cluster.updateUnreadable === true;
  const leftOut = inUpdate ? [] : listKeptOut(cluster);
  const switches = resource.agent !== towards;
  const result: AdoptResult = {
    resource: resource.id,
    agent: towards,
    changed: switches || leftOut.length > 0,
    converged: judgeOutcome(cluster).kind === 'done',
    master: findMaster(cluster)?.node ?? null,
    snapshot: null,
    steps: [],
  };
  if (!result.changed) {
    say(`${resource.id} already runs ${agent}. Nothing was changed.`);
    return result;
  }
  if (inUpdate) throw new Refusal({ code: 'in-update', why: 'an update is under way; see baton status' });

  const plan = switches
    ? await (options.revert ? planReversion : planAdoption)(seen, options, provider)
    : undefined;
  const holder = plan?.holder ?? findHolder(cluster);
  if (holder === undefined)
    throw new Refusal({ code: 'no-master', why: 'there is no master; baton status says why' });
  const wantsSnapshot = options.snapshot && switches && result.master !== null;
  result.steps = [
    ...(wantsSnapshot ? ['take a snapshot'] : []),
    ...(plan?.steps ??
      leftOut.map((node) => `start the container on ${node}, which an earlier run left out`)),
  ];
  say(
    process.env.CIB_file ? 'The hosts were not checked, since CIB_file is set.' : 'Every check has passed.',
    `To give ${resource.id} in ${resource.parent.id} the agent ${agent}:`,
    ...result.steps.map((step) => `  ${step}`),
  );
  if (options.dryRun) return result;
  await confirm('Go ahead?', options);

  const oldFailures = cluster.failures.map(({ key }) => key);
  const run: Run = {
    resource: resource.id,
    timeout: options.timeout,
    signal: catchSignals(),
    say,
    oldFailures,
  };
  if (wantsSnapshot) result.snapshot = await keepSnapshot(seen, { ...run, login: options });
  const deed = {
    resource: resource.id,
    what: `baton adopt${options.revert ? ' --revert' : ''}`,
    why: `to run ${agent}`,
  };
  await recordOutcome(deed, async () => {
    if (plan) {
      await changeAgent(run, plan, resource.agent);
      say(`${holder}: restarting the master with ${agent}`);
    }
    await awaitMaster(run, holder);
    if (options.revert) await eraseMarks(resource.id, holder, options);
    result.converged = await bringBack(run, plan?.others ?? leftOut);
    return `done, with the master on ${holder}`;
  });
  result.master = findMaster((await observe(resource.id)).cluster)?.node ?? null;
  if (result.converged) say(`${resource.id} runs ${agent}, with the master on ${result.master ?? ''}.`);
  return result;
}
