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
}

export function describeFailure({ stderr, exitCode, signal, timedOut }: ToolResult): string {
  if (timedOut) return 'it did not answer';
  return stderr.trim().split(/\r?\n/).slice(0, 3).join('; ') || `exit ${exitCode ?? signal ?? '?'}`;
}

/** How Pacemaker's tools exit where it is not running, or may not be asked. */
export const NOT_CONNECTED = 102;
