import type { Command } from 'commander';
import { bringDown, bringUp, DEFAULT_NAME, runCommand } from '../../lab/commands';

const NAME_OPTION = ['--name <name>', "the lab's name", DEFAULT_NAME] as const;

export function addLab(program: Command): void {
  // Options after the node's name belong to the command that runs there.
  const lab = program
    .enablePositionalOptions()
    .command('lab')
    .description('rehearse on a real cluster that lives in namespaces of this machine');
  lab
    .command('up')
    .description('start a lab, which stays up until `baton lab down`')
    .option(...NAME_OPTION)
    .option('--nodes <count>', 'how many nodes', '3')
    .option('--chassis <count>', 'how many hypervisors besides, with ovs-vswitchd and ovn-controller')
    .option('--raft', "run a RAFT cluster under OVN's own units, and no Pacemaker")
    .option('--tls', 'with --raft: members and clients speak TLS')
    .option('--schemas <dir>', "install this folder's ovn-nb.ovsschema and ovn-sb.ovsschema on every node")
    .option('--next <dir>', "keep this folder's schemas at hand, and print the command that installs them")
    .option('--system <dir>', "run the nodes on the Linux installation in this folder, not on the host's")
    .option(
      '--next-system <dir>',
      'keep this installation at hand, and print the command that reboots a node into it',
    )
    .action(bringUp);
  lab
    .command('down')
    .description('end a lab, and sweep up after killed runs')
    .option(...NAME_OPTION)
    .action(bringDown);
  lab
    .command('exec')
    .description('run a command as root in a node, and exit as it does')
    .option(...NAME_OPTION)
    .argument('<node>', 'n1, n2, … or hub')
    .argument('<command...>')
    .passThroughOptions()
    .action(runCommand);
}
