import { chmodSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isSea } from 'node:sea';
import { moveDurably } from '../../../agents/lib/system/files';
import { readShipped } from '../../core/shipped';
import {
  CONTROLLER,
  type AgentDescription,
  formatLauncher,
  FORWARDER,
  OVNDB_SERVERS,
  OVSDB_SET,
} from '../../../agents/node/profiles';

export const AGENTS: AgentDescription[] = [OVNDB_SERVERS, OVSDB_SET, CONTROLLER, FORWARDER];

/** Where the .deb and the .rpm put the executable. */
export const PACKAGED_EXECUTABLE = '/usr/bin/baton';

interface AgentFile {
  path: string;
  content: Buffer;
  mode: number;
}

function isInPlace({ path, content, mode }: AgentFile): boolean {
  try {
    return (statSync(path).mode & 0o7777) === mode && readFileSync(path).equals(content);
  } catch {
    return false;
  }
}

/** Replaced in one step, since Pacemaker may run the file at any moment. Anyone may ask for meta-data. */
export function installFile({ path, content, mode }: AgentFile): void {
  const umask = process.umask(0o022);
  mkdirSync(dirname(path), { recursive: true });
  process.umask(umask);
  // A dot hides it from Pacemaker's list of agents.
  const temporary = join(dirname(path), `.installing-${process.pid}`);
  try {
    writeFileSync(temporary, content);
    chmodSync(temporary, mode);
    moveDurably(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}

/** A copy keeps the agent working when what installed it is moved, deleted or half-way through an upgrade. */
function copyProgram(name: string, folder: string): AgentFile | undefined {
  if (!isSea()) {
    return {
      path: join(folder, `${name}.cjs`),
      content: Buffer.from(readShipped(`agents/${name}.cjs`)),
      mode: 0o644,
    };
  }
  if (process.execPath === PACKAGED_EXECUTABLE) return undefined;
  return { path: join(folder, 'baton'), content: readFileSync(process.execPath), mode: 0o755 };
}

/** `stale` has the program first, so that the launcher never names one that is not there. */
export function planAgent(
  agent: AgentDescription,
  ocfRoot: string,
): { launcher: string; stale: AgentFile[] } {
  const copy = copyProgram(agent.name, join(ocfRoot, 'lib', 'baton'));
  const paths = { node: isSea() ? undefined : process.execPath, program: copy?.path ?? PACKAGED_EXECUTABLE };
  const launcher = join(ocfRoot, 'resource.d', 'baton', agent.name);
  const files = [
    ...(copy ? [copy] : []),
    { path: launcher, content: Buffer.from(formatLauncher(agent, paths)), mode: 0o755 },
  ];
  return { launcher, stale: files.filter((file) => !isInPlace(file)) };
}
