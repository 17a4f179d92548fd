import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readIfReadable } from '../../lib/system/files';
import { databaseIn } from '../../lib/ovsdb/ovn-layout';

// The files are read, and systemd is not asked: these units are masked, and it knows nothing else of a masked unit.

/** A later folder's settings win. */
const UNIT_FOLDERS = ['/lib/systemd/system', '/usr/lib/systemd/system', '/etc/systemd/system'];

/** Those of OVN's rhel/ folder, and Debian's. */
const listUnits = (key: string): string[] => ['ovn-northd', `ovn-db@${key}`, `ovn-ovsdb-server-${key}`];

const readSettings = (file: string): string => (readIfReadable(file) ?? '').replace(/^\s*[#;].*/gm, '');

const listDropIns = (folder: string): string[] =>
  (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => name.endsWith('.conf'))
    .sort()
    .map((name) => join(folder, name));

/** The unit, its drop-ins and its environment files, each after those that it overrides. */
function readUnit(unit: string, key: string, root: string): string {
  const names = new Set([unit.replace(/@.*/, '@'), unit]);
  const files = UNIT_FOLDERS.flatMap((folder) =>
    [...names].map((name) => join(root, folder, `${name}.service`)),
  );
  const text = [...files, ...files.flatMap((file) => listDropIns(`${file}.d`))].map(readSettings).join('\n');
  const environment = [...text.matchAll(/^\s*EnvironmentFile\s*=\s*-?(\S+)/gm)].map(([, file = '']) =>
    readSettings(join(root, file.replaceAll('%i', key))),
  );
  return [text, ...environment].join('\n');
}

const lastPath = (text: string, name: string): string | undefined =>
  [...text.matchAll(new RegExp(`(?<![\\w-])${name}=["']?(/[^\\s"']*)`, 'g'))].at(-1)?.[1];

/** The files to which the units that run `ovnCtl` move a database. A container's image may have units, but never ran them. */
export function findUnitFiles(key: string, ovnCtl: string, root = '/'): string[] {
  if (readIfReadable(join(root, 'proc/1/comm'))?.trim() !== 'systemd') return [];
  return listUnits(key).flatMap((unit) => {
    const text = readUnit(unit, key, root);
    const folder = lastPath(text, 'OVN_DBDIR');
    const file = lastPath(text, `--db-${key}-file`) ?? (folder && databaseIn(folder, key));
    return file && text.includes(ovnCtl) ? join(root, file) : [];
  });
}
