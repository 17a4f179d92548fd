import type { Command } from 'commander';
import { chassisBatchOption, excludeChassisOption } from './chassis';
import { actAs, addCommonOptions, addRollingOptions, noSnapshotOption } from './update-options';

function addCommandOptions(command: Command, what: string): Command {
  return command
    .option('--run <command>', `what ${what}; bash runs it there, over ssh`)
    .option('--reboot', 'the command ends by rebooting its node')
    .option(
      '--schemas <path>',
      'a folder, .deb or .rpm with the schemas that the command installs, to rehearse with before anything is changed',
    )
    .addOption(noSnapshotOption());
}

export function addUpdate(program: Command): void {
  const update = program
    .command('update')
    .description(
      'run a command on each node in turn while its member is stopped: backups first, master last',
    );
  addCommandOptions(update, 'updates a node')
    .option(
      '--chassis-run <command>',
      "what updates a chassis's host; Baton runs it in OVN's order, a batch at a time",
    )
    .addOption(chassisBatchOption())
    .addOption(excludeChassisOption());
  addRollingOptions(update).action(actAs('update'));

  const rollback = program
    .command('rollback')
    .description(
      'put the old software back on each node, and convert the databases back if the schema has moved',
    );
  addRollingOptions(addCommandOptions(rollback, 'gives a node its old software'))
    .option('--accept-data-loss', 'convert back even if the old schemas cannot hold some of the data')
    .action(actAs('rollback'));

  addRollingOptions(
    program
      .command('restart')
      .description('stop and start each member in turn, with no command: backups first, master last'),
  ).action(actAs('restart'));
}

export function addSchemaUpgrade(schema: Command): void {
  addCommonOptions(
    schema
      .command('upgrade')
      .description('convert the databases to the schemas that every node has installed'),
  )
    .option(
      '--accept-data-loss',
      'where those schemas are older, convert even if they cannot hold some of the data',
    )
    .addOption(noSnapshotOption())
    .addOption(excludeChassisOption())
    .action(actAs('schema-upgrade'));
}
