import { chmodSync, mkdirSync, readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Command } from 'commander';
import { codeOf, messageOf } from '../../agents/errors';
import { moveDurably } from '../../agents/files';
import { formatLauncher } from '../../agents/ocf/launcher';
import { OVNDB_SERVERS } from '../../agents/ovndb-description';
import type { AgentsResult } from '../../schemas/deployment';
import { CommandError, Exit } from '../exit';
import { print, printJson } from '../terminal/print';

const AGENTS = [OVNDB_SERVERS];

function isInPlace(file: string, content: string | Buffer, mode: number): boolean {
  try {
    return (statSync(file).mode & 0o7777) === mode && readFileSync(file).equals(Buffer.from(content));
  } catch {
    return false;
  }
}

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

function installAgents(ocfRoot: string, dryRun: boolean): AgentsResult {
  const bundles = join(dirname(realpathSync(process.argv[1] ?? '')), 'agents');
  const agents = AGENTS.map((agent) => {
    const program = join(ocfRoot, 'lib', 'baton', `${agent.name}.cjs`);
    const launcher = join(ocfRoot, 'resource.d', 'baton', agent.name);
    const bundle = readFileSync(join(bundles, `${agent.name}.cjs`));
    const files: Parameters<typeof install>[] = [
      [program, bundle, 0o644],
      [launcher, formatLauncher(agent, { node: process.execPath, program }), 0o755],
    ];
    const stale = files.filter((file) => !isInPlace(...file));
    try {
      if (!dryRun) for (const file of stale) install(...file);
    } catch (error) {
      const advice = codeOf(error) === 'EACCES' ? '; run this as root' : '';
      throw new CommandError(Exit.failed, `cannot install into ${ocfRoot}: ${messageOf(error)}${advice}`);
    }
    return { agent: `ocf:baton:${agent.name}`, file: launcher, changed: stale.length > 0 };
  });
  return { changed: agents.some(({ changed }) => changed), agents };
}

export function addInstallAgents(program: Command): void {
  program
    .command('install-agents')
    .description("Put Baton's resource agents where Pacemaker finds them. Run it on every node.")
    .option('--ocf-root <dir>', 'the root of the OCF tree', process.env.OCF_ROOT ?? '/usr/lib/ocf')
    .option('--dry-run', 'say what would be installed, and change nothing')
    .option('--json', 'print JSON')
    .action(({ ocfRoot, dryRun = false, json }: { ocfRoot: string; dryRun?: boolean; json?: boolean }) => {
      const result = installAgents(resolve(ocfRoot), dryRun);
      const verb = dryRun ? 'Would install' : 'Installed';
      const lines = result.agents.map(({ agent, file, changed }) =>
        changed ? `${verb} ${agent} as ${file}` : `${agent} is already installed as ${file}`,
      );
      if (json) printJson(result);
      else print(...lines);
    });
}
