import { isDeepStrictEqual } from 'node:util';
import { storing } from '../../../agents/lib/cib/records';
import { messageOf } from '../../../agents/lib/system/errors';
import { floorKey } from '../../../schemas/names';
import { findMaster, type Observed } from '../../../schemas/observed';
import type { SalvageReport } from '../../../schemas/salvage';
import { findUser, recordOutcome } from '../../backends/pacemaker/history/record';
import { changeCib, requireLiveCluster, watch } from '../../backends/pacemaker/live';
import { observe } from '../../backends/pacemaker/observe';
import { requireReadableFloor } from '../../backends/pacemaker/records';
import { requireMember } from '../../core/backend';
import { joinWords } from '../../core/decide/shell-words';
import { describeFailure, Refusal } from '../../core/exit';
import { undoOnFailure } from '../../core/operation';
import { confirm } from '../../core/terminal/confirm';
import { printAside } from '../../core/terminal/print';
import { catchSignals } from '../../core/terminal/signals';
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
  say: (...lines: string[]) => void;
  /** Is given the whole result, of a failure too. */
  report?: (result: SalvageReport) => void;
}

/** The question may have stood for hours, and the answer holds only for the loss that was shown. */
function giveConsent(resource: string, plan: Plan, consent: Consent): Promise<void> {
  return changeCib(resource, ({ cib, cluster }) => {
    const now = planSalvage(cluster, plan.node);
    if (now.kind === 'refuse') throw new Refusal(now);
    if (!isDeepStrictEqual(now, plan))
      throw new Refusal({ code: 'changed', why: 'the copies have changed since they were shown' });
    return [
      storing(cib, resource, floorKey(resource), addConsent(requireReadableFloor(cib, resource), consent)),
    ];
  });
}

/** Says what is left. It needs no quorum: a consent that stayed could lose data long after its operator has gone. */
async function withdrawConsent(resource: string, consent: Consent): Promise<string> {
  try {
    await changeCib(
      resource,
      ({ cib, cluster: { floor } }) =>
        floor && isDeepStrictEqual(floor.salvage, consent)
          ? [storing(cib, resource, floorKey(resource), { ...floor, salvage: undefined })]
          : [],
      { evenWithoutQuorum: true },
    );
    const { cluster } = await observe(resource);
    const begun =
      findMaster(cluster)?.node === consent.node ||
      cluster.members.some(({ pending }) => pending === 'promote');
    return begun
      ? 'A promotion has already begun, and goes on: see baton status'
      : 'The consent was taken back';
  } catch (error) {
    return `The consent may still stand (${messageOf(error)}): see baton status`;
  }
}

/** Resolves once the chosen member serves. `shown` is the cluster that the operator was shown. */
async function promote(shown: Observed, plan: Plan, options: SalvageOptions): Promise<void> {
  const { node, losses } = plan;
  if (!options.acceptDataLoss) {
    const option = options.resource === undefined ? [] : ['--resource', options.resource];
    const command = joinWords(['baton', 'salvage', node, ...option, '--accept-data-loss']);
    throw new Refusal({ code: 'loss-not-accepted', why: `to accept the loss, run: ${command}` });
  }
  requireLiveCluster('a salvage');
  const empty = losses.some(({ code }) => code === 'empty');
  await confirm(`Promote ${node}${empty ? ' with EMPTY databases' : ''}, and accept that loss?`, options);

  const { resource } = shown;
  const watching = { resource, timeout: options.timeout, signal: catchSignals() };
  const why = `to promote ${node}, accepting the loss of: ${losses[0]?.why ?? 'nothing known'}`;
  await recordOutcome({ resource, what: 'baton salvage', why }, async () => {
    printAside(`Waiting for ${node}, which acts at its next monitor.`);
    const consent = { node, by: findUser(), positions: plan.positions };
    await giveConsent(resource, plan, consent);
    await undoOnFailure(
      () => watch(watching, ({ cluster }) => judgeSalvage(cluster, shown, consent)),
      () => withdrawConsent(resource, consent),
    );
    return `${node} is the master`;
  });
}

/** Shows what going on with `node`, or with the best copy, would lose, and promotes it if told to. Gives the master. */
export async function salvage(node: string | undefined, options: SalvageOptions): Promise<string> {
  const { say, report } = options;
  const { cib, cluster } = await observe(options.resource);
  if (node !== undefined) requireMember(cluster, node);
  const plan = planSalvage(cluster, node);
  const facts = survey(cluster, plan);
  if (!refuseUnlessStuck(cluster)) say(...formatSurvey(facts), '');
  try {
    if (plan.kind === 'refuse') throw new Refusal(plan);
    requireReadableFloor(cib, cluster.resource);
    await promote(cluster, plan, options);
  } catch (error) {
    report?.({ ...facts, ...describeFailure(error, 'failed') });
    throw error;
  }
  report?.({ ...facts, outcome: 'salvaged', code: 'salvaged', why: `${plan.node} is the master` });
  return plan.node;
}
