import { setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import { compareSchemas } from '../../../schemas/compare-schemas';
import type { SchemaDiff } from '../../../schemas/schema-diff';
import { chooseBackend } from '../../backends/choose';
import { readCib } from '../../backends/pacemaker/cib';
import { specifyResource } from '../../backends/pacemaker/databases';
import { findResource } from '../../backends/pacemaker/resource';
import { Exit, UsageError } from '../../core/exit';
import { readPairs, readSchemaStream } from '../../core/schemas/files';
import { print, printLines, printResult } from '../../core/terminal/print';
import { catchSignals } from '../../core/terminal/signals';
import { formatDiff, formatDiffJson } from '../../inspect/schema/format';
import { diffLive } from '../../inspect/schema/live';
import { isRemote } from '../../nodes/tools';
import { formatRehearsal } from '../../snapshots/rehearsal/format';
import { rehearse } from '../../snapshots/rehearsal/rehearse';
import type { Target } from '../../snapshots/rehearsal/targets';
import { JSON_OUTPUT, RESOURCE } from '../options';
import { addSchemaUpgrade } from './update';

interface Options {
  resource?: string;
  json?: boolean;
  node?: string;
}

const printDiff = (found: SchemaDiff, json: boolean | undefined): Promise<void> =>
  printLines(json ? formatDiffJson(found) : formatDiff(found));

async function diff(
  older: string | undefined,
  newer: string | undefined,
  options: Options,
  command: Command,
): Promise<void> {
  if (older === undefined) {
    const { diff: live, heading } = await diffLive(options);
    if (!options.json) print(heading, '');
    return printDiff(live, options.json);
  }
  if (newer === undefined) throw new UsageError('give both OLD and NEW, or neither');
  // Comparing files needs no cluster, whatever baton.yaml names.
  const isAsked = command.getOptionValueSource('resource') === 'cli';
  const places = isAsked
    ? specifyResource(findResource(await readCib(), options.resource)).databases
    : undefined;
  // A huge schema is read in one go, and V8 would let its garbage grow to several times its size.
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=10');
  await printDiff(compareSchemas(await readPairs(older, newer, places)), options.json);
}

async function chooseTarget(folder: string | undefined, node: string | undefined): Promise<Target> {
  if (folder === undefined) return node === undefined ? { installed: 'here' } : { node };
  if (node !== undefined) throw new UsageError('give a path or --node, not both');
  return folder === '-'
    ? { schemas: await readSchemaStream(process.stdin, 'the standard input') }
    : { folder };
}

async function showRehearsal(folder: string | undefined, options: Options): Promise<void> {
  const target = await chooseTarget(folder, options.node);
  const seen = await (await chooseBackend(options)).observe(options.resource);
  // Outside the cluster there is no copy to remove, so a signal may end this at once.
  const signal = isRemote() ? undefined : catchSignals();
  const rehearsal = await rehearse(seen, target, signal).catch((error: unknown) => {
    throw signal?.aborted ? new Error('the rehearsal was interrupted; nothing was changed') : error;
  });
  printResult(options.json, rehearsal, () => formatRehearsal(rehearsal));
  if (rehearsal.problems.length > 0) process.exitCode = Exit.refused;
}

export function addSchema(program: Command): void {
  const schema = program.command('schema').description('work with OVSDB schemas');
  schema
    .command('diff')
    .description('show what changed, and whether each side can replicate from the other')
    .argument('[old]', 'a schema file, or a folder, .deb or .rpm with them (default: the live schemas)')
    .argument('[new]', "likewise (default: this node's installed schemas)")
    .option(
      '--resource <id>',
      'the resource, if the cluster has several; of folders or packages, compare its schemas',
    )
    .option(...JSON_OUTPUT)
    .addHelpText('after', '\nExits 0 whenever the comparison was made, whatever it found.')
    .action(diff);
  schema
    .command('rehearse')
    .description('convert a copy of the real data, and say whether the cluster could')
    .argument(
      '[path]',
      "a folder, .deb or .rpm with the resource's schemas, or - to read them from the standard input (default: this node's installed schemas)",
    )
    .option('--node <node>', 'use the schemas that this running member has installed')
    .option(...RESOURCE)
    .option(...JSON_OUTPUT)
    .addHelpText('after', '\nChanges nothing. Exits 0 if the conversion would work, and 3 if not.')
    .action(showRehearsal);
  addSchemaUpgrade(schema);
}
