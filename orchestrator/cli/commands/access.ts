import { type Command, InvalidArgumentError, Option } from 'commander';
import { isHost, isUser } from '../../../schemas/settings';
import type { Login } from '../../nodes/ssh';
import { setGateway } from '../../nodes/tools';
import { CommandError, Exit } from '../../core/exit';
import { addSettingsOptions } from '../settings/apply';

/** The commands that need nothing of a node but Pacemaker's tools and ssh. */
const FROM_OUTSIDE =
  /^(setup|status|history|update|restart|rollback|switchover|salvage|(schema|hook|member) .+)$/;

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
  if (process.env.CIB_file) {
    if (isTyped('via')) throw new CommandError(Exit.usage, '--via needs a live cluster, and CIB_file is set');
    return;
  }
  // The user of USER@HOST is the user on every node, since any of them may take over.
  const at = via.lastIndexOf('@');
  if (at > 0 && !isTyped('sshUser')) command.setOptionValueWithSource('sshUser', via.slice(0, at), 'implied');
  const { sshUser, sudo } = command.opts<Login>();
  setGateway(via.slice(at + 1), { sshUser, sudo });
}

/**
 * Adds those of `--via`, `--ssh-user` and `--sudo` that the command lacks. Before its action, baton.yaml is applied and
 * then the gateway is set. `name` is its words, such as `member reseed`.
 */
export function addAccessOptions(command: Command, name = command.name()): Command {
  const options = [
    new Option('--via <host>', 'from outside the cluster: the node to reach it through, over ssh').argParser(
      parseHost,
    ),
    new Option('--ssh-user <user>', "whom to log in as (default: ssh's choice)").argParser(parseUser),
    new Option('--sudo', 'use sudo after logging in'),
  ];
  for (const option of options) {
    if (!command.options.some(({ long }) => long === option.long)) command.addOption(option);
  }
  addSettingsOptions(name, command);
  return command.hook('preAction', () => useGateway(command));
}

/** Each command that can work from outside the cluster, with its words, such as `member reseed`. */
function listClusterCommands(parent: Command, words: string[] = []): { name: string; command: Command }[] {
  return parent.commands.flatMap((command) => {
    const path = [...words, command.name()];
    const name = path.join(' ');
    return FROM_OUTSIDE.test(name) ? { name, command } : listClusterCommands(command, path);
  });
}

/** Call it once every command is registered. */
export function addAccess(program: Command): void {
  for (const { name, command } of listClusterCommands(program)) addAccessOptions(command, name);
}
