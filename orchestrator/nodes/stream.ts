import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { Socket } from 'node:net';
import { describeEnd, lastLines, Tail } from '../core/terminal/last-lines';
import { afterMark, MARK, MarkFilter } from './framing';
import { noteStreamed } from '../../agents/lib/system/garbage';
import { SSH_FAILED } from './ssh';

/** The node could not be asked, which says nothing of what is on it. */
export class Unreached extends Error {}

/** How a script exits when its last line is the whole reason. */
export const EXPLAINED = 90;

/** A script that runs on a node. Only waiting for the node counts as its silence, not waiting for the caller. */
export class Job {
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly ended: Promise<Error | undefined>;
  private readonly stderr = new Tail();
  private began = false;

  constructor(
    [program = '', ...args]: string[],
    private readonly silenceLimit: number,
  ) {
    // Out of the terminal's process group: after Ctrl-C, what is half-written is still to be removed.
    const child = (this.child = spawn(program, args, { detached: true }));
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
    const filter = new MarkFilter();
    try {
      for (;;) {
        const { done, value } = await this.await(chunks.next());
        if (done) break;
        noteStreamed(value.length);
        const chunk = filter.pass(value);
        if (chunk) yield chunk;
      }
      const failure = await this.await(this.ended);
      if (failure) throw failure;
      if (!filter.hasBegun) throw new Unreached(describeEnd('exit 0, with no answer', this.stderr.text));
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
        reject(new Error(`no answer within ${this.silenceLimit / 1000}s`));
        this.cancel();
      }, this.silenceLimit);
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
