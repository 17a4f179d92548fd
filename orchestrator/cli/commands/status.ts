import type { Command } from 'commander';
import type { Status } from '../../../schemas/status';
import { explainUnfinishedAdoption } from '../../operations/adopt/record';
import { observe } from '../../backends/pacemaker/observe';
import { listResources } from '../../backends/pacemaker/resource';
import { nameResource } from '../../core/decide/name-resource';
import { CommandError, Exit } from '../../core/exit';
import { mergeHistories } from '../../backends/pacemaker/history/read';
import { readLocations } from '../../snapshots/locations/registry';
import { readStandings } from '../../snapshots/locations/validate';
import { diagnose } from '../../inspect/status/decide/diagnose';
import { findRecordNotes } from '../../inspect/status/decide/record-findings';
import { exitCodeOf } from '../../inspect/status/exit-code';
import { formatStatus } from '../../inspect/status/format';
import { confirmHealth } from '../../inspect/status/probe-vip';
import { colourStatus } from '../terminal/colour';
import { durationOption } from '../../core/terminal/duration';
import { printDecorated, printJson } from '../../core/terminal/print';
import { watch } from '../terminal/watch';

interface StatusOptions {
  watch?: boolean;
  interval: number;
  resource?: string;
  json?: boolean;
}

async function readStatus(name: string | undefined): Promise<Status> {
  const observation = await observe(name);
  const { cib, cluster, resource } = observation;
  const locations = readLocations(cib, resource.id) ? await readStandings(observation) : null;
  const adoption = explainUnfinishedAdoption(cib, resource.id);
  const recordNotes = findRecordNotes(mergeHistories(cib, resource.id).events, cluster.now, Date.parse);
  const status = await confirmHealth(
    observation,
    diagnose(cluster, resource.failureTimeout, { locations, adoption, recordNotes }),
  );
  return listResources(cib).length > 1 ? nameResource(status) : status;
}

async function showStatus(options: StatusOptions, command: Command): Promise<void> {
  const { resource, interval, json = false } = options;
  const read = (): Promise<Status> => readStatus(resource);
  if (options.watch) return watch({ read, format: formatStatus, decorate: colourStatus, interval, json });
  if (command.getOptionValueSource('interval') === 'cli') {
    throw new CommandError(Exit.usage, '--interval needs --watch');
  }
  const status = await read();
  if (json) printJson(status);
  else printDecorated(formatStatus(status), colourStatus);
  process.exitCode = exitCodeOf(status);
}

export function addStatus(program: Command): void {
  program
    .command('status')
    .description('show each member, what is wrong, and the command that mends it')
    .option('--watch', 'go on until Ctrl-C: redraw on a terminal, and otherwise print each change')
    .addOption(durationOption('--interval <duration>', 'how long --watch waits between looks', '2s'))
    .option('--resource <id>', 'the resource, if the cluster has several')
    .option('--json', 'print JSON; with --watch, one object a line')
    .addHelpText(
      'after',
      '\nExits 0 if healthy, 4 if degraded, and 1 if there is no master. --watch exits 0.',
    )
    .action(showStatus);
}
