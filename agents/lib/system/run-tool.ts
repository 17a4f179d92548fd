import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { resolve as resolvePath } from 'node:path';
import { type Deadline, TimeoutError } from './deadline';
import { codeOf } from './errors';
import { MemoryBound } from './memory';

// Agents start on every monitor, and execa alone would add half to their start-up time.

const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

export class ToolError extends Error {
  constructor(
    message: string,
    /** Set if the tool was started. */
    readonly ending?: { code: number | null; signal: NodeJS.Signals | null; stderr: string },
  ) {
    super(message);
  }
}

export interface ToolOptions {
  environment?: NodeJS.ProcessEnv;
  input?: string;
  /** An open file that the tool gets as descriptor 3. */
  descriptor?: number;
  /** For one of OVS's tools: the most that it may take, in bytes. */
  memory?: number;
  onSpawn?: (child: ChildProcess) => void;
}

const toolPath = (): string => (process.env.PATH ? `${process.env.PATH}:${SYSTEM_PATH}` : SYSTEM_PATH);

/** The file that `runTool` would run. */
export function findTool(tool: string): string | undefined {
  return toolPath()
    .split(':')
    .map((folder) => resolvePath(folder, tool))
    .find((file) => existsSync(file));
}

/** Pacemaker's tools change their defaults when they see an agent's variables, so those are left out. */
function toolEnvironment(): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name]) => /^(OVN_|OVS_|CIB_|PCMK_ipc_|TZ$)/.test(name));

  return { ...Object.fromEntries(kept), PATH: toolPath(), LC_ALL: 'C' };
}

/** Runs a short program and gives its output. It stays in the action's process group, and dies with it. */
export function runTool(
  tool: string,
  words: string[],
  deadline: Deadline,
  options: ToolOptions = {},
): Promise<string> {
  return new Promise((resolve, reject) => {
    const bound = options.memory === undefined ? undefined : new MemoryBound(tool, options.memory);
    const [program, operands] = bound?.command(words) ?? [tool, words];
    const child = spawn(program, operands, {
      env: { ...toolEnvironment(), ...options.environment },
      stdio: [
        options.input === undefined ? 'ignore' : 'pipe',
        'pipe',
        'pipe',
        options.descriptor ?? 'ignore',
      ],
    });
    bound?.watch(child);
    options.onSpawn?.(child);
    // Its exit status tells why it stopped reading.
    child.stdin?.on('error', () => undefined).end(options.input);
    const output: Buffer[] = [];
    const errors: Buffer[] = [];
    child.stdout?.on('data', (chunk: Buffer) => output.push(chunk));
    child.stderr?.on('data', (chunk: Buffer) => errors.push(chunk));
    const timer = setTimeout(() => {
      child.kill('SIGKILL');
      reject(new TimeoutError(`${tool} did not finish in time`));
    }, deadline.left);
    child.on('error', (error) => {
      clearTimeout(timer);
      reject(
        new ToolError(codeOf(error) === 'ENOENT' ? `${tool} is not installed` : `${tool}: ${error.message}`),
      );
    });
    child.on('close', (exit, signal) => {
      clearTimeout(timer);
      const said = Buffer.concat(errors).toString().trim();
      const why = said.split('\n').at(-1) || `${tool} ended with ${signal ?? `exit code ${String(exit)}`}`;
      if (exit === 0) resolve(Buffer.concat(output).toString());
      else reject(bound?.findShortage(said) ?? new ToolError(why, { code: exit, signal, stderr: said }));
    });
  });
}
