import { type Command, InvalidArgumentError } from 'commander';
import { isHost, isUser } from '../../schemas/settings';
import { type Access, refuseRaft } from '../backends/choose';
import { UsageError } from '../core/exit';
import type { Login } from '../nodes/ssh';
import { isLive, setGateway } from '../nodes/tools';
import { listDescendants, pathOf } from './help/tree';
import { addSettingsOptions } from './settings/apply';

/** The commands that can work from outside the cluster, by their words. */
const FROM_OUTSIDE =
  /^(setup|adopt|status|doctor|chassis|history|update|restart|rollback|switchover|salvage|migrate|(schema|hook|member|snapshot) .+)$/;

const MIGRATE = 'baton migrate --to pacemaker moves its data to Pacemaker';

/** The commands that mean nothing on a RAFT cluster, each with the reason. */
const NOT_ON_RAFT: Record<string, string> = {
  setup: `it needs no resource; ${MIGRATE}`,
  adopt: `it has no agent to replace; ${MIGRATE}`,
  switchover:
    'ovsdb-server cannot be told which member is to lead; a leader that baton restart stops hands over',
  controller: 'the controller needs Pacemaker; run baton snapshot create and baton status from a timer',
};

async function requirePacemaker(command: Command, why: string): Promise<void> {
  const options = command.opts<Access & { print?: boolean }>();
  if (!options.print) await refuseRaft(options, why);
}

function parseHost(text: string): string {
  if (isHost(text)) return text;
  throw new InvalidArgumentError('Give a host name or an address, such as n1 or admin@192.0.2.1.');
}

function parseUser(text: string): string {
  if (isUser(text)) return text;
  throw new InvalidArgumentError('Give the name of an account.');
}

function useGateway(command: Command): void {
  const { via } = command.opts<{ via?: string }>();
  if (via === undefined) return;
  const isTyped = (name: string): boolean => command.getOptionValueSource(name) === 'cli';
  if (!isLive()) {
    if (isTyped('via')) throw new UsageError('--via needs a live cluster, and CIB_file is set');
    return;
  }
  // The user of USER@HOST is the user on every node, since any of them may take over.
  const at = via.lastIndexOf('@');
  if (at > 0 && !isTyped('sshUser')) command.setOptionValueWithSource('sshUser', via.slice(0, at), 'implied');
  const { sshUser, sudo } = command.opts<Login>();
  setGateway(via.slice(at + 1), { sshUser, sudo });
}

function addLogin(name: string, command: Command): void {
  command
    .option('--via <host>', 'from outside the cluster: the node to reach it through, over ssh', parseHost)
    .option('--ssh-user <user>', "whom to log in as (default: ssh's choice)", parseUser)
    .option('--sudo', 'use sudo after logging in');
  addSettingsOptions(name, command);
  command.hook('preAction', () => useGateway(command));
}

/** Call it once every command is registered. Before an action, baton.yaml is applied and then the gateway is set. */
export function addAccess(program: Command): void {
  for (const command of listDescendants(program)) {
    const name = pathOf(command).slice(program.name().length + 1);
    if (command.commands.length === 0 && FROM_OUTSIDE.test(name)) addLogin(name, command);
  }
}

/** Call it after `addAccess`, since it asks the gateway. */
export function addRaftRefusals(program: Command): void {
  for (const command of program.commands) {
    const why = NOT_ON_RAFT[command.name()];
    if (why !== undefined) command.hook('preAction', () => requirePacemaker(command, why));
  }
}
