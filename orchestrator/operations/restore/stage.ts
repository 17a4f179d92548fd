import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, rmSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { type DatabaseSpec, positionColumnOf } from '../../../agents/lib/protocol/spec';
import { flush } from '../../../agents/lib/system/files';
import { stagedFile } from '../../../agents/node/swap';
import type { Problem } from '../../../schemas/member-report';
import type { Observed } from '../../../schemas/observed';
import { formatBytes } from '../../core/decide/bytes';
import { Refusal } from '../../core/exit';
import { BadCopy, catchDamage, checkCopy, useFirstGood } from '../../snapshots/check';
import { appendPosition, beginHistory, verifyLoads } from '../../snapshots/files/position';
import { freeBytes } from '../../snapshots/files/scratch';
import type { Copy, Found } from '../../snapshots/found';
import { chooseTerm, type RestoredDatabase } from './decide/plan';

/** Left free for the databases that are being served meanwhile. */
const RESERVE_BYTES = 16 << 20;

export interface Staging {
  cluster: Observed;
  databases: DatabaseSpec[];
  signal?: AbortSignal;
}

export function discardStaged(databases: DatabaseSpec[]): void {
  for (const database of databases) rmSync(stagedFile(database), { force: true });
}

/** The host of a bundle may have none. */
const hasOvsdbTool = (): boolean =>
  (process.env.PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, 'ovsdb-tool')));

function makeRoom(databases: DatabaseSpec[], { bytes }: Found): void {
  discardStaged(databases);
  for (const database of databases) {
    const folder = dirname(database.file);
    mkdirSync(folder, { recursive: true });
    mkdirSync(dirname(stagedFile(database)), { recursive: true, mode: 0o700 });
    const [free, needed] = [freeBytes(folder), bytes + RESERVE_BYTES];
    if (free >= needed) continue;
    const why = `the restore needs ${formatBytes(needed)} in ${folder}, which has ${formatBytes(free)} free`;
    throw new Refusal({ code: 'no-room', why });
  }
}

export function requireSameSet({ contents }: Copy, databases: DatabaseSpec[]): void {
  if ('kind' in contents) return;
  const spell = (some: { key: string; name: string }[]): string =>
    some
      .map(({ key, name }) => `${name} (${key})`)
      .sort()
      .join(' and ');
  if (spell(contents) !== spell(databases))
    throw new BadCopy(
      'other-databases',
      `it holds ${spell(contents)}, and the cluster has ${spell(databases)}`,
    );
}

async function stageCopy(copy: Copy, { cluster, databases, signal }: Staging): Promise<RestoredDatabase[]> {
  requireSameSet(copy, databases);
  const specOf = (key: string): DatabaseSpec => {
    const spec = databases.find((each) => each.key === key);
    if (!spec) throw new Error(`the resource has no database ${key}`);
    return spec;
  };
  const checked = await checkCopy(copy, { fileFor: (key) => stagedFile(specOf(key)), signal });
  const positions = checked.map(({ database }) => database.position);
  const [history, tag] = [randomBytes(8).toString('hex'), randomBytes(4).toString('hex')];
  const beginning = { history, term: chooseTerm(cluster, positions), tag };
  const restored: RestoredDatabase[] = [];
  for (const { database, scan } of checked) {
    const spec = specOf(database.key);
    if (database.table !== spec.globalTable || database.column !== positionColumnOf(spec))
      throw new BadCopy(
        'other-databases',
        `its ${spec.key} keeps its position elsewhere than the resource's`,
      );
    const [file, record] = [stagedFile(spec), beginHistory(scan.record, beginning)];
    await appendPosition(file, scan, spec, record);
    if (hasOvsdbTool()) await catchDamage(database.file, () => verifyLoads(file, scan, spec, record, signal));
    chmodSync(file, 0o640);
    flush(file);
    restored.push({ key: spec.key, schema: database.schema, record, lastWrite: scan.lastWrite });
  }
  return restored;
}

/** Puts the first good copy beside this node's databases, verified and at the start of a new history. */
export async function stageSnapshot(
  found: Found,
  staging: Staging,
): Promise<{ restored: RestoredDatabase[]; warnings: Problem[] }> {
  makeRoom(staging.databases, found);
  const { result, warnings } = await useFirstGood(found, 'restored', (copy) => stageCopy(copy, staging));
  const why = 'ovsdb-tool is not installed here, so only the checksums were verified';
  return {
    restored: result,
    warnings: [...warnings, ...(hasOvsdbTool() ? [] : [{ code: 'not-loaded', why }])],
  };
}
