import { type Command, InvalidArgumentError, Option } from 'commander';
import { SnapshotReason } from '../../../schemas/snapshot';
import { LATEST } from '../../snapshots/decide/names';
import { durationOption } from '../../core/terminal/duration';
import { addAccessOptions } from './access';
import { create, diff, list, prune, remove, reporting, restore, verify } from './snapshot-actions';
import { addLocation } from './snapshot-location';

const AGES: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

function parseAge(text: string): number {
  const [, amount, unit = ''] = /^(\d{1,5}(?:\.\d+)?) ?([mhdw])$/.exec(text.trim().toLowerCase()) ?? [];
  const age = Number(amount) * (AGES[unit] ?? NaN);
  if (age > 0) return age;
  throw new InvalidArgumentError(
    'Give an age in minutes, hours, days or weeks, such as 90m, 12h, 30d or 8w.',
  );
}

function parseKeep(text: string): number {
  if (/^\d{1,6}$/.test(text.trim()) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 1 on. To remove the last snapshot, name it.');
}

function parseLimit(text: string): number {
  if (/^\d{1,9}$/.test(text.trim())) return Number(text);
  throw new InvalidArgumentError('Give a whole number; 0 gives only the counts.');
}

function finish(command: Command, location: string, ...examples: string[]): Command {
  command
    .option('--location <name>', location)
    .option('--resource <id>', 'the resource, if the cluster has several')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      ['', 'Examples:', ...examples.map((line) => `  baton snapshot ${line}`)].join('\n'),
    );
  return addAccessOptions(command, `snapshot ${command.name()}`);
}

const reasonOption = (description: string): Option =>
  new Option('--reason <reason>', description).choices(SnapshotReason.options);

export function addSnapshot(program: Command): void {
  const snapshot = program
    .command('snapshot')
    .description('take, check, compare and restore copies of all the databases');
  const which = `its name, ${LATEST}, or the path of its folder`;
  const only = 'look only there (default: everywhere)';

  const creating = snapshot
    .command('create')
    .description('take a snapshot, from a backup that is in sync if there is one')
    .argument('[name]', 'what to call it (default: after the time and the reason)')
    .addOption(reasonOption('what it is for, which prune can go by').default('manual'));
  finish(creating, 'where to keep it (default: the default one)', 'create', 'create before-migration').action(
    reporting(create),
  );

  const listing = snapshot
    .command('list')
    .description('show the snapshots, and the files that members have kept');
  finish(listing, only, 'list', 'list --location local --json').action(reporting(list));

  const verifying = snapshot
    .command('verify')
    .description('read every copy of a snapshot, and check it')
    .argument('<snapshot>', which)
    .option('--deep', 'also have ovsdb-tool load it, which takes as much memory as a server');
  finish(verifying, only, 'verify latest', 'verify --deep /mnt/rescued/before-migration').action(
    reporting(verify),
  );

  const diffing = snapshot
    .command('diff')
    .description('show the rows that differ between two snapshots, or one and the live data')
    .argument('<a>', which)
    .argument('[b]', 'another (default: the live data)')
    .option(
      '--limit <count>',
      'list this many rows of each table and kind; all are counted',
      parseLimit,
      1000,
    );
  finish(diffing, only, 'diff latest', 'diff before-migration after-migration --json').action(
    reporting(diff),
  );

  const restoring = snapshot
    .command('restore')
    .description('replace all data with a snapshot; this node becomes the master')
    .argument('<snapshot>', which)
    .option('--dry-run', 'verify it, say what would be done, and change nothing')
    .addOption(
      durationOption(
        '--timeout <duration>',
        'how long the stop, the promotion or the resync may take',
        '10m',
      ),
    )
    .option('--yes', 'do not ask');
  finish(restoring, only, 'restore latest --dry-run', 'restore before-migration').action(reporting(restore));

  const pruning = snapshot
    .command('prune')
    .description('remove old snapshots, or the ones named')
    .argument('[names...]', 'remove just these')
    .option('--keep <count>', 'keep this many of the newest in each location (default: 1)', parseKeep)
    .option('--older-than <age>', 'remove only those older than this, such as 12h or 30d', parseAge)
    .addOption(reasonOption('count and remove only those taken for this'))
    .option('--dry-run', 'say what would go, and remove nothing')
    .option('--yes', 'do not ask');
  finish(pruning, only, 'prune --keep 10', 'prune --older-than 30d --reason update --yes').action(
    reporting(prune),
  );

  const deleting = snapshot
    .command('delete')
    .description('remove snapshots, or dismiss files that a member has kept')
    .argument('<names...>', 'as list shows them')
    .option('--dry-run', 'say what would go, and remove nothing')
    .option('--yes', 'do not ask');
  finish(deleting, only, 'delete 20260301T020000.000Z-set-aside-n1').action(reporting(remove));

  addLocation(snapshot);
}
