import { execa } from 'execa';

const TIMEOUT = 60_000;

export class ToolError extends Error {
  constructor(
    message: string,
    /** Pacemaker's exit code, as `crm_error --exit` lists them. */
    readonly exitCode: number | undefined,
  ) {
    super(message);
  }
}

/** Runs one of Pacemaker's tools and gives its output. Any failure is a ToolError. */
export async function runTool(
  tool: string,
  args: string[],
  options: { input?: string; env?: Record<string, string> } = {},
): Promise<string> {
  const result = await execa(tool, args, {
    input: options.input ?? '',
    // The tools are in sbin, which a member of haclient seldom has on the PATH.
    env: { PATH: `${process.env.PATH ?? '/usr/bin'}:/usr/sbin`, ...options.env },
    // Out of the terminal's process group: a second Ctrl-C must not kill the removal of a constraint.
    detached: true,
    timeout: TIMEOUT,
    reject: false,
  });
  if (!result.failed) return result.stdout;
  if (result.code === 'ENOENT') {
    throw new ToolError(`${tool} is not installed: run baton on a node of the cluster`, undefined);
  }
  const said = result.stderr.trim().split('\n').slice(0, 3).join('; ');
  const why = result.timedOut
    ? 'it did not answer'
    : said || `exit ${result.exitCode ?? result.signal ?? '?'}`;
  throw new ToolError(`${tool} failed: ${why}`, result.exitCode);
}
