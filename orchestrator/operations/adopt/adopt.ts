import { requirePrimitive } from '../../../agents/lib/cib/resources';
import { messageOf } from '../../../agents/lib/system/errors';
import type { AdoptResult } from '../../../schemas/adoption';
import { AGENT } from '../../../schemas/names';
import { findMaster } from '../../../schemas/observed';
import { recordOutcome } from '../../backends/pacemaker/history/record';
import { requireLiveCluster } from '../../backends/pacemaker/live';
import { type Observation, observe } from '../../backends/pacemaker/observe';
import { isSet } from '../../backends/pacemaker/resource';
import { UsageError } from '../../core/exit';
import { confirm } from '../../core/terminal/confirm';
import { chooseSay, warn } from '../../core/terminal/print';
import { catchSignals } from '../../core/terminal/signals';
import { isLive } from '../../nodes/tools';
import { createSnapshot, describeCreated } from '../../snapshots/create';
import { planBundle } from './bundle/plan';
import { planClone } from './clone/plan';
import { listLeftOut } from './decide/bundle';
import { judgeOutcome } from './decide/waits';
import type { AdoptOptions } from './options';
import { type Goal, nameAgent, readAdoption, type Run, waitFor } from './run';

const STOCK_PROVIDER = 'ovn';

function readGoal({ cib, resource }: Observation, options: AdoptOptions): Goal {
  const record = readAdoption(cib, resource.id);
  const unfinished = record?.stage === 'finished' ? undefined : record;
  const given = { ...unfinished?.parameters, ...options.param };
  const { provider = '' } = requirePrimitive(cib, resource.id);
  return {
    resource: resource.id,
    towards: options.revert ? 'stock' : 'baton',
    provider: resource.agent === 'stock' ? provider : (record?.provider ?? STOCK_PROVIDER),
    given,
    parameters: { ...resource.parameters, ...given },
    undo: record?.undo,
    unfinished,
    login: options,
  };
}

/** Gives the snapshot's name. */
async function takeSnapshot(seen: Observation, { login, signal, say }: Run): Promise<string> {
  const { sshUser, sudo } = login;
  const created = await createSnapshot(seen, { reason: 'adopt', sshUser, sudo, signal });
  for (const { why } of created.warnings) warn(why);
  say(`First, ${describeCreated(created)}.`);
  return created.name;
}

async function awaitMembers(run: Run): Promise<boolean> {
  run.say('Waiting for the members.');
  try {
    await waitFor(run, ({ cluster }) => judgeOutcome(cluster));
    return true;
  } catch (error) {
    warn(`the agent is changed, but not all is well (${messageOf(error)}); see baton status`);
    return false;
  }
}

/** Gives a clone or a bundle Baton's agent, or with `revert` the stock one. Run again, it finishes what was cut short. */
export async function adopt(options: AdoptOptions): Promise<AdoptResult> {
  const seen = await observe(options.resource);
  const { resource, cluster } = seen;
  const { id, parent } = resource;
  if (isSet(resource)) throw new UsageError(`${id} is no ${AGENT.type} resource`);
  if (!options.dryRun) requireLiveCluster('adoption');
  const goal = readGoal(seen, options);
  const agent = nameAgent(goal);
  const say = chooseSay(options.json);
  const isBundle = parent.kind === 'bundle';
  const isCutShort = isBundle ? listLeftOut(cluster).length > 0 : goal.unfinished !== undefined;
  const result: AdoptResult = {
    resource: id,
    agent: goal.towards,
    changed: isCutShort || resource.agent !== goal.towards,
    converged: judgeOutcome(cluster).kind === 'done',
    master: findMaster(cluster)?.node ?? null,
    snapshot: null,
    steps: [],
  };
  if (!result.changed) {
    say(`${id} already runs ${agent}. Nothing was changed.`);
    return result;
  }

  const plan = await (isBundle ? planBundle : planClone)(seen, goal);
  const wantsSnapshot = options.snapshot && plan.canSnapshot;
  const steps = [...(wantsSnapshot ? ['take a snapshot'] : []), ...plan.steps];
  if (goal.unfinished) say('An earlier run has not finished, and this one takes over.');
  const unchecked = `The ${isBundle ? 'hosts' : 'nodes'} were not checked, since CIB_file is set.`;
  say(
    isLive() ? 'Every check has passed.' : unchecked,
    `To give ${isBundle ? `${id} in ${parent.id}` : id} the agent ${agent}:`,
    ...steps.map((step) => `  ${step}`),
  );
  if (options.dryRun) return { ...result, steps };
  await confirm('Go ahead?', options);

  const run = { ...goal, timeout: options.timeout, signal: catchSignals(), say };
  const snapshot = wantsSnapshot ? await takeSnapshot(seen, run) : null;
  const what = `baton adopt${options.revert ? ' --revert' : ''}`;
  const outcome = await recordOutcome({ resource: id, what, why: `to run ${agent}` }, () =>
    plan.carryOut(run),
  );
  const converged = outcome.converged ?? (await awaitMembers(run));
  const master = findMaster((await observe(id)).cluster)?.node ?? null;
  if (converged) say(`${id} runs ${agent}, with the master on ${master ?? ''}.`);
  return { ...result, converged, master, snapshot, steps };
}
