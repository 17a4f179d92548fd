import { messageOf } from '../../agents/lib/system/errors';
import { buildCallLine } from './framing';
import { buildLoginLine, buildSsh, type Login } from './ssh';
import { holdLink, type SshLink } from './ssh-link';
import { Job, Unreached } from './stream';
import {
  type Answer,
  askSupervised,
  type Outcome,
  type RemoteCommand,
  runSupervised,
  superviseCommand,
} from './supervised';

/** Every user may open these, and no package replaces them. A node without Pacemaker has only the second. */
const LOCKS = ['/usr/lib/ocf/resource.d', '/usr/local'];
/** A mount whose server has gone blocks for ever, and not even KILL ends what waits on it. */
const SILENCE = 120_000;
const LONGEST_STREAM = 24 * 3_600_000;

export interface Script {
  /** For sh. What varies comes in `args`, and so is never read as code. It is in an argument list: no secrets. */
  text: string;
  args: string[];
  /** How long the node may be silent, in milliseconds. */
  patience?: number;
}

/**
 * Runs things on the cluster's nodes, by name.
 *
 * `run` and `ask` log in afresh, even to this node, and pass their text on the standard input. So a question shows
 * that a command would work, notices a reboot, and may hold a secret. `start` and `read` share one connection.
 */
export class Nodes {
  /** A login that failed is not waited for twice. */
  private readonly refused = new Map<string, Unreached>();

  constructor(
    readonly login: Login,
    /** This machine's name in the cluster, on which `start` needs no ssh. */
    private readonly here?: string,
  ) {}

  /** Runs an operator's command with bash. It ends with this process, and waits for an earlier one on its node. */
  run(node: string, command: RemoteCommand): Promise<Outcome> {
    return runSupervised(this.buildSupervised(node, command.timeout, ...LOCKS), command);
  }

  /** Whether a command of `run` is running. False too where the node does not answer: one ends with its connection. */
  async isRunningCommand(node: string): Promise<boolean> {
    const test = '[ ! -d $lock ] || flock --nonblock $lock true || echo held';
    const answer = await this.ask(node, `for lock in ${LOCKS.join(' ')}; do ${test}; done`);
    return 'said' in answer && answer.said.includes('held');
  }

  /** Runs a short bash script. If it exits 0, gives its whole standard output. */
  ask(node: string, script: string, timeout = 30_000): Promise<Answer> {
    return askSupervised(this.buildSupervised(node, timeout), script, timeout);
  }

  askEach(nodes: string[], script: string): Promise<(Answer & { node: string })[]> {
    return Promise.all(nodes.map(async (node) => ({ node, ...(await this.ask(node, script)) })));
  }

  /** Starts a script whose input or output may be of any length. */
  async start(node: string, { text, args, patience }: Script): Promise<Job> {
    const call = {
      tool: 'sh',
      args: ['-c', text, 'baton', ...args],
      env: { LC_ALL: 'C' },
      timeout: patience ?? LONGEST_STREAM,
    };
    const sudo = this.login.sudo && process.geteuid?.() !== 0;
    const argv =
      node === this.here
        ? ['/bin/sh', '-c', `exec ${buildCallLine(call, { sudo })}`]
        : (await this.link(node)).buildCommand(call);
    return new Job(argv, patience ?? SILENCE);
  }

  /** Starts the script, and gives its output. */
  async read(node: string, script: Script): Promise<string> {
    return (await this.start(node, script)).finish();
  }

  /** A node that is busy installing is given longer than a shared connection would give it. */
  private buildSupervised(node: string, timeout: number, ...locks: string[]): string[] {
    const line = buildLoginLine(this.login, superviseCommand(timeout, ...locks));
    return buildSsh(node, this.login, ['ServerAliveInterval=15'], line);
  }

  private async link(node: string): Promise<SshLink> {
    const known = this.refused.get(node);
    if (known) throw known;
    return holdLink(node, this.login).catch((error: unknown) => {
      const refusal = new Unreached(`cannot log in over ssh: ${messageOf(error).trim()}`);
      this.refused.set(node, refusal);
      throw refusal;
    });
  }
}
