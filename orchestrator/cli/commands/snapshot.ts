import { type Command, InvalidArgumentError, Option } from 'commander';
import { SnapshotReason } from '../../../schemas/snapshot';
import { LATEST } from '../../snapshots/decide/names';
import { JSON_OUTPUT, parseCount, RESOURCE, timeoutOption, YES } from '../options';
import { create, diff, list, prune, remove, reporting, restore, verify } from './snapshot-actions';
import { addLocation } from './snapshot-location';
import { addMemberCommandOptions, collectNodes } from './update-options';

const AGES: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

function parseAge(text: string): number {
  const [, amount, unit = ''] = /^(\d{1,5}(?:\.\d+)?) ?([mhdw])$/.exec(text.trim().toLowerCase()) ?? [];
  const age = Number(amount) * (AGES[unit] ?? NaN);
  if (age > 0) return age;
  throw new InvalidArgumentError(
    'Give an age in minutes, hours, days or weeks, such as 90m, 12h, 30d or 8w.',
  );
}

const parseKeep = parseCount(
  1,
  999_999,
  'Give a whole number from 1 on. To remove the last snapshot, name it.',
);
const parseLimit = parseCount(0, 999_999_999, 'Give a whole number; 0 gives only the counts.');

const reasonOption = (description: string): Option =>
  new Option('--reason <reason>', description).choices(SnapshotReason.options);

export function addSnapshot(program: Command): void {
  const snapshot = program
    .command('snapshot')
    .description('take, check, compare and restore copies of all the databases');
  const which = `its name, ${LATEST}, or the path of its folder`;

  snapshot
    .command('create')
    .description('take a snapshot, from a member that is in sync')
    .argument('[name]', 'what to call it (default: after the time and the reason)')
    .addOption(reasonOption('what it is for, which prune can go by').default('manual'))
    .action(reporting(create));

  snapshot
    .command('list')
    .description('show the snapshots, and the files that members have kept')
    .action(reporting(list));

  snapshot
    .command('verify')
    .description('read every copy of a snapshot, and check it')
    .argument('<snapshot>', which)
    .option('--deep', 'also have ovsdb-tool load it, which takes as much memory as a server')
    .action(reporting(verify));

  snapshot
    .command('diff')
    .description('show the rows that differ between two snapshots, or one and the live data')
    .argument('<a>', which)
    .argument('[b]', 'another (default: the live data)')
    .option(
      '--limit <count>',
      'list this many rows of each table and kind; all are counted',
      parseLimit,
      1000,
    )
    .action(reporting(diff));

  addMemberCommandOptions(snapshot.command('restore'))
    .description('replace all data with a snapshot; under Pacemaker, this node becomes the master')
    .argument('<snapshot>', which)
    .option('--dry-run', 'verify it, say what would be done, and change nothing')
    .option('--down <nodes>', 'on RAFT: members that do not answer and that you know to be off', collectNodes)
    .addOption(timeoutOption('how long the stop, the promotion or the resync may take', '10m'))
    .option(...YES)
    .action(reporting(restore));

  snapshot
    .command('prune')
    .description('remove old snapshots, or the ones named')
    .argument('[names...]', 'remove just these')
    .option('--keep <count>', 'keep this many of the newest in each location (default: 1)', parseKeep)
    .option('--older-than <age>', 'remove only those older than this, such as 12h or 30d', parseAge)
    .addOption(reasonOption('count and remove only those taken for this'))
    .option('--dry-run', 'say what would go, and remove nothing')
    .option(...YES)
    .action(reporting(prune));

  snapshot
    .command('delete')
    .description('remove snapshots, or dismiss files that a member has kept')
    .argument('<names...>', 'as list shows them')
    .option('--dry-run', 'say what would go, and remove nothing')
    .option(...YES)
    .action(reporting(remove));

  for (const command of snapshot.commands) {
    const location =
      command.name() === 'create'
        ? 'where to keep it (default: the default one)'
        : 'look only there (default: everywhere)';
    command
      .option('--location <name>', location)
      .option(...RESOURCE)
      .option(...JSON_OUTPUT);
  }
  addLocation(snapshot);
}
