import { Command, CommanderError } from 'commander';
import { codeOf, messageOf } from '../agents/errors';
import { BATON_VERSION } from '../agents/version';
import { addDemo } from './commands/demo';
import { addHistory } from './commands/history';
import { addInstallAgents } from './commands/install-agents';
import { addLab } from './commands/lab';
import { addMember } from './commands/member';
import { addSalvage } from './commands/salvage';
import { addSchema } from './commands/schema';
import { addSetup } from './commands/setup';
import { addStatus } from './commands/status';
import { addUpdate } from './commands/update';
import { CommandError, Exit } from './exit';

const program = new Command('baton')
  .description("Keeps OVN's databases highly available under Pacemaker, and updates them without loss.")
  .version(BATON_VERSION)
  .exitOverride();

// Each command file exports one `add…(program)`.
addInstallAgents(program);
addSetup(program);
addStatus(program);
addUpdate(program);
addSalvage(program);
addMember(program);
addHistory(program);
addSchema(program);
addLab(program);
addDemo(program);

// Neither a reader that has seen enough, such as head, nor a lost terminal may end an update in mid-step.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error) => {
    if (codeOf(error) !== 'EPIPE' && codeOf(error) !== 'EIO') throw error;
  });
}

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? Exit.done : Exit.usage;
    return;
  }
  process.stderr.write(`baton: ${messageOf(error)}\n`);
  process.exitCode = error instanceof CommandError ? error.exit : Exit.failed;
});
