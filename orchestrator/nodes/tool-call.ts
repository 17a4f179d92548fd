import { execa } from 'execa';
import { describeEnd } from '../core/terminal/last-lines';

export class ToolError extends Error {
  constructor(
    message: string,
    /** Pacemaker's exit code, as `crm_error --exit` lists them. Without one, a write may have been made. */
    readonly exitCode: number | undefined,
    readonly stdout = '',
  ) {
    super(message);
  }
}

export interface ToolCall {
  tool: string;
  args: string[];
  input?: string;
  env?: Record<string, string>;
  /** The text of a CIB that the tool reads in place of the live one. It excludes `input`. */
  cib?: string;
  /** Milliseconds. */
  timeout: number;
}

export interface ToolResult {
  stdout: string;
  stderr: string;
  exitCode?: number;
  signal?: string;
  timedOut: boolean;
  /** Whether the output was cut short at `LONGEST_OUTPUT`. */
  isMaxBuffer: boolean;
  /** Such as `ENOENT`, if the program could not be started. */
  code?: string;
}

/** In bytes. */
const LONGEST_OUTPUT = 100e6;

/** Runs a program on this machine. It has succeeded only if `exitCode` is 0. */
export async function execute(
  [program = '', ...args]: string[],
  { input = '', env, timeout }: Pick<ToolCall, 'input' | 'env' | 'timeout'>,
): Promise<ToolResult> {
  const { stdout, stderr, exitCode, signal, timedOut, isMaxBuffer, code } = await execa(program, args, {
    input,
    env,
    // Out of the terminal's process group: a second Ctrl-C must not kill the removal of a constraint.
    detached: true,
    timeout,
    maxBuffer: LONGEST_OUTPUT,
    reject: false,
  });
  // A program may exit 0 though the end of what it wrote was dropped.
  const result = { stdout, stderr, signal, timedOut, isMaxBuffer, code };
  return isMaxBuffer ? result : { ...result, exitCode };
}

/** The standard output is left out: it may be a CIB, with the passwords of its fence devices. */
export function describeExit({ stderr, exitCode, signal, timedOut, isMaxBuffer }: ToolResult): string {
  if (isMaxBuffer) return `its output is longer than ${LONGEST_OUTPUT / 1e6} MB`;
  return describeEnd(timedOut ? 'it did not answer' : `exit ${exitCode ?? signal ?? '?'}`, stderr);
}

/** How cibadmin exits for a patch against a CIB that has changed since. */
export const OUT_OF_DATE = 103;
/** How Pacemaker's tools exit where it is not running, or may not be asked. */
export const NOT_CONNECTED = 102;
/** How a shell exits where there is no such program. */
export const NOT_INSTALLED = 127;
