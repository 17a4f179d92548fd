import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { OCF_ROOT } from '../../../schemas/names';
import { printResult } from '../../core/terminal/print';
import { installAgents } from '../../operations/install/install';
import { JSON_OUTPUT } from '../options';

export function addInstallAgents(program: Command): void {
  program
    .command('install-agents')
    .description("put Baton's resource agents where Pacemaker finds them; run it on every node")
    .addOption(new Option('--ocf-root <dir>', 'the root of the OCF tree').env('OCF_ROOT').default(OCF_ROOT))
    .option('--dry-run', 'say what would be installed, and change nothing')
    .option(...JSON_OUTPUT)
    .action(({ ocfRoot, dryRun = false, json }: { ocfRoot: string; dryRun?: boolean; json?: boolean }) => {
      const result = installAgents(resolve(ocfRoot || OCF_ROOT), dryRun);
      const verb = dryRun ? 'Would install' : 'Installed';
      const lines = result.agents.map(({ agent, file, changed }) =>
        changed ? `${verb} ${agent} as ${file}` : `${agent} is already installed as ${file}`,
      );
      printResult(json, result, () => lines);
    });
}
