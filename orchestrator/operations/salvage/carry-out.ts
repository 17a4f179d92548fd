import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../../agents/lib/system/errors';
import { floorKey } from '../../../schemas/names';
import { findMaster, type Observed } from '../../../schemas/observed';
import { patchCib, untilPatched } from '../../backends/pacemaker/cib';
import { requireQuorum, watch } from '../../backends/pacemaker/live';
import { observe } from '../../backends/pacemaker/observe';
import { requireReadableFloor, storing } from '../../backends/pacemaker/records';
import { Refusal } from '../../core/exit';
import { addConsent, type Consent, type Plan, planSalvage } from './decide/plan';
import { judgeSalvage } from './decide/progress';

export interface Salvage {
  /** The cluster, and the plan, that the operator was shown. */
  shown: Observed;
  plan: Plan;
  by: string;
  timeout: number;
  signal: AbortSignal;
}

/** The question may have stood for hours, and the answer holds only for the loss that was shown. */
async function giveConsent({ shown: { resource }, plan }: Salvage, consent: Consent): Promise<void> {
  await untilPatched(async () => {
    const { cib, cluster } = await observe(resource);
    const now = planSalvage(cluster, plan.node);
    if (now.kind === 'refuse') throw new Refusal(now);
    if (!isDeepStrictEqual(now, plan))
      throw new Refusal({ code: 'changed', why: 'the copies have changed since they were shown' });
    await requireQuorum();
    const floor = addConsent(requireReadableFloor(cib, resource), consent);
    return patchCib(cib, [storing(cib, resource, floorKey(resource), floor)]);
  });
}

/** Says what is left. It needs no quorum: a consent that stayed could lose data long after its operator has gone. */
async function withdrawConsent(resource: string, consent: Consent): Promise<string> {
  try {
    await untilPatched(async () => {
      const {
        cib,
        cluster: { floor },
      } = await observe(resource);
      if (!floor || !isDeepStrictEqual(floor.salvage, consent)) return true;
      return patchCib(cib, [storing(cib, resource, floorKey(resource), { ...floor, salvage: undefined })]);
    });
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

/** Resolves once the chosen member serves. */
export async function carryOut(salvage: Salvage): Promise<void> {
  const { shown, plan, by, timeout, signal } = salvage;
  const consent = { node: plan.node, by, positions: plan.positions };
  await giveConsent(salvage, consent);
  try {
    await watch({ resource: shown.resource, timeout, signal }, ({ cluster }) =>
      judgeSalvage(cluster, shown, consent),
    );
  } catch (error) {
    throw new Error(`${messageOf(error)}. ${await withdrawConsent(shown.resource, consent)}`, {
      cause: error,
    });
  }
}
