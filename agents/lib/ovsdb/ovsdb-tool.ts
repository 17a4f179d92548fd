import type { Deadline } from '../system/deadline';
import { measureSpareMemory } from '../system/memory';
import { runTool, ToolError, type ToolOptions } from '../system/run-tool';

/**
 * ovsdb-tool's last words, without the data that they quote: a map of options may hold a key. It may log before it
 * gives up, and what it quotes may have several lines.
 */
function explainFailure(stderr: string): string {
  return stderr
    .slice(Math.max(0, stderr.search(/^ovsdb-tool: /m)))
    .replace(/^ovsdb-tool: /, '')
    .replace(/^syntax ".*": (?=syntax error: |ovsdb error: |constraint violation: )/s, '')
    .replace(/^(constraint violation: )".*" (?=length \d+ is )/s, '$1a string of ');
}

/** Runs ovsdb-tool within `memory`, which is all that is spare unless given. No error quotes a row. */
export function runOvsdbTool(
  words: string[],
  deadline: Deadline,
  options: ToolOptions = {},
): Promise<string> {
  const { memory = measureSpareMemory() } = options;
  return runTool('ovsdb-tool', words, deadline, { ...options, memory }).catch((error: unknown) => {
    if (!(error instanceof ToolError && error.ending?.stderr)) throw error;
    throw new ToolError(explainFailure(error.ending.stderr), error.ending);
  });
}
