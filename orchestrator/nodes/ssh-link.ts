import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { joinForLogin } from '../core/decide/shell-words';
import { describeEnd, Tail } from '../core/terminal/last-lines';
import { LONGEST_OUTPUT, type ToolCall, type ToolResult } from './tool-call';

export interface Access {
  sshUser?: string;
  sudo?: boolean;
}

const LOGIN_LIMIT = 30_000;
/** A host that has lost its power closes nothing: it is given up after eight silent seconds. */
const OPTIONS = [
  'BatchMode=yes',
  'ConnectTimeout=10',
  'ServerAliveInterval=2',
  'ServerAliveCountMax=3',
  'ControlPersist=no',
  'ClearAllForwardings=yes',
].flatMap((option) => ['-o', option]);

/** Whatever comes before this line is a login script's. */
export const MARK = 'baton-begins';
const BEGIN = `PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/sbin; export PATH; echo ${MARK}; echo ${MARK} >&2`;
const RUN = `${BEGIN}; exec "$@"`;
const RUN_ON_CIB = `${BEGIN}; file=$(mktemp) || exit; trap 'rm -f "$file"' EXIT; trap exit HUP PIPE TERM; cat >"$file" && CIB_file=$file "$@"`;
/** Outlives Baton, however that ends, by just long enough to remove the socket's folder. */
const KEEPER = `trap '' PIPE; trap : TERM; "$@"; status=$?; rm -rf -- "$0"; exit "$status"`;

export function afterMark(output: string): string {
  const mark = new RegExp(`${MARK}(\n|$)`).exec(output);
  return mark ? output.slice(mark.index + mark[0].length) : output;
}

/** What the login shell is given. The tool is ended there too, so that no write lands long after it was given up. */
export function spellCall({ tool, args, env = {}, cib, timeout }: ToolCall, { sudo }: Access): string {
  return joinForLogin([
    ...(sudo ? ['sudo', '-n', '--'] : []),
    ...['sh', '-c', cib === undefined ? RUN : RUN_ON_CIB, 'baton'],
    ...['timeout', '-s', 'KILL', String(Math.ceil(timeout / 1000) + 1)],
    ...['env', ...Object.entries(env).map(([name, value]) => `${name}=${value}`), tool, ...args],
  ]);
}

/** A socket's path has at most 107 bytes, and ssh expands some characters in it. */
const makeFolder = (): string =>
  mkdtempSync(join(/^[\w./-]{1,60}$/.test(tmpdir()) ? tmpdir() : '/tmp', 'baton-ssh-'));

/** One multiplexed ssh connection. It lasts while this process holds its stdin open, and never holds the process up. */
export class SshLink {
  private readonly folder = makeFolder();
  private readonly master: ChildProcessWithoutNullStreams;
  private ended = false;

  private constructor(
    readonly host: string,
    private readonly access: Access,
  ) {
    const ssh = ['ssh', ...this.sshArguments('yes', `echo ${MARK}; exec cat`)];
    this.master = spawn('/bin/sh', ['-c', KEEPER, this.folder, ...ssh], { detached: true });
    const { stdin, stdout, stderr } = this.master;
    stdin.on('error', () => undefined);
    this.master.unref();
    for (const pipe of [stdin, stdout, stderr]) if (pipe instanceof Socket) pipe.unref();
    process.on('exit', this.cut);
    this.master.on('exit', () => {
      this.ended = true;
      process.off('exit', this.cut);
    });
  }

  /** Rejects with what ssh said. */
  static open(host: string, access: Access): Promise<SshLink> {
    const link = new SshLink(host, access);
    const { master } = link;
    const complaints = new Tail();
    let heard = '';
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
      master.stdout.on('data', (data) => {
        heard = `${heard.slice(-MARK.length)}${String(data)}`;
        if (!heard.includes(MARK)) return;
        clearTimeout(timer);
        resolve(link);
      });
    });
  }

  get isOpen(): boolean {
    return !this.ended && !this.master.stdin.writableEnded;
  }

  async run(call: ToolCall): Promise<ToolResult> {
    const { stdout, stderr, exitCode, signal, timedOut, isMaxBuffer } = await execa('ssh', this.spell(call), {
      input: call.cib ?? call.input ?? '',
      // Out of the terminal's process group, as a local tool is.
      detached: true,
      timeout: call.timeout,
      maxBuffer: LONGEST_OUTPUT,
      reject: false,
    });
    const output = { stdout: afterMark(stdout), stderr: afterMark(stderr) };
    // ssh may exit 0 though the end of what it wrote was dropped.
    return { ...output, exitCode: isMaxBuffer ? undefined : exitCode, signal, timedOut, isMaxBuffer };
  }

  /** ssh's arguments for a call whose streams the caller holds. Both outputs begin after the line `MARK`. */
  spell(call: ToolCall): string[] {
    return this.sshArguments('no', spellCall(call, this.access));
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

  private sshArguments(master: 'yes' | 'no', line: string): string[] {
    const { sshUser } = this.access;
    return [
      ...['-T', '-S', join(this.folder, 's'), '-o', `ControlMaster=${master}`, ...OPTIONS],
      ...(sshUser ? ['-l', sshUser] : []),
      ...['--', this.host, line],
    ];
  }
}
