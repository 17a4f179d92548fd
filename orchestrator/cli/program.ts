import { Command } from 'commander';
import { BATON_VERSION } from '../../agents/lib/system/version';
import { stripControls } from '../core/terminal/print';
import { addAccess, addRaftRefusals } from './access';
import { addAdopt } from './commands/adopt';
import { addChassisCommand } from './commands/chassis';
import { addCompletion } from './commands/completion';
import { addConfig } from './commands/config';
import { addController } from './commands/controller';
import { addDemo } from './commands/demo';
import { addDoctor } from './commands/doctor';
import { addHistory } from './commands/history';
import { addHook } from './commands/hook';
import { addInstallAgents } from './commands/install-agents';
import { addLab } from './commands/lab';
import { addLicenses } from './commands/licenses';
import { addMember } from './commands/member';
import { addMigrate } from './commands/migrate';
import { addSalvage } from './commands/salvage';
import { addSchema } from './commands/schema';
import { addSetup } from './commands/setup';
import { addSnapshot } from './commands/snapshot';
import { addStatus } from './commands/status';
import { addSwitchover } from './commands/switchover';
import { addUpdate } from './commands/update';
import { addExamples } from './help/examples';

/** The tree of commands. Building it has no effects, so that completion and the man page can be derived from it. */
export function buildProgram(): Command {
  const program = new Command('baton')
    .description(
      "Keeps OVN's databases highly available, under Pacemaker or RAFT, and updates them without loss.",
    )
    .version(BATON_VERSION)
    .configureOutput({ outputError: (text, write) => write(stripControls(text)) })
    .exitOverride();

  // Each command file exports one `add…(program)`.
  addInstallAgents(program);
  addSetup(program);
  addAdopt(program);
  addStatus(program);
  addDoctor(program);
  addChassisCommand(program);
  addUpdate(program);
  addSwitchover(program);
  addHook(program);
  addSnapshot(program);
  addController(program);
  addSalvage(program);
  addMember(program);
  addMigrate(program);
  addHistory(program);
  addSchema(program);
  addConfig(program);
  addLab(program);
  addDemo(program);
  addAccess(program);
  addRaftRefusals(program);
  addCompletion(program);
  addLicenses(program);

  addExamples(program);
  return program;
}
