import { constants } from 'node:os';
import { execa } from 'execa';
import { CommandError, Exit, UsageError } from '../core/exit';
import { formatEntry } from './enter';
import { Lab } from './lab';
import { ENVIRONMENT } from './layout';
import { requireRoot } from './prerequisites';
import { checkName, endLab, endOwnLabsWhenInterrupted, findRecord, listRecords, sweepLabs } from './registry';
import { readRelease } from './release';

export const DEFAULT_NAME = 'default';

export async function bringUp(options: {
  name: string;
  nodes: string;
  chassis?: string;
  schemas?: string;
  next?: string;
  system?: string;
  nextSystem?: string;
  raft?: boolean;
  tls?: boolean;
}): Promise<void> {
  const { name, schemas, system, nextSystem, raft, tls } = options;
  const next = options.next === undefined ? undefined : readRelease(options.next);
  endOwnLabsWhenInterrupted();
  const lab = await Lab.up({
    name,
    nodes: Number(options.nodes),
    chassis: Number(options.chassis ?? 0),
    schemas,
    system,
    nextSystem,
    raft,
    tls,
    lasting: true,
    log: console.log,
  });
  const which = name === DEFAULT_NAME ? '' : ` --name ${name}`;
  const setUp = ['pcs status', `baton setup --master-ip ${lab.vip} --cidr-netmask ${lab.prefixLength} --yes`];
  const commands = [
    ...(raft ? [] : setUp),
    'baton status',
    `baton update --run '${next ? lab.stageRelease('next', next) : 'true'}'`,
    'bash',
  ];
  console.log(
    `Lab ${name} is up, with ${lab.nodes.join(', ')} ${raft ? 'as a RAFT cluster' : 'and fencing'}. Try:`,
  );
  for (const command of commands) console.log(`  baton lab exec${which} n1 ${command}`);
  if (nextSystem !== undefined) {
    console.log(
      `  baton lab exec${which} hub baton update --via n1 --reboot --run '${lab.switchTo('next')}'`,
    );
  }
  console.log(`  baton lab down${which}`);
}

export async function bringDown({ name }: { name: string }): Promise<void> {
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

export async function runCommand(
  machine: string,
  words: string[],
  { name }: { name: string },
): Promise<void> {
  const argv = words[0] === '--' ? words.slice(1) : words;
  if (argv.length === 0) throw new UsageError(`name a command to run in ${machine}`);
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
