import { type Command, InvalidArgumentError, Option } from 'commander';
import { countPhases, type LocationList, type LocationStatus } from '../../../schemas/location';
import { isRaft } from '../../../schemas/observed';
import type { View } from '../../core/backend';
import { Exit } from '../../core/exit';
import { printResult } from '../../core/terminal/print';
import type { Login } from '../../nodes/ssh';
import { add, remove, set } from '../../snapshots/locations/change';
import { formatLocationList } from '../../snapshots/locations/format';
import { openAllLocations, openLocation } from '../../snapshots/locations/open';
import { readLocationStatuses, validate } from '../../snapshots/locations/validate';
import { observeStored } from '../../snapshots/observe';
import { JSON_OUTPUT, parseCount, readDuration, RESOURCE, YES } from '../options';

const MOST_COPIES = 32;

interface Options extends Login {
  resource?: string;
  json?: boolean;
}

function parseFrequency(text: string): number | 'default' {
  const word = text.trim().toLowerCase();
  if (word === 'default' || word === '') return 'default';
  const frequency = /^(never|0+ ?(s|sec|m|min|h)?)$/.test(word) ? 0 : readDuration(word);
  if (frequency !== undefined) return frequency;
  throw new InvalidArgumentError('Give a time from 1s to 24h, such as 90s or 10m; 0 for never; or default.');
}

const parseCopies = parseCount(1, MOST_COPIES, `Give a number from 1 to ${MOST_COPIES}.`);

function show({ cluster }: View, locations: LocationStatus[], { json }: Options): void {
  const list: LocationList = { resource: cluster.resource, counts: countPhases(locations), locations };
  printResult(json, list, () => formatLocationList(list));
}

/** Nothing keeps a RAFT cluster's validations, so they are made now. */
async function list(options: Options): Promise<void> {
  const seen = await observeStored(options);
  const locations = isRaft(seen.cluster)
    ? Promise.all((await openAllLocations(seen, options)).map((store) => validate(seen, store)))
    : readLocationStatuses(seen);
  show(seen, await locations, options);
}

async function validateNow(location: string | undefined, options: Options): Promise<void> {
  const observation = await observeStored(options);
  const stores =
    location === undefined
      ? await openAllLocations(observation, options)
      : [await openLocation(observation, { ...options, location })];
  const locations = await Promise.all(stores.map((store) => validate(observation, store)));
  show(observation, locations, options);
  const isWell = locations
    .flatMap((each) => [each, ...each.nodes])
    .every(({ phase }) => phase === 'Available');
  process.exitCode = isWell ? Exit.done : Exit.degraded;
}

/** The texts are checked later, since commander would print one that it refuses, secret and all. */
const addFields = (command: Command): Command =>
  command
    .argument('<name>', "the location's name")
    .option('--path <directory>', 'a directory, the same on every node')
    .option(
      '--copies <count>',
      'with --path: on how many members to keep each snapshot (at first 2)',
      parseCopies,
    )
    .option('--endpoint <url>', 'an S3-compatible server, such as https://s3.example.net')
    .option('--bucket <name>', 'a bucket that exists there')
    .option('--prefix <folder>', 'a folder in the bucket, for this cluster alone')
    .option('--region <region>', "the bucket's region (at first us-east-1)")
    .addOption(
      new Option(
        '--addressing <style>',
        'whether the bucket goes in the path (at first) or the host name',
      ).choices(['path', 'virtual']),
    )
    .option(
      '--credentials-file <file>',
      "on every node, in AWS's format; without it, keys come from the environment",
    )
    .option('--profile <name>', 'the section of the credentials file')
    .option('--ca-file <file>', "on every node: the authority that signed the server's certificate")
    .option(
      '--validation-frequency <duration>',
      "how often the controller validates it; 0 is never, and default is the controller's own (1m)",
      parseFrequency,
    )
    .option('--default', 'use it wherever no location is named');

export function addLocation(snapshot: Command): void {
  const location = snapshot
    .command('location')
    .description('say where snapshots are kept, and see whether that works');
  addFields(location.command('add'))
    .description('add a directory or an S3 bucket, and validate it')
    .action(add);
  addFields(location.command('set'))
    .description('change a location, and validate it; an empty value unsets an S3 option')
    .action(set);
  location.command('list').description('show each location and what its last validation found').action(list);
  location
    .command('validate')
    .description('write, read and delete a small file in each location now')
    .argument('[name]', 'only this one')
    .addHelpText('after', '\nExits 0 if all are Available, on every node, and otherwise 4.')
    .action(validateNow);
  location
    .command('remove')
    .description('forget a location, and leave its snapshots where they are')
    .argument('<name>', "the location's name")
    .option(...YES)
    .action(remove);

  for (const command of location.commands) {
    command.option(...RESOURCE);
    if (command.name() !== 'remove') command.option(...JSON_OUTPUT);
  }
}
