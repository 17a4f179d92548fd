import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { codeOf, messageOf } from '../../../agents/lib/system/errors';
import type { AgentsResult } from '../../../schemas/deployment';
import { CommandError, Exit } from '../../core/exit';
import { AGENTS, installFile, planAgent } from '../../operations/install/agents';
import { holdNeedrestart } from '../../operations/install/needrestart';
import { print, printJson } from '../../core/terminal/print';

const DEFAULT_ROOT = '/usr/lib/ocf';

function installAgents(ocfRoot: string, dryRun: boolean): AgentsResult {
  const agents = AGENTS.map((agent) => {
    const { launcher, stale } = planAgent(agent, ocfRoot);
    try {
      if (!dryRun) stale.forEach(installFile);
    } catch (error) {
      const advice = codeOf(error) === 'EACCES' ? '; run this as root' : '';
      throw new CommandError(Exit.failed, `cannot install into ${ocfRoot}: ${messageOf(error)}${advice}`);
    }
    return { agent: `ocf:baton:${agent.name}`, file: launcher, changed: stale.length > 0 };
  });
  // Another root is not the one that this machine's Pacemaker runs.
  const held = ocfRoot === DEFAULT_ROOT && holdNeedrestart(dryRun);
  return { changed: held || agents.some(({ changed }) => changed), agents };
}

export function addInstallAgents(program: Command): void {
  program
    .command('install-agents')
    .description("put Baton's resource agents where Pacemaker finds them; run it on every node")
    .addOption(
      new Option('--ocf-root <dir>', 'the root of the OCF tree').env('OCF_ROOT').default(DEFAULT_ROOT),
    )
    .option('--dry-run', 'say what would be installed, and change nothing')
    .option('--json', 'print JSON')
    .action(({ ocfRoot, dryRun = false, json }: { ocfRoot: string; dryRun?: boolean; json?: boolean }) => {
      const result = installAgents(resolve(ocfRoot || DEFAULT_ROOT), dryRun);
      const verb = dryRun ? 'Would install' : 'Installed';
      const lines = result.agents.map(({ agent, file, changed }) =>
        changed ? `${verb} ${agent} as ${file}` : `${agent} is already installed as ${file}`,
      );
      if (json) printJson(result);
      else print(...lines);
    });
}
