import { join } from 'node:path';
import { Verification } from '../../schemas/snapshot';
import { isRemote } from '../nodes/tools';
import { withScratch } from './files/scratch';
import { catchDamage, type Checked, checkCopy, BadCopy, placeIn } from './check';
import { beginHistory, verifyLoads, appendPosition } from './files/position';
import type { Copy, Found } from './found';
import { findInFolder, findOrWarn, isFolder } from './list';
import type { LocationChoice } from './locations/open';
import { observeStored } from './observe';
import { runOnGateway } from './on-gateway';

interface VerifyOptions extends LocationChoice {
  resource?: string;
  /** Also has ovsdb-tool load each file, which takes as much memory as a server does. */
  deep?: boolean;
  signal?: AbortSignal;
}

const MARKER = beginHistory(undefined, { history: 'baton-snapshot-verify', term: 1, tag: '' });

function checkDeeply(copy: Copy, bytes: number, signal?: AbortSignal): Promise<Checked[]> {
  return withScratch(bytes, async (folder) => {
    const fileFor = (key: string): string => join(folder, `${encodeURIComponent(key)}.db`);
    const checked = await checkCopy(copy, { fileFor, signal });
    for (const { database, scan } of checked) {
      const [file, place] = [fileFor(database.key), placeIn(database)];
      await appendPosition(file, scan, place, MARKER);
      await catchDamage(database.file, () => verifyLoads(file, scan, place, MARKER, signal));
    }
    return checked;
  });
}

/** Reads every copy. */
async function verifySnapshot(found: Found, { deep, signal }: VerifyOptions): Promise<Verification> {
  const result: Verification = { name: found.name, good: true, copies: [], databases: [] };
  for (const copy of found.copies) {
    try {
      const checked = await (deep
        ? checkDeeply(copy, found.bytes, signal)
        : checkCopy(copy, { bytes: found.bytes, signal }));
      if (result.databases.length === 0) result.databases = checked.map(({ database }) => database);
      result.copies.push({ place: copy.place, problem: null });
    } catch (error) {
      if (!(error instanceof BadCopy)) throw error;
      result.good = false;
      result.copies.push({ place: copy.place, problem: { code: error.code, why: error.message } });
    }
  }
  return result;
}

/** A snapshot's folder is verified with no cluster. */
export async function verifyByName(name: string, options: VerifyOptions): Promise<Verification> {
  if (isFolder(name)) return verifySnapshot(await findInFolder(name), options);
  const seen = await observeStored(options);
  const { location, deep } = options;
  const { resource } = seen.cluster;
  // It takes ovsdb-tool, which only a node need have.
  if (deep && isRemote())
    return runOnGateway(Verification, ['verify', name], { resource, location, deep }, options);
  return verifySnapshot(await findOrWarn(seen, name, options), options);
}
