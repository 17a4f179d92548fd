import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readSync,
  type Stats,
  statSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { codeOf, messageOf } from '../../../agents/lib/system/errors';
import type { Section, Settings } from '../../../schemas/settings';
import { SettingsError } from './mistakes';
import { parseSettings } from './parse';
import { distrust, distrustPath } from './trust';

export const LARGEST_FILE = 64 * 1024;
export const USUAL_FILES = ['./baton.yaml', '/etc/baton/baton.yaml'];

/** A broken link is there, and is then reported. A folder that this user cannot enter shows no file. */
function isThere(file: string): boolean {
  try {
    lstatSync(file);
    return true;
  } catch {
    return false;
  }
}

/** The file to use when the command line names none. */
export const findSettingsFile = (): string | undefined =>
  process.env.BATON_CONFIG || USUAL_FILES.find(isThere);

function requirePlainFile(stats: Stats): void {
  if (stats.isFile()) return;
  const kind = stats.isDirectory() ? 'a directory' : stats.isFIFO() ? 'a pipe' : 'a device or a socket';
  throw new Error(`it is ${kind}, not a file`);
}

function readBytes(file: string): Buffer {
  // Opening a device can have effects, and opening a pipe waits for a writer.
  requirePlainFile(statSync(file));
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
  try {
    const stats = fstatSync(descriptor);
    requirePlainFile(stats);
    const why = distrust(file, stats) ?? distrustPath(file);
    if (why !== undefined) throw new Error(`it is not trusted with commands that run as root: ${why}`);
    const bytes = Buffer.alloc(LARGEST_FILE + 1);
    for (let size = 0; size <= LARGEST_FILE;) {
      const got = readSync(descriptor, bytes, size, bytes.length - size, null);
      if (got === 0) return bytes.subarray(0, size);
      size += got;
    }
    throw new Error(`it is larger than the limit of ${LARGEST_FILE / 1024} KiB`);
  } finally {
    closeSync(descriptor);
  }
}

const CAUSES: Record<string, string> = { ENOENT: 'there is no such file', EACCES: 'you may not read it' };

/** Throws a SettingsError. */
export function loadSettings(file: string): Settings {
  let bytes: Buffer;
  try {
    bytes = readBytes(file);
  } catch (error) {
    throw new SettingsError(file, [{ why: CAUSES[codeOf(error) ?? ''] ?? messageOf(error) }]);
  }
  const settings = parseSettings(file, bytes);
  const update = settings.update as Section | undefined;
  if (typeof update?.['log-dir'] === 'string') {
    update['log-dir'] = resolve(dirname(file), update['log-dir'].replace(/^~(?=\/|$)/, homedir));
  }
  return settings;
}
