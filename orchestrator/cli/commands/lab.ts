import { constants } from 'node:os';
import type { Command } from 'commander';
import { execa } from 'execa';
import { CommandError, Exit } from '../../core/exit';
import { formatEntry } from '../../lab/enter';
import { Lab } from '../../lab/lab';
import { ENVIRONMENT } from '../../lab/layout';
import { requireRoot } from '../../lab/prerequisites';
import {
  checkName,
  endLab,
  endOwnLabsWhenInterrupted,
  findRecord,
  listRecords,
  sweepLabs,
} from '../../lab/registry';
import { readRelease } from '../../lab/release';

const DEFAULT_NAME = 'default';
const NAME_OPTION = ['--name <name>', "the lab's name", DEFAULT_NAME] as const;

async function bringUp(options: {
  name: string;
  nodes: string;
  schemas?: string;
  next?: string;
  system?: string;
  nextSystem?: string;
}): Promise<void> {
  const { name, schemas, system, nextSystem } = options;
  const next = options.next === undefined ? undefined : readRelease(options.next);
  endOwnLabsWhenInterrupted();
  const lab = await Lab.up({
    name,
    nodes: Number(options.nodes),
    schemas,
    system,
    nextSystem,
    lasting: true,
    log: console.log,
  });
  const which = name === DEFAULT_NAME ? '' : ` --name ${name}`;
  const commands = [
    'pcs status',
    `baton setup --master-ip ${lab.vip} --cidr-netmask ${lab.prefixLength} --yes`,
    'baton status',
    `baton update --run '${next ? lab.stageRelease('next', next) : 'true'}'`,
    'bash',
  ];
  console.log(`Lab ${name} is up, with ${lab.nodes.join(', ')} and fencing. Try:`);
  for (const command of commands) console.log(`  baton lab exec${which} n1 ${command}`);
  if (nextSystem !== undefined) {
    console.log(
      `  baton lab exec${which} hub baton update --via n1 --reboot --run '${lab.switchTo('next')}'`,
    );
  }
  console.log(`  baton lab down${which}`);
}

async function bringDown({ name }: { name: string }): Promise<void> {
  checkName(name);
  requireRoot();
  for (const swept of await sweepLabs()) console.log(`Swept up lab ${swept}, which a killed run had left`);
  const record = findRecord(name);
  if (record && !record.hub) throw new CommandError(Exit.refused, `lab ${name} is still starting`);
  if (record) await endLab(record);
  console.log(record ? `Lab ${name} is down.` : `No lab named ${name} is up.`);
  const others = listRecords().map((other) => other.name);
  if (others.length > 0) console.log(`Still up: ${others.join(', ')}`);
}

async function runCommand(machine: string, words: string[], { name }: { name: string }): Promise<void> {
  const argv = words[0] === '--' ? words.slice(1) : words;
  if (argv.length === 0) throw new CommandError(Exit.usage, `name a command to run in ${machine}`);
  const { TERM } = process.env;
  const entry = formatEntry(Lab.attach(name).locate(machine), argv, TERM === undefined ? {} : { TERM });
  // Ctrl-C reaches the command too, and it decides: neither this process nor nsenter may end before it.
  process.on('SIGINT', () => undefined);
  const { exitCode, signal } = await execa('env', ['--ignore-signal=INT', 'nsenter', ...entry], {
    env: ENVIRONMENT,
    extendEnv: false,
    stdio: 'inherit',
    reject: false,
  });
  process.exitCode = exitCode ?? (signal ? 128 + constants.signals[signal] : Exit.failed);
}

export function addLab(program: Command): void {
  // Options after the node's name belong to the command that runs there.
  const lab = program
    .enablePositionalOptions()
    .command('lab')
    .description('rehearse on a real cluster that lives in namespaces of this machine');
  lab
    .command('up')
    .description('start a lab, which stays up until `baton lab down`')
    .option(...NAME_OPTION)
    .option('--nodes <count>', 'how many nodes', '3')
    .option('--schemas <dir>', "install this folder's ovn-nb.ovsschema and ovn-sb.ovsschema on every node")
    .option('--next <dir>', "keep this folder's schemas at hand, and print the command that installs them")
    .option('--system <dir>', "run the nodes on the Linux installation in this folder, not on the host's")
    .option(
      '--next-system <dir>',
      'keep this installation at hand, and print the command that reboots a node into it',
    )
    .action(bringUp);
  lab
    .command('down')
    .description('end a lab, and sweep up after killed runs')
    .option(...NAME_OPTION)
    .action(bringDown);
  lab
    .command('exec')
    .description('run a command as root in a node, and exit as it does')
    .option(...NAME_OPTION)
    .argument('<node>', 'n1, n2, … or hub')
    .argument('<command...>')
    .passThroughOptions()
    .action(runCommand);
}
