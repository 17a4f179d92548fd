import { type Command, Option } from 'commander';
import { BackendName } from '../../../schemas/observed';
import { UsageError } from '../../core/exit';
import { printJson } from '../../core/terminal/print';
import type { MigrateOptions } from '../../operations/migrate/migrate';
import { JSON_OUTPUT, timeoutOption, YES } from '../options';
import { collect } from './setup';

const EPILOGUE = `
It logs in to every member over ssh, and Pacemaker must run on each, in both directions.
If it is cut short, run it again on any member, or run the opposite command to go back.
What a migration to RAFT has removed comes back as it was. Otherwise --to pacemaker needs --master-ip.`;

async function run(options: MigrateOptions): Promise<void> {
  const { to, masterIp, cidrNetmask, nic, param, vip } = options;
  if (to === 'raft' && ((masterIp ?? cidrNetmask ?? nic ?? param) !== undefined || vip === false))
    throw new UsageError('--master-ip, --cidr-netmask, --nic, --no-vip and --param are for --to pacemaker');
  const { migrate } = await import('../../operations/migrate/migrate');
  const result = await migrate(options);
  if (options.json) printJson(result);
}

export function addMigrate(program: Command): void {
  program
    .command('migrate')
    .description('move the databases between Pacemaker and RAFT, with every row and UUID')
    .addOption(new Option('--to <backend>', 'where to').choices(BackendName.options).makeOptionMandatory())
    .option('--dry-run', 'check every member, say what would be done, and change nothing')
    .option('--master-ip <ip>', 'to Pacemaker: the virtual IP that clients are to connect to')
    .option('--cidr-netmask <length>', "the VIP's prefix length (default: its network's)")
    .option('--nic <interface>', "the VIP's interface (default: the one on its network)")
    .option('--no-vip', 'create neither the VIP nor its constraints')
    .option(
      '--param <name=value>',
      'to Pacemaker: any other parameter of the agent; may be repeated',
      collect,
    )
    .option('--resource <id>', 'the resource to migrate, or to create')
    .addOption(timeoutOption('how long to wait for the members to stop, and to start', '10m'))
    .option(...JSON_OUTPUT)
    .option(...YES)
    .addHelpText('after', EPILOGUE)
    .action(run);
}
