import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../../agents/lib/system/errors';
import { findMaster, type Observed } from '../../../schemas/observed';
import type { SalvageReport } from '../../../schemas/salvage';
import { type Backend, type Change, requireMember, type View } from '../../core/backend';
import type { Progress } from '../../core/decide/progress';
import { joinWords } from '../../core/decide/shell-words';
import { describeFailure, Refusal, unlessRefused } from '../../core/exit';
import { awaitProgress, undoOnFailure } from '../../core/operation';
import { confirm } from '../../core/terminal/confirm';
import { chooseSay, print, printAside, printJson } from '../../core/terminal/print';
import { catchSignals } from '../../core/terminal/signals';
import { findUser } from '../../nodes/tools';
import {
  addConsent,
  type Consent,
  judgeSalvage,
  type Plan,
  planSalvage,
  refuseUnlessStuck,
  survey,
} from './decide/plan';
import { formatSurvey } from './format';

export interface SalvageOptions {
  acceptDataLoss?: boolean;
  timeout: number;
  resource?: string;
  yes?: boolean;
  json?: boolean;
}

/** The question may have stood for hours, and the answer holds only for the loss that was shown. */
function giveConsent({ store }: Backend, resource: string, plan: Plan, consent: Consent): Promise<void> {
  return store.change(resource, (seen) => {
    if (!isDeepStrictEqual(unlessRefused(planSalvage(seen.cluster, plan.node)), plan))
      throw new Refusal({ code: 'changed', why: 'the copies have changed since they were shown' });
    return store.putFloor(seen, addConsent(store.readFloor(seen), consent));
  });
}

/** Says what is left. It needs no quorum: a consent that stayed could lose data long after its operator has gone. */
async function withdrawConsent(backend: Backend, resource: string, consent: Consent): Promise<string> {
  function withdrawing(seen: View): Change[] {
    const { floor } = seen.cluster;
    if (!floor || !isDeepStrictEqual(floor.salvage, consent)) return [];
    return backend.store.putFloor(seen, { ...floor, salvage: undefined });
  }
  try {
    await backend.store.change(resource, withdrawing, { evenWithoutQuorum: true });
    const { cluster } = await backend.observe(resource);
    const promoting = cluster.members.some(({ pending }) => pending === 'promote');
    return promoting || findMaster(cluster)?.node === consent.node
      ? 'A promotion has already begun, and goes on: see baton status'
      : 'The consent was taken back';
  } catch (error) {
    return `The consent may still stand (${messageOf(error)}): see baton status`;
  }
}

/** Resolves once the chosen member serves. `shown` is the cluster that the operator was shown. */
async function promote(
  backend: Backend,
  shown: Observed,
  plan: Plan,
  options: SalvageOptions,
): Promise<void> {
  const { node, losses } = plan;
  if (!options.acceptDataLoss) {
    const option = options.resource === undefined ? [] : ['--resource', options.resource];
    const command = joinWords(['baton', 'salvage', node, ...option, '--accept-data-loss']);
    throw new Refusal({ code: 'loss-not-accepted', why: `to accept the loss, run: ${command}` });
  }
  backend.requireLive('a salvage');
  const empty = losses.some(({ code }) => code === 'empty');
  await confirm(`Promote ${node}${empty ? ' with EMPTY databases' : ''}, and accept that loss?`, options);

  const { resource } = shown;
  const limits = { timeout: options.timeout, signal: catchSignals() };
  const why = `to promote ${node}, accepting the loss of: ${losses[0]?.why ?? 'nothing known'}`;
  await backend.store.recordOutcome({ resource, what: 'baton salvage', why }, async () => {
    printAside(`Waiting for ${node}, which acts at its next monitor.`);
    const consent = { node, by: findUser(), positions: plan.positions };
    await giveConsent(backend, resource, plan, consent);
    const look = async (): Promise<Progress> =>
      judgeSalvage((await backend.observe(resource)).cluster, shown, consent);
    await undoOnFailure(
      () => awaitProgress(limits, look),
      () => withdrawConsent(backend, resource, consent),
    );
    return `${node} is the master`;
  });
}

/** Shows what going on with `node`, or with the best copy, would lose, and promotes it if told to. */
export async function salvage(
  backend: Backend,
  node: string | undefined,
  options: SalvageOptions,
): Promise<void> {
  const { json } = options;
  const seen = await backend.observe(options.resource);
  const { cluster } = seen;
  if (node !== undefined) requireMember(cluster, node);
  const plan = planSalvage(cluster, node);
  const facts = survey(cluster, plan);
  if (!refuseUnlessStuck(cluster)) chooseSay(json)(...formatSurvey(facts), '');
  try {
    if (plan.kind === 'refuse') throw new Refusal(plan);
    backend.store.readFloor(seen);
    await promote(backend, cluster, plan, options);
  } catch (error) {
    if (json) printJson({ ...facts, ...describeFailure(error, 'failed') } satisfies SalvageReport);
    throw error;
  }
  const why = `${plan.node} is the master`;
  if (json) printJson({ ...facts, outcome: 'salvaged', code: 'salvaged', why } satisfies SalvageReport);
  else print(`${why}. The other members copy from it; baton status shows when they are in sync.`);
}
