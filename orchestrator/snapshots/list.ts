import { basename, join, resolve } from 'node:path';
import { messageOf } from '../../agents/lib/system/errors';
import type { Problem } from '../../schemas/member-report';
import { ListedSnapshot, type SnapshotList } from '../../schemas/snapshot';
import type { View } from '../core/backend';
import { Refusal, UsageError } from '../core/exit';
import { warn } from '../core/terminal/print';
import { snapshotBackendOf } from './backends/choose';
import { readManifest } from './decide/manifest';
import { LATEST, newestFirst, readStamp } from './decide/names';
import { chooseLatest, isOwn } from './decide/ownership';
import { readPlainFile } from './files/copy';
import type { Copy, Found } from './found';
import { findKept } from './kept';
import { type LocationChoice, openAllLocations, openLocation } from './locations/open';
import { LARGEST_MANIFEST, MANIFEST, readPast, type Store } from './locations/store';

/** Without `location`, every one. */
export interface Scope extends LocationChoice {
  /** False leaves out the files that members have kept, as naming a location does. */
  kept?: boolean;
}

export interface Catalogue {
  /** The newest first, with those whose manifest cannot be read. */
  found: Found[];
  problems: Problem[];
  stores: Store[];
  /** The cluster's own, if it has one yet. */
  history?: string;
}

/** The address of a bucket, as people know it. */
export const placeOf = ({ location }: Store): string =>
  location.kind === 's3'
    ? ['s3:/', location.bucket, location.prefix].filter(Boolean).join('/')
    : location.path;

function describe(
  name: string,
  location: string | null,
  held: (Omit<Copy, 'contents'> & { manifest: string })[],
): Found {
  const read = held.map((copy) => ({ ...copy, manifest: readManifest(copy.manifest) }));
  const copies = read.map(({ manifest, ...copy }) => ({
    ...copy,
    contents: 'kind' in manifest ? manifest : manifest.databases,
  }));
  const [manifest] = read.flatMap((copy) => ('kind' in copy.manifest ? [] : copy.manifest));
  const [flaw] = read.flatMap((copy) => ('kind' in copy.manifest && !manifest ? copy.manifest : []));
  return {
    name,
    location,
    places: copies.map(({ place }) => place),
    created: manifest ? new Date(manifest.created).toISOString() : (readStamp(name) ?? ''),
    reason: manifest?.reason ?? '',
    bytes: manifest?.databases.reduce((sum, { bytes }) => sum + bytes, 0) ?? 0,
    databases: manifest?.databases.map(({ key }) => key) ?? [],
    copies,
    history: manifest?.clusterId ?? manifest?.databases[0]?.position?.history,
    flaw,
  };
}

async function findStored(store: Store): Promise<Pick<Catalogue, 'found' | 'problems'>> {
  const location = store.location.name;
  try {
    const { snapshots, warnings } = await store.list();
    const found = snapshots.map(({ name, copies }) => {
      const held = copies.map(({ node, manifest }) => ({
        place: node ?? placeOf(store),
        manifest,
        read: (file: string) => store.get(name, file, node),
      }));
      return describe(name, location, held);
    });
    return { found, problems: warnings.map((why) => ({ code: 'node-unread', why })) };
  } catch (error) {
    const why = `location ${location} was not looked at: ${messageOf(error)}`;
    return { found: [], problems: [{ code: 'location-unread', why }] };
  }
}

export async function readCatalogue(seen: View, scope: Scope): Promise<Catalogue> {
  const everywhere = scope.location === undefined;
  const stores = everywhere ? await openAllLocations(seen, scope) : [await openLocation(seen, scope)];
  const parts = await Promise.all([
    ...stores.map(findStored),
    ...(everywhere && scope.kept !== false ? [findKept(seen, scope)] : []),
  ]);
  return {
    found: parts.flatMap(({ found }) => found).sort(newestFirst),
    problems: parts.flatMap(({ problems }) => problems),
    stores,
    history: snapshotBackendOf(seen).history,
  };
}

/** Without the snapshots that another cluster may have put in a location that both use. */
export function leaveOutForeign(catalogue: Catalogue): Catalogue {
  return { ...catalogue, found: catalogue.found.filter((each) => isOwn(each, catalogue.history)) };
}

/** A snapshot whose manifest cannot be read is a problem, and no snapshot. */
export function summarise({ found, problems }: Catalogue): SnapshotList {
  const flaws = found.flatMap(({ name, location, flaw }) =>
    flaw ? { code: flaw.code, why: `${name} in location ${location ?? ''} is of no use: ${flaw.why}` } : [],
  );
  return {
    snapshots: found.filter(({ flaw }) => !flaw).map((each) => ListedSnapshot.parse(each)),
    problems: [...problems, ...flaws],
  };
}

export async function listSnapshots(seen: View, scope: Scope = {}): Promise<SnapshotList> {
  return summarise(await readCatalogue(seen, scope));
}

/** Whether an argument is the path of a snapshot's folder. No name has a slash. */
export const isFolder = (name: string): boolean => name.includes('/');

export async function findInFolder(path: string): Promise<Found> {
  const folder = resolve(path);
  const read = (file: string): AsyncIterable<Buffer> => readPlainFile(join(folder, file));
  try {
    const manifest = await readPast(read(MANIFEST), LARGEST_MANIFEST);
    if (manifest.length > LARGEST_MANIFEST) throw new Error(`its ${MANIFEST} is larger than 1 MiB`);
    return describe(basename(folder), null, [{ place: folder, manifest: manifest.toString(), read }]);
  } catch (error) {
    throw new UsageError(`${folder} is not a snapshot: ${messageOf(error)}`);
  }
}

/** `latest` is the newest snapshot even if it is damaged, and never a member's kept files. */
export async function findSnapshot(
  seen: View,
  name: string,
  scope: Scope,
): Promise<{ found: Found; warnings: Problem[] }> {
  if (isFolder(name)) return { found: await findInFolder(name), warnings: [] };
  const latest = name === LATEST;
  const catalogue = await readCatalogue(seen, { ...scope, kept: !latest });
  const { found: all, problems } = catalogue;
  const found = latest ? chooseLatest(all, catalogue.history) : all.find((each) => each.name === name);
  const unread = problems.find(({ code }) => code === 'location-unread');
  if (latest && unread) {
    const why = `the latest snapshot cannot be told, since ${unread.why}; name one, or a --location`;
    throw new Refusal({ code: unread.code, why });
  }
  if (found) return { found, warnings: latest ? problems : [] };
  const missing = `there is no snapshot${latest ? '' : ` named ${JSON.stringify(name.slice(0, 140))}`}`;
  const reasons = problems.map(({ why }) => `; ${why}`).join('');
  throw new UsageError(`${missing} (see baton snapshot list)${reasons}`);
}

/** As `findSnapshot`, but it prints the warnings. */
export async function findOrWarn(seen: View, name: string, scope: Scope): Promise<Found> {
  const { found, warnings } = await findSnapshot(seen, name, scope);
  for (const { why } of warnings) warn(why);
  return found;
}
