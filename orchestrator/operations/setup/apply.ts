import { addition } from '../../../agents/lib/cib/changes';
import type { SetupResult } from '../../../schemas/deployment';
import { AGENT } from '../../../schemas/names';
import { type Cib, patchCib, readCib, untilPatched } from '../../backends/pacemaker/cib';
import { recordOutcome } from '../../backends/pacemaker/history/record';
import { confirm } from '../../core/terminal/confirm';
import { print, printAside, warn } from '../../core/terminal/print';
import { readFencing } from '../../inspect/doctor/read-fencing';
import { CONTROLLER_AGENT } from './controller';
import { findMissingParts } from './missing-parts';
import { refuseRivalNorthd } from './own-northd';
import type { Plan } from './plan';
import { requireAgent } from './require-agent';

function warnOfCluster(cib: Cib, { databases }: Plan): void {
  const { disabledBy, watchdog, devices } = readFencing(cib);
  if (databases && (disabledBy.length > 0 || (!watchdog && devices.every(({ uninvited }) => uninvited))))
    warn('fencing is off or has no device that may run. Without it, a split cluster can have two masters.');
}

export interface ApplyOptions {
  yes?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

export async function applyPlan(plan: Plan, options: ApplyOptions): Promise<SetupResult> {
  const say = options.json ? printAside : print;
  if (plan.databases) await requireAgent(AGENT.type);
  if (plan.controller) await requireAgent(CONTROLLER_AGENT.type);
  const first = await readCib();
  const missing = findMissingParts(first, plan);
  const added = missing.flatMap(({ ids }) => ids);
  const result = { resource: plan.resource, changed: missing.length > 0, added };
  warnOfCluster(first, plan);
  if (missing.length === 0) {
    say(`${plan.resource} is already set up with these settings. Nothing was changed.`);
    return result;
  }
  if (plan.databases?.northdImplied && missing.some(({ kind }) => kind === 'clone'))
    await refuseRivalNorthd();
  say('To be added to the cluster, in one change:', ...missing.map(({ summary }) => `  ${summary}`));
  if (missing.some(({ kind }) => kind === 'invitation'))
    say('This cluster is opt-in. To use fewer nodes, add --print and leave the others out of its commands.');
  if (options.dryRun) return result;
  await confirm('Add them?', options);

  await recordOutcome(
    {
      resource: plan.resource,
      what: 'baton setup',
      why: `to create the ${plan.databases ? 'resource' : 'controller'}`,
    },
    async () => {
      await untilPatched(async () => {
        const cib = await readCib();
        const parts = findMissingParts(cib, plan);
        return (
          parts.length === 0 ||
          patchCib(
            cib,
            parts.map(({ section, definition }) => addition(cib, section, definition)),
          )
        );
      });
      return `added ${added.join(', ')}`;
    },
  );
  say(
    plan.databases
      ? 'Added. baton status shows when the cluster has converged.'
      : 'Added. pcs status shows where it runs.',
  );
  return result;
}
