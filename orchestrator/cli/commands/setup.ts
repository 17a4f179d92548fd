import { type Command, Option } from 'commander';
import { readCib } from '../../backends/pacemaker/cib';
import { print, printJson } from '../../core/terminal/print';
import { type ApplyOptions, applyPlan } from '../../operations/setup/apply';
import { listPcsCommands } from '../../operations/setup/pcs-commands';
import { DEFAULT_RESOURCE, makePlan, type PlanOptions } from '../../backends/pacemaker/setup/plan';
import { JSON_OUTPUT, YES } from '../options';

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function addSetup(program: Command): void {
  program
    .command('setup')
    .description('create the resource, its VIP and their constraints, in one change')
    .option(
      '--master-ip <ip>',
      'the virtual IP that clients connect to; required, except to add only the controller',
    )
    .option('--cidr-netmask <length>', "the VIP's prefix length (default: its network's)")
    .option('--nic <interface>', "the VIP's interface (default: the one on its network)")
    .option(
      '--manage-northd',
      'run ovn-northd on the master, as a new resource does unless given --param manage_northd=no',
    )
    .option('--param <name=value>', 'any other parameter of the agent; may be repeated', collect)
    .option('--resource <id>', `the id of the resource (default: ${DEFAULT_RESOURCE})`)
    .option('--no-vip', 'create neither the VIP nor its constraints')
    .option('--controller', 'also create the controller, or add it to a resource that exists')
    .option('--controller-param <name=value>', 'a parameter of the controller; may be repeated', collect)
    .option('--print', 'show the pcs commands that do the same, and change nothing')
    .addOption(new Option('--dry-run', 'say what would be added, and change nothing').conflicts('print'))
    .addOption(new Option(...JSON_OUTPUT).conflicts('print'))
    .option(...YES)
    .action(async (options: PlanOptions & ApplyOptions) => {
      const plan = await makePlan(options);
      if (options.print) print(...listPcsCommands(plan, await readCib().catch(() => undefined)));
      else {
        const result = await applyPlan(plan, options);
        if (options.json) printJson(result);
      }
    });
}
