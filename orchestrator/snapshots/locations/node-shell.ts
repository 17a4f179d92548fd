import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { Socket } from 'node:net';
import { messageOf } from '../../../agents/lib/system/errors';
import { type Access, afterMark, MARK, spellCall, SshLink } from '../../nodes/ssh-link';
import { describeEnd, lastLines, Tail } from '../../core/terminal/last-lines';
import { noteStreamed } from './garbage';

/** The node could not be asked, which says nothing of what is on it. */
export class Unreached extends Error {}

/** How a script exits when its last line is the whole reason. */
export const EXPLAINED = 90;
const SSH_FAILED = 255;
/** A mount whose server has gone blocks for ever, and not even KILL ends what waits on it. */
const SILENCE = 120_000;
const LONGEST = 24 * 3_600_000;
const LONGEST_PREAMBLE = 64 * 1024;

/** A script that runs on a node. Only waiting for the node counts as its silence, not waiting for the caller. */
export class Job {
  private readonly ended: Promise<Error | undefined>;
  private readonly stderr = new Tail();
  private began = false;

  constructor(
    private readonly child: ChildProcessWithoutNullStreams,
    private readonly patience: number,
  ) {
    child.stdin.on('error', () => undefined);
    child.stderr.on('data', (data: Buffer) => {
      this.stderr.add(data);
      this.began ||= this.stderr.text.includes(MARK);
    });
    // Node throws away what a child has written if nothing listens when it exits.
    child.stdout.on('readable', () => undefined);
    this.ended = new Promise((resolve) => {
      child.on('error', resolve);
      child.on('close', (code) => resolve(code === 0 ? undefined : this.explain(code)));
    });
  }

  async write(chunk: Uint8Array): Promise<void> {
    noteStreamed(chunk.length);
    const written = new Promise((resolve) => this.child.stdin.write(chunk, resolve));
    if (!(await this.await(written))) return;
    await this.finish();
    throw new Error('it stopped reading');
  }

  /** Ends the script's input. Throws, after the last chunk, if the script failed. */
  async *read(): AsyncGenerator<Buffer> {
    this.child.stdin.end();
    const chunks = this.child.stdout[Symbol.asyncIterator]() as AsyncIterator<Buffer, undefined>;
    let preamble: Buffer | undefined = Buffer.alloc(0);
    try {
      for (;;) {
        const { done, value } = await this.await(chunks.next());
        if (done) break;
        noteStreamed(value.length);
        if (!preamble) {
          yield value;
          continue;
        }
        const heard: Buffer = Buffer.concat([preamble.subarray(-LONGEST_PREAMBLE), value]);
        const at = heard.indexOf(`${MARK}\n`);
        preamble = at < 0 ? heard : undefined;
        if (at >= 0) yield heard.subarray(at + MARK.length + 1);
      }
      const failure = await this.await(this.ended);
      if (failure) throw failure;
      if (preamble) throw new Unreached(describeEnd('exit 0, with no answer', this.stderr.text));
    } finally {
      this.cancel();
    }
  }

  /** Gives the script's output. */
  async finish(): Promise<string> {
    const chunks = [];
    for await (const chunk of this.read()) chunks.push(chunk);
    return Buffer.concat(chunks).toString();
  }

  cancel(): void {
    const { child } = this;
    if (child.exitCode === null && child.signalCode === null) child.kill();
    child.unref();
    for (const pipe of [child.stdin, child.stdout, child.stderr]) if (pipe instanceof Socket) pipe.destroy();
  }

  /** Each wait has a timer of its own: racing one long-lived promise would keep every chunk alive. */
  private await<T>(step: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        reject(new Error(`no answer within ${this.patience / 1000}s`));
        this.cancel();
      }, this.patience);
      step.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  private explain(code: number | null): Error {
    const said = afterMark(this.stderr.text);
    if (code === SSH_FAILED) return new Unreached('the ssh connection was lost');
    if (code === EXPLAINED) return new Error(lastLines(said, 1).join(''));
    // Without the mark the script never began, as when sudo refuses.
    return new (this.began ? Error : Unreached)(describeEnd(`exit ${code ?? 'by a signal'}`, said));
  }
}

/** Kept for the life of the process, so that a controller does not log in every minute. */
const links = new Map<string, Promise<SshLink>>();

async function holdLink(node: string, access: Access): Promise<SshLink> {
  const key = JSON.stringify([node, access.sshUser, access.sudo]);
  const held = links.get(key);
  const link = await held?.catch(() => undefined);
  if (link?.isOpen) return link;
  if (links.get(key) === held) links.set(key, SshLink.open(node, access));
  return links.get(key) as Promise<SshLink>;
}

export interface Script {
  /** For sh. What varies comes in `args`, and so is never read as code. */
  text: string;
  args: string[];
  /** How long the node may be silent, in milliseconds. */
  patience?: number;
}

/** Runs scripts on the members' nodes: directly on this one, and over ssh on the others. */
export class NodeShell {
  /** A login that failed is not waited for twice. */
  private readonly refused = new Map<string, Unreached>();

  constructor(
    /** Undefined outside the cluster. */
    readonly here: string | undefined,
    private readonly access: Access,
  ) {}

  async start(node: string, { text, args, patience }: Script): Promise<Job> {
    const call = {
      tool: 'sh',
      args: ['-c', text, 'baton', ...args],
      env: { LC_ALL: 'C' },
      timeout: patience ?? LONGEST,
    };
    const sudo = this.access.sudo && process.geteuid?.() !== 0;
    const [program, words] =
      node === this.here
        ? ['/bin/sh', ['-c', `exec ${spellCall(call, { sudo })}`]]
        : ['ssh', (await this.link(node)).spell(call)];
    // Out of the terminal's process group: after Ctrl-C, what is half-written is still to be removed.
    return new Job(spawn(program, words, { detached: true }), patience ?? SILENCE);
  }

  async run(node: string, script: Script): Promise<string> {
    return (await this.start(node, script)).finish();
  }

  private async link(node: string): Promise<SshLink> {
    const known = this.refused.get(node);
    if (known) throw known;
    return holdLink(node, this.access).catch((error: unknown) => {
      const refusal = new Unreached(`cannot log in over ssh: ${messageOf(error).trim()}`);
      this.refused.set(node, refusal);
      throw refusal;
    });
  }
}
