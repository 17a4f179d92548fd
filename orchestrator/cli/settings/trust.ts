import { lstatSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';

const GROUP_WRITE = 0o020;
const OTHER_WRITE = 0o002;
const STICKY = 0o1000;
const MOST_LINKS = 40;

/** Root, this user, and whoever became root through sudo. */
function isTrusted(uid: number): boolean {
  const self = process.geteuid?.();
  return uid === 0 || uid === self || (self === 0 && String(uid) === process.env.SUDO_UID);
}

const readTable = (file: string): string[][] =>
  readFileSync(file, 'utf8')
    .split('\n')
    .map((line) => line.split(':'));

/** Many systems give each user a group of their own, and make all their folders writable by it. */
function isPrivateGroup(gid: number): boolean {
  const [name, , , members] = readTable('/etc/group').find((entry) => entry[2] === String(gid)) ?? [];
  const users = readTable('/etc/passwd').filter((entry) => entry[3] === String(gid));
  const isOwner = ([user, , uid]: string[]): boolean => user === name && isTrusted(Number(uid));
  return (members === '' || members === name) && users.length > 0 && users.every(isOwner);
}

/** Why another user could have written, or put in place, what is at `path`. */
export function distrust(path: string, stats: Stats): string | undefined {
  if (!isTrusted(stats.uid)) return `${path} belongs to another user (uid ${stats.uid})`;
  const folder = stats.isDirectory();
  if (stats.isSymbolicLink() || (folder && stats.mode & STICKY)) return undefined;
  const open =
    stats.mode & OTHER_WRITE || (stats.mode & GROUP_WRITE && !(folder && isPrivateGroup(stats.gid)));
  return open ? `others may write to ${path} (chmod go-w mends that)` : undefined;
}

/** The same, for every folder and link on the way to `file`. */
export function distrustPath(file: string): string | undefined {
  const ahead = (isAbsolute(file) ? file : `${process.cwd()}/${file}`).split('/');
  let here = '/';
  let links = 0;
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    const path = name === '..' ? dirname(here) : join(here, name);
    const stats = lstatSync(path);
    const why = distrust(path, stats);
    if (why !== undefined) return why;
    if (!stats.isSymbolicLink()) {
      here = path;
      continue;
    }
    if (++links > MOST_LINKS) return `${path} is a link in a loop`;
    const target = readlinkSync(path);
    if (isAbsolute(target)) here = '/';
    ahead.unshift(...target.split('/'));
  }
  return undefined;
}
