import { type Command, Option } from 'commander';
import { type ApplyOptions, applySettings } from '../setup/apply';
import { listPcsCommands } from '../setup/pcs-commands';
import { readSettings, type SetupOptions } from '../setup/settings';
import { print, printJson } from '../terminal/print';

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function addSetup(program: Command): void {
  program
    .command('setup')
    .description('create the resource, its VIP and their constraints, in one change')
    .requiredOption('--master-ip <ip>', 'the virtual IP that clients connect to')
    .option('--cidr-netmask <length>', "the VIP's prefix length (default: its network's)")
    .option('--nic <interface>', "the VIP's interface (default: the one on its network)")
    .option('--manage-northd', 'run ovn-northd on the master')
    .option('--param <name=value>', 'any other parameter of the agent; may be repeated', collect)
    .option('--resource <id>', 'the id of the resource', 'ovndb_servers')
    .option('--no-vip', 'create neither the VIP nor its constraints')
    .option('--print', 'show the pcs commands that do the same, and change nothing')
    .addOption(new Option('--dry-run', 'say what would be added, and change nothing').conflicts('print'))
    .addOption(new Option('--json', 'print JSON').conflicts('print'))
    .option('--yes', 'do not ask')
    .action(async (options: SetupOptions & ApplyOptions & { print?: boolean }) => {
      const settings = readSettings(options);
      if (options.print) print(...listPcsCommands(settings));
      else {
        const result = await applySettings(settings, options);
        if (options.json) printJson(result);
      }
    });
}
