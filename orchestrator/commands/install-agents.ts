import { chmodSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Command } from 'commander';
import { codeOf, messageOf } from '../../agents/errors';
import { moveDurably } from '../../agents/files';
import { formatLauncher } from '../../agents/ocf/launcher';
import { OVNDB_SERVERS } from '../../agents/ovndb-description';
import { CommandError, Exit } from '../exit';

const AGENTS = [OVNDB_SERVERS];

/** Replaced in one step, since Pacemaker may run the file at any moment. Anyone may ask for meta-data. */
function install(file: string, content: string | Buffer, mode: number): void {
  const umask = process.umask(0o022);
  mkdirSync(dirname(file), { recursive: true });
  process.umask(umask);
  // A dot hides it from Pacemaker's list of agents.
  const temporary = join(dirname(file), `.installing-${process.pid}`);
  writeFileSync(temporary, content);
  chmodSync(temporary, mode);
  moveDurably(temporary, file);
}

function installAgents(ocfRoot: string): void {
  const bundles = join(dirname(realpathSync(process.argv[1] ?? '')), 'agents');
  for (const agent of AGENTS) {
    const program = join(ocfRoot, 'lib', 'baton', `${agent.name}.cjs`);
    const launcher = join(ocfRoot, 'resource.d', 'baton', agent.name);
    const bundle = readFileSync(join(bundles, `${agent.name}.cjs`));
    try {
      install(program, bundle, 0o644);
      install(launcher, formatLauncher(agent, { node: process.execPath, program }), 0o755);
    } catch (error) {
      const advice = codeOf(error) === 'EACCES' ? '; run this as root' : '';
      throw new CommandError(Exit.failed, `cannot install into ${ocfRoot}: ${messageOf(error)}${advice}`);
    }
    process.stdout.write(`Installed ocf:baton:${agent.name} as ${launcher}\n`);
  }
}

export function addInstallAgents(program: Command): void {
  program
    .command('install-agents')
    .description("Put Baton's resource agents where Pacemaker finds them. Run it on every node.")
    .option('--ocf-root <dir>', 'the root of the OCF tree', process.env.OCF_ROOT ?? '/usr/lib/ocf')
    .action(({ ocfRoot }: { ocfRoot: string }) => installAgents(resolve(ocfRoot)));
}
