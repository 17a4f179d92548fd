import { addition } from '../../../agents/lib/cib/changes';
import type { SetupResult } from '../../../schemas/deployment';
import { patchCib, readCib, untilPatched } from '../../backends/pacemaker/cib';
import { recordOutcome } from '../../backends/pacemaker/history/record';
import { explainMigration } from '../../backends/pacemaker/migration';
import { refuseIf } from '../../core/exit';
import { confirm } from '../../core/terminal/confirm';
import { chooseSay } from '../../core/terminal/print';
import { warnOfNoFencing } from '../../inspect/doctor/warn-of-fencing';
import { findMissingInvitations } from '../../backends/pacemaker/setup/invitations';
import { findMissingParts } from '../../backends/pacemaker/setup/missing-parts';
import type { Plan } from '../../backends/pacemaker/setup/plan';
import { refuseRivalNorthd, requireAgent } from './preflight';

export interface ApplyOptions {
  yes?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

export async function applyPlan(plan: Plan, options: ApplyOptions): Promise<SetupResult> {
  const say = chooseSay(options.json);
  for (const { agent } of [plan.databases ?? [], plan.controller ?? []].flat())
    await requireAgent(agent.type);
  const first = await readCib();
  // Some of the nodes may still have the files that the others have left behind.
  const migration = explainMigration(first);
  refuseIf(migration && { code: 'migration-unfinished', why: `${migration.why}; run: ${migration.mend}` });
  const missing = findMissingParts(first, plan);
  const added = missing.flatMap(({ ids }) => ids);
  const result = { resource: plan.resource, changed: missing.length > 0, added };
  if (plan.databases) warnOfNoFencing(first);
  if (missing.length === 0) {
    say(`${plan.resource} is already set up with these settings. Nothing was changed.`);
    return result;
  }
  if (plan.databases?.northdImplied && added.includes(plan.databases.cloneId)) await refuseRivalNorthd();
  say('To be added to the cluster, in one change:', ...missing.map(({ summary }) => `  ${summary}`));
  if (findMissingInvitations(first, plan).length > 0)
    say('This cluster is opt-in. To use fewer nodes, add --print and leave the others out of its commands.');
  if (options.dryRun) return result;
  await confirm('Add them?', options);

  const why = `to create the ${plan.databases ? 'resource' : 'controller'}`;
  await recordOutcome({ resource: plan.resource, what: 'baton setup', why }, async () => {
    await untilPatched(async () => {
      const cib = await readCib();
      const changes = findMissingParts(cib, plan).map((part) => addition(cib, part.section, part.definition));
      return changes.length === 0 || patchCib(cib, changes);
    });
    return `added ${added.join(', ')}`;
  });
  say(
    plan.databases
      ? 'Added. baton status shows when the cluster has converged.'
      : 'Added. pcs status shows where it runs.',
  );
  return result;
}
