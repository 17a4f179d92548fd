import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describeEnd, Tail } from '../core/terminal/last-lines';
import { afterMark, buildCallLine, MARK, MarkFilter } from './framing';
import { buildSsh, findAddress, type Login } from './ssh';
import { execute, type ToolCall, type ToolResult } from './tool-call';

const LOGIN_LIMIT = 30_000;
/** A host that has lost its power closes nothing: it is given up after eight silent seconds. */
const OPTIONS = [
  'ServerAliveInterval=2',
  'ServerAliveCountMax=3',
  'ControlPersist=no',
  'ClearAllForwardings=yes',
];

/** Outlives Baton, however that ends, by just long enough to remove the socket's folder. */
const KEEPER = `trap '' PIPE; trap : TERM; "$@"; status=$?; rm -rf -- "$0"; exit "$status"`;

/** A socket's path has at most 107 bytes, and ssh expands some characters in it. */
const makeFolder = (): string =>
  mkdtempSync(join(/^[\w./-]{1,60}$/.test(tmpdir()) ? tmpdir() : '/tmp', 'baton-ssh-'));

/** One listener ends them all, since Node warns of more than ten. */
const cuts = new Set<() => void>();
process.on('exit', () => cuts.forEach((cut) => cut()));

/** One multiplexed ssh connection. It lasts while this process holds its stdin open, and never holds the process up. */
export class SshLink {
  private readonly folder = makeFolder();
  private readonly master: ChildProcessWithoutNullStreams;
  private ended = false;

  private constructor(
    readonly host: string,
    private readonly login: Login,
  ) {
    const ssh = this.buildSsh('yes', `echo ${MARK}; exec cat`);
    this.master = spawn('/bin/sh', ['-c', KEEPER, this.folder, ...ssh], { detached: true });
    const { stdin, stdout, stderr } = this.master;
    stdin.on('error', () => undefined);
    this.master.unref();
    for (const pipe of [stdin, stdout, stderr]) if (pipe instanceof Socket) pipe.unref();
    cuts.add(this.cut);
    this.master.on('exit', () => {
      this.ended = true;
      cuts.delete(this.cut);
    });
  }

  /** Rejects with what ssh said. */
  static open(host: string, login: Login): Promise<SshLink> {
    const link = new SshLink(host, login);
    const { master } = link;
    const complaints = new Tail();
    const filter = new MarkFilter();
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => fail('it did not answer'), LOGIN_LIMIT);
      function fail(why: string): void {
        clearTimeout(timer);
        link.cut();
        reject(new Error(why));
      }
      master.on('error', (error) => fail(error.message));
      master.on('close', (code) => fail(describeEnd(`exit ${code ?? 'by a signal'}`, complaints.text)));
      master.stderr.on('data', (data: Buffer) => complaints.add(data));
      master.stdout.on('data', (data: Buffer) => {
        if (!filter.pass(data)) return;
        clearTimeout(timer);
        resolve(link);
      });
    });
  }

  get isOpen(): boolean {
    return !this.ended && !this.master.stdin.writableEnded;
  }

  async run(call: ToolCall): Promise<ToolResult> {
    const result = await execute(this.buildCommand(call), {
      input: call.cib ?? call.input,
      timeout: call.timeout,
    });
    return { ...result, stdout: afterMark(result.stdout), stderr: afterMark(result.stderr) };
  }

  /** The ssh command for a call whose streams the caller holds. Both outputs begin after the line `MARK`. */
  buildCommand(call: ToolCall): string[] {
    return this.buildSsh('no', buildCallLine(call, this.login));
  }

  /** Calls that are under way finish first. */
  close(): void {
    this.master.stdin.end();
  }

  private readonly cut = (): void => {
    const { pid } = this.master;
    try {
      if (!this.ended && pid !== undefined) process.kill(-pid, 'SIGTERM');
    } catch {
      // It has just ended by itself.
    }
    rmSync(this.folder, { recursive: true, force: true });
  };

  private buildSsh(master: 'yes' | 'no', line: string): string[] {
    const sharing = [`ControlPath=${join(this.folder, 's')}`, `ControlMaster=${master}`];
    return buildSsh(this.host, this.login, [...sharing, ...OPTIONS], line);
  }
}

/** Kept for the life of the process, so that a controller does not log in every minute. */
const links = new Map<string, Promise<SshLink>>();

export async function holdLink(node: string, login: Login): Promise<SshLink> {
  const key = JSON.stringify([findAddress(node), login.sshUser, login.sudo]);
  const held = links.get(key);
  const link = await held?.catch(() => undefined);
  if (link?.isOpen) return link;
  if (links.get(key) === held) links.set(key, SshLink.open(node, login));
  return links.get(key) as Promise<SshLink>;
}
