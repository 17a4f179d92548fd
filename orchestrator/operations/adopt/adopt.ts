import { requirePrimitive } from '../../../agents/lib/cib/resources';
import { messageOf } from '../../../agents/lib/system/errors';
import type { AdoptResult } from '../../../schemas/adoption';
import { AGENT } from '../../../schemas/names';
import { findMaster } from '../../../schemas/observed';
import { recordOutcome } from '../../backends/pacemaker/history/record';
import { requireLiveCluster, watch } from '../../backends/pacemaker/live';
import { type Observation, observe } from '../../backends/pacemaker/observe';
import { isSet } from '../../backends/pacemaker/resource';
import { CommandError, Exit, Refusal } from '../../core/exit';
import { confirm } from '../../core/terminal/confirm';
import { print, printAside, warn } from '../../core/terminal/print';
import { catchSignals } from '../../core/terminal/signals';
import { type AgentChange, changeAgent, providerOf } from './change-agent';
import { judgeOutcome } from './decide/waits';
import type { AdoptOptions } from './options';
import { check, describeChange } from './prepare';
import { readAdoption, TakenOver } from './record';
import { keepSnapshot } from './snapshot';

const STOCK_PROVIDER = 'ovn';

const explain = (error: unknown): string => (error instanceof Refusal ? error.reason.why : messageOf(error));

/** A run that began on a settled cluster leaves one, if it can. */
async function changeOrGoBack(change: AgentChange, mayGoBack: boolean): Promise<void> {
  try {
    await changeAgent(change);
  } catch (error) {
    if (error instanceof TakenOver) throw error;
    const stuck = `${change.nodes.resource} stays in maintenance: baton adopt finishes the change, and baton adopt --revert goes back`;
    const back: AgentChange = {
      ...change,
      towards: change.towards === 'baton' ? 'stock' : 'baton',
      signal: new AbortController().signal,
    };
    let end = stuck;
    if (mayGoBack) {
      change.say(`Going back: ${explain(error)}`);
      end = await changeAgent(back).then(
        () => `The agent is ocf:${providerOf(back)}:${AGENT.type} as before`,
        (second: unknown) => `Going back failed too (${explain(second)}), so ${stuck}`,
      );
    }
    throw new Error(`${explain(error)}. ${end}`, { cause: error });
  }
}

async function awaitMembers({ nodes: { resource }, timeout, signal, say }: AgentChange): Promise<boolean> {
  say('Waiting for the members.');
  try {
    await watch({ resource, timeout, signal }, ({ cluster }) => judgeOutcome(cluster));
    return true;
  } catch (error) {
    warn(`the agent is changed, but not all is well (${messageOf(error)}); see baton status`);
    return false;
  }
}

/** Gives a promotable clone Baton's agent, or with `revert` the stock one. */
export async function adopt(seen: Observation, options: AdoptOptions): Promise<AdoptResult> {
  const { cib, resource, cluster } = seen;
  const { provider = '' } = requirePrimitive(cib, resource.id);
  if (isSet(resource)) throw new CommandError(Exit.usage, `${resource.id} is no ${AGENT.type} resource`);
  if (!options.dryRun) requireLiveCluster('adoption');
  const record = readAdoption(cib, resource.id);
  const unfinished = record?.stage === 'finished' ? undefined : record;
  const given = { ...unfinished?.parameters, ...options.param };
  const say = options.json ? printAside : print;
  const plan = {
    nodes: { resource: resource.id, parameters: { ...resource.parameters, ...given }, login: options },
    towards: options.revert ? ('stock' as const) : ('baton' as const),
    provider: resource.agent === 'stock' ? provider : (record?.provider ?? STOCK_PROVIDER),
    given,
    timeout: options.timeout,
    signal: new AbortController().signal,
    say,
  };
  const agent = `ocf:${providerOf(plan)}:${AGENT.type}`;
  const result: AdoptResult = {
    resource: resource.id,
    agent: plan.towards,
    changed: unfinished !== undefined || resource.agent !== plan.towards,
    converged: judgeOutcome(cluster).kind === 'done',
    master: findMaster(cluster)?.node ?? null,
    snapshot: null,
    steps: [],
  };
  if (!result.changed) {
    say(`${resource.id} already runs ${agent}. Nothing was changed.`);
    return result;
  }

  const master = await check(seen, plan, unfinished);
  const wantsSnapshot = options.snapshot && master !== undefined && !unfinished;
  result.steps = [
    ...(wantsSnapshot ? ['take a snapshot'] : []),
    ...describeChange(seen, plan, master, record),
  ];
  if (unfinished) say('An earlier run has not finished, and this one takes over.');
  say(
    process.env.CIB_file ? 'The nodes were not checked, since CIB_file is set.' : 'Every check has passed.',
    `To give ${resource.id} the agent ${agent}:`,
    ...result.steps.map((step) => `  ${step}`),
  );
  if (options.dryRun) return result;
  await confirm('Go ahead?', options);

  const change = { ...plan, signal: catchSignals() };
  if (wantsSnapshot) result.snapshot = await keepSnapshot(seen, { ...change, login: options });
  const deed = {
    resource: resource.id,
    what: `baton adopt${options.revert ? ' --revert' : ''}`,
    why: `to run ${agent}`,
  };
  await recordOutcome(deed, async () => {
    await changeOrGoBack(change, !unfinished);
    return master === undefined ? 'done, with no master running' : `done, and ${master} went on serving`;
  });
  result.converged = await awaitMembers(change);
  result.master = findMaster((await observe(resource.id)).cluster)?.node ?? null;
  if (result.converged) say(`${resource.id} runs ${agent}, with the master on ${result.master ?? ''}.`);
  return result;
}
