import { access, constants } from 'node:fs/promises';
import { join } from 'node:path';
import { readPairs } from '../../agents/pacemaker/xml';
import { readBoolean } from '../../schemas/parameter';
import { addToCib, type Cib, readCib, untilPatched } from '../cluster/cib';
import { AGENT, listPrimitives } from '../cluster/resource';
import { CommandError, Exit } from '../exit';
import { recordOutcome } from '../history/record';
import { confirm } from '../terminal/confirm';
import { print, warn } from '../terminal/print';
import { findMissingParts } from './missing-parts';
import type { Settings } from './settings';

async function requireAgent(): Promise<void> {
  const file = join(process.env.OCF_ROOT ?? '/usr/lib/ocf', 'resource.d', AGENT.provider, AGENT.type);
  await access(file, constants.X_OK).catch(() => {
    throw new CommandError(
      Exit.refused,
      `nothing was changed: ${file} is missing; run baton install-agents on every node`,
    );
  });
}

function hasFencing(cib: Cib): boolean {
  const properties = readPairs(cib.root, 'configuration', 'crm_config', 'cluster_property_set');
  const enabled = properties.get('fencing-enabled') ?? properties.get('stonith-enabled') ?? 'true';
  const hasDevice =
    listPrimitives(cib).some(({ attributes }) => attributes.class === 'stonith') ||
    readBoolean(properties.get('have-watchdog') ?? '') === true;
  return readBoolean(enabled) !== false && hasDevice;
}

export async function applySettings(settings: Settings, options: { yes?: boolean }): Promise<void> {
  await requireAgent();
  const first = await readCib();
  const missing = findMissingParts(first, settings);
  if (!hasFencing(first))
    warn('fencing is off or has no device. Without it, a split cluster can have two masters.');
  if (missing.length === 0) {
    print(`${settings.id} is already set up with these settings. Nothing was changed.`);
    return;
  }
  print('To be added to the cluster, in one change:', ...missing.map(({ summary }) => `  ${summary}`));
  await confirm('Add them?', options);

  await recordOutcome(
    { resource: settings.id, what: 'baton setup', why: 'to create the resource' },
    async () => {
      await untilPatched(async () => {
        const cib = await readCib();
        const parts = findMissingParts(cib, settings);
        return parts.length === 0 || addToCib(cib, parts);
      });
      return `added ${missing.flatMap(({ ids }) => ids).join(', ')}`;
    },
  );
  print('Added. baton status shows when the cluster has converged.');
}
