import type { Command } from 'commander';
import { compareSchemas } from '../../../schemas/compare-schemas';
import type { SchemaDiff } from '../../../schemas/schema-diff';
import { readCib } from '../../backends/pacemaker/cib';
import { specifyResource } from '../../backends/pacemaker/databases';
import { findResource } from '../../backends/pacemaker/resource';
import { findGateway, isRemote } from '../../nodes/tools';
import { CommandError, Exit } from '../../core/exit';
import { readPairs } from '../../core/schemas/files';
import { formatDiff } from '../../inspect/schema/format';
import { diffOnGateway, readLivePairs } from '../../inspect/schema/live';
import { print, printJson } from '../../core/terminal/print';
import { addRehearse } from './rehearse';
import { addSchemaUpgrade } from './update';

interface DiffOptions {
  resource?: string;
  json?: boolean;
}

function show(diff: SchemaDiff, { json }: DiffOptions, ...heading: string[]): void {
  if (json) printJson(diff);
  else print(...heading, ...formatDiff(diff));
}

async function diffLive(options: DiffOptions): Promise<void> {
  if (isRemote()) {
    const { id } = findResource(await readCib(), options.resource);
    const found = await diffOnGateway(id);
    show(found, options, `OLD is live on the master. NEW is installed on ${findGateway() ?? ''}.`, '');
    return;
  }
  const { master, pairs } = await readLivePairs(options.resource);
  show(
    compareSchemas(pairs),
    options,
    `OLD is live on the master, ${master}. NEW is installed on this node.`,
    '',
  );
}

async function diff(
  older: string | undefined,
  newer: string | undefined,
  options: DiffOptions,
  command: Command,
): Promise<void> {
  if (older === undefined) return diffLive(options);
  if (newer === undefined) throw new CommandError(Exit.usage, 'give both OLD and NEW, or neither');
  // Comparing files needs no cluster, whatever baton.yaml names.
  const isAsked = command.getOptionValueSource('resource') === 'cli';
  const places = isAsked
    ? specifyResource(findResource(await readCib(), options.resource)).databases
    : undefined;
  show(compareSchemas(await readPairs(older, newer, places)), options);
}

export function addSchema(program: Command): void {
  const schema = program.command('schema').description('work with OVSDB schemas');
  schema
    .command('diff')
    .description('show what changed, and whether each side can replicate from the other')
    .argument(
      '[old]',
      "a schema file, or a folder, .deb or .rpm with them (default: the master's live schemas)",
    )
    .argument('[new]', "likewise (default: this node's installed schemas)")
    .option(
      '--resource <id>',
      'the resource, if the cluster has several; of folders or packages, compare its schemas',
    )
    .option('--json', 'print JSON')
    .addHelpText('after', '\nExits 0 whenever the comparison was made, whatever it found.')
    .action(diff);
  addRehearse(schema);
  addSchemaUpgrade(schema);
}
