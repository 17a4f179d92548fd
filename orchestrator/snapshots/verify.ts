import { join } from 'node:path';
import type { Verification } from '../../schemas/snapshot';
import { withScratch } from './files/scratch';
import { blaming, type Checked, checkCopy, Flaw, placeIn } from './check';
import { beginHistory } from './decide/beginning';
import { proveFile, stampFile } from './files/stamp';
import type { Copy, Found } from './found';

export interface Verifying {
  /** Also has ovsdb-tool load each file, which takes as much memory as a server does. */
  deep?: boolean;
  signal?: AbortSignal;
}

const PROOF = beginHistory(undefined, { history: 'baton-snapshot-verify', term: 1, tag: '' });

function checkDeeply(copy: Copy, bytes: number, signal?: AbortSignal): Promise<Checked[]> {
  return withScratch(bytes, async (folder) => {
    const fileFor = (key: string): string => join(folder, `${encodeURIComponent(key)}.db`);
    const checked = await checkCopy(copy, { fileFor, signal });
    for (const { database, scan } of checked) {
      const [file, place] = [fileFor(database.key), placeIn(database)];
      await stampFile(file, scan, place, PROOF);
      await blaming(database.file, () => proveFile(file, scan, place, PROOF, signal));
    }
    return checked;
  });
}

/** Reads every copy. */
export async function verifySnapshot(found: Found, { deep, signal }: Verifying = {}): Promise<Verification> {
  const result: Verification = { name: found.name, good: true, copies: [], databases: [] };
  for (const copy of found.copies) {
    try {
      const checked = await (deep
        ? checkDeeply(copy, found.bytes, signal)
        : checkCopy(copy, { bytes: found.bytes, signal }));
      if (result.databases.length === 0) result.databases = checked.map(({ database }) => database);
      result.copies.push({ place: copy.place, problem: null });
    } catch (error) {
      if (!(error instanceof Flaw)) throw error;
      result.good = false;
      result.copies.push({ place: copy.place, problem: error.problem });
    }
  }
  return result;
}
