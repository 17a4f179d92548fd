import { existsSync, lstatSync, mkdirSync, readlinkSync, realpathSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { POSITION_KEY } from '../../../schemas/position';
import type { Deadline } from '../../lib/system/deadline';
import { type Choice, chooseFile, type Places } from './decide/choose-file';
import { codeOf } from '../../lib/system/errors';
import { flush, readIfReadable } from '../../lib/system/files';
import { Ocf, OcfError } from '../../ocf/exit-codes';
import { DATA_FOLDERS, databaseIn, OVN_DATABASES, type OvnFolders } from '../../lib/ovsdb/ovn-layout';
import { findUnitFiles } from './units';
import { runTool, ToolError } from '../../lib/system/run-tool';

// A database is always found by way of ovn-ctl's usual path. Where OVN's units keep it elsewhere, as on RPM systems, the
// first start leaves a link there. So the choice is made once, and holds for ovn-ctl and for any other agent too.

/** `root` is the top of the system's tree. */
export interface Installation {
  folders: OvnFolders;
  root?: string;
}

/** Where a member keeps its other copies. It shows that one has started on the usual files. */
const ownFolder = ({ data }: OvnFolders): string => join(data, 'baton');

const isLink = (file: string): boolean =>
  lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;

/** Files are replaced by renaming, which must not put a file in the place of a link, even of one whose file is lost. */
function follow(file: string): string {
  if (existsSync(file)) return realpathSync(file);
  return isLink(file) ? resolve(realpathSync(dirname(file)), readlinkSync(file)) : file;
}

/** A bundle may show one folder in several places. */
function listHolding(files: string[]): string[] {
  const found = new Map<string, string>();
  for (const file of files.filter((each) => existsSync(each))) {
    const { dev, ino, size } = statSync(file, { bigint: true });
    if (size > 0 && !found.has(`${dev} ${ino}`)) found.set(`${dev} ${ino}`, file);
  }
  return [...found.values()];
}

function observePlaces({ folders, root = '/' }: Installation, key: string): Places {
  const usual = databaseIn(folders.data, key);
  const units = folders.isDataGiven ? [] : findUnitFiles(key, folders.ovnCtl, root);
  const known = folders.isDataGiven ? [] : DATA_FOLDERS.map((folder) => databaseIn(join(root, folder), key));
  const isServed = isLink(usual) || existsSync(ownFolder(folders));
  const usualState = isServed ? 'served' : existsSync(usual) ? 'present' : 'absent';
  return { usual, usualState, units, holding: listHolding([usual, ...units, ...known]) };
}

/** The file of a database on this node. Once a member has started here, that takes no search. */
export function locateDatabase(installation: Installation, key: string): string {
  const usual = databaseIn(installation.folders.data, key);
  if (existsSync(usual)) return realpathSync(usual);
  try {
    return follow(chooseFile(observePlaces(installation, key)).file);
  } catch {
    // A user who may not look is told so by whatever opens the file.
    return usual;
  }
}

/** The signs that an agent leaves where it has made no folder of Baton's. */
async function wasServed(
  { run, settings }: OvnFolders,
  key: string,
  { usual, holding }: Places,
  deadline: Deadline,
): Promise<boolean> {
  const pid = Number(readIfReadable(join(run, `ovn${key}_db.pid`)));
  if (readIfReadable(`/proc/${pid}/cmdline`)?.split('\0').includes(usual)) return true;
  // The stock agent's backups have this file, but so has one that was set up by hand with the units.
  const isNewest = holding.every((file) => statSync(file).mtimeMs <= statSync(usual).mtimeMs);
  if (isNewest && existsSync(join(settings, `ovn${key}-active.conf`))) return true;
  return runTool('grep', ['-qF', POSITION_KEY, usual], deadline).then(
    () => true,
    (error: unknown) => (error instanceof ToolError ? false : Promise.reject(error as Error)),
  );
}

async function choose(installation: Installation, key: string, deadline: Deadline): Promise<Choice> {
  const places = observePlaces(installation, key);
  const choice = chooseFile(places);
  const looksCloser = choice.doubt !== undefined && places.usualState === 'present';
  return looksCloser && (await wasServed(installation.folders, key, places, deadline))
    ? chooseFile({ ...places, usualState: 'served' })
    : choice;
}

/** Gives each database's usual path and its file. Throws where a start could serve the wrong data, or none. */
export async function checkFiles(
  installation: Installation,
  deadline: Deadline,
): Promise<[string, string][]> {
  const chosen: [string, string][] = [];
  for (const { key } of OVN_DATABASES) {
    const { file, doubt } = await choose(installation, key, deadline);
    if (doubt !== undefined) throw new OcfError(Ocf.badArguments, doubt);
    chosen.push([databaseIn(installation.folders.data, key), file]);
  }
  return chosen;
}

/** Makes the choice last, whatever files and units come or go later. */
export async function settleFiles(installation: Installation, deadline: Deadline): Promise<void> {
  const chosen = await checkFiles(installation, deadline);
  for (const [usual, file] of chosen.filter(([usual, file]) => usual !== file)) {
    mkdirSync(dirname(usual), { recursive: true });
    symlinkSync(file, usual);
    flush(dirname(usual));
  }
  if (chosen.every(([usual]) => isLink(usual))) return;
  try {
    mkdirSync(ownFolder(installation.folders), { recursive: true, mode: 0o700 });
  } catch (error) {
    // A member starts on a full disk, and reports it.
    if (codeOf(error) !== 'ENOSPC' && codeOf(error) !== 'EDQUOT') throw error;
  }
}
