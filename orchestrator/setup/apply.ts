import { access, constants } from 'node:fs/promises';
import { join } from 'node:path';
import { readPairs } from '../../agents/pacemaker/xml';
import type { SetupResult } from '../../schemas/deployment';
import { readBoolean } from '../../schemas/parameter';
import { addToCib, type Cib, readCib, untilPatched } from '../cluster/cib';
import { AGENT, listPrimitives } from '../cluster/resource';
import { CommandError, Exit } from '../exit';
import { recordOutcome } from '../history/record';
import { confirm } from '../terminal/confirm';
import { print, printAside, warn } from '../terminal/print';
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

export interface ApplyOptions {
  yes?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

export async function applySettings(settings: Settings, options: ApplyOptions): Promise<SetupResult> {
  const say = options.json ? printAside : print;
  await requireAgent();
  const first = await readCib();
  const missing = findMissingParts(first, settings);
  const added = missing.flatMap(({ ids }) => ids);
  const result = { resource: settings.id, changed: missing.length > 0, added };
  if (!hasFencing(first))
    warn('fencing is off or has no device. Without it, a split cluster can have two masters.');
  if (missing.length === 0) {
    say(`${settings.id} is already set up with these settings. Nothing was changed.`);
    return result;
  }
  say('To be added to the cluster, in one change:', ...missing.map(({ summary }) => `  ${summary}`));
  if (options.dryRun) return result;
  await confirm('Add them?', options);

  await recordOutcome(
    { resource: settings.id, what: 'baton setup', why: 'to create the resource' },
    async () => {
      await untilPatched(async () => {
        const cib = await readCib();
        const parts = findMissingParts(cib, settings);
        return parts.length === 0 || addToCib(cib, parts);
      });
      return `added ${added.join(', ')}`;
    },
  );
  say('Added. baton status shows when the cluster has converged.');
  return result;
}
