import { randomUUID } from 'node:crypto';
import { messageOf } from '../../../../agents/lib/system/errors';
import type { S3Location } from '../../../../schemas/location';
import { Refusal } from '../../../core/exit';
import {
  ABANDONED_AFTER,
  byName,
  type Draft,
  isStoredName,
  LARGEST_MANIFEST,
  type Listing,
  MANIFEST,
  type Outcome,
  readPast,
  requireStoredNames,
  type Store,
} from '../store';
import { DEFAULT_RETRIES, S3Client } from './client';
import { hasCode } from './errors';
import { listObjects, listUploads } from './listing';
import { abortUpload, deleteObject, PART_SIZE, putObject, upload } from './upload';

/** In a snapshot's folder while that is being written or removed. Only such a folder is ever swept. */
const UNFINISHED = '.unfinished';
const PROBES = '.probes';
const PROBE_LIMIT = 15_000;
const READERS = 8;

/** When each file of a folder was written. */
type Folder = Map<string, number>;

const readStart = async (client: S3Client, key: string): Promise<string> =>
  (await readPast(client.download(key), LARGEST_MANIFEST)).toString('utf8', 0, LARGEST_MANIFEST);

/** S3 has no rename, so a snapshot is written in place, and its manifest makes it one. */
export class BucketStore implements Store {
  private readonly root: string;

  constructor(
    readonly location: S3Location,
    resource: string,
  ) {
    this.root = `${location.prefix && `${location.prefix}/`}${resource}/`;
  }

  /** Lists, writes, reads back and deletes: four requests, for all that snapshots need to be allowed. */
  async probe(): Promise<void> {
    const signal = AbortSignal.timeout(PROBE_LIMIT);
    const client = await S3Client.open(this.location, { ...DEFAULT_RETRIES, attempts: 2, signal });
    const token = randomUUID();
    const key = this.keyOf(PROBES, token);
    // First, since some servers create a bucket that is written to.
    await listObjects(client, key).next();
    const version = await putObject(client, key, Buffer.from(token));
    const remove = (): Promise<void> =>
      // A bucket with versions would keep every probe. To delete a version takes a permission of its own.
      version
        ? deleteObject(client, key, version).catch(() => deleteObject(client, key))
        : deleteObject(client, key);
    try {
      if ((await readStart(client, key)) !== token)
        throw new Error('the bucket does not keep what is written');
    } catch (error) {
      await remove().catch(() => undefined);
      throw error;
    }
    await remove();
  }

  async begin(snapshot: string): Promise<Draft> {
    requireStoredNames(snapshot);
    const client = await S3Client.open(this.location);
    await this.reserve(client, snapshot);
    const part = Buffer.allocUnsafe(PART_SIZE);
    let settled = false;
    return {
      put: async (file, content) => {
        requireStoredNames(file);
        await upload(client, this.keyOf(snapshot, file), content, part);
      },
      commit: async (manifest) => {
        await putObject(client, this.keyOf(snapshot, MANIFEST), Buffer.from(manifest));
        settled = true;
        await deleteObject(client, this.keyOf(snapshot, UNFINISHED)).catch(() => undefined);
        return { nodes: [], warnings: [] };
      },
      discard: async () => {
        if (settled) return;
        settled = true;
        await this.erase(client, snapshot).catch(() => undefined);
      },
    };
  }

  async list(): Promise<Listing> {
    const client = await S3Client.open(this.location);
    const names = [...(await this.listFolders(client))].flatMap(([name, files]) =>
      isStoredName(name) && files.has(MANIFEST) ? name : [],
    );
    const { snapshots, warnings }: Listing = { snapshots: [], warnings: [] };
    const read = async (): Promise<void> => {
      for (let name = names.pop(); name !== undefined; name = names.pop()) {
        try {
          const manifest = await readStart(client, this.keyOf(name, MANIFEST));
          snapshots.push({ name, copies: [{ manifest }] });
        } catch (error) {
          // A snapshot may be pruned meanwhile, be in an archive, or be another key's.
          if (hasCode(error, 'NoSuchKey')) continue;
          if (hasCode(error, 'InvalidObjectState', 'AccessDenied')) {
            warnings.push(`${name} in location ${this.location.name} cannot be read: ${messageOf(error)}`);
            continue;
          }
          names.length = 0;
          throw error;
        }
      }
    };
    await Promise.all(Array.from({ length: READERS }, read));
    return { snapshots: snapshots.sort(byName), warnings: warnings.sort() };
  }

  async *get(snapshot: string, file: string): AsyncGenerator<Buffer> {
    requireStoredNames(snapshot, file);
    try {
      yield* (await S3Client.open(this.location)).download(this.keyOf(snapshot, file));
    } catch (error) {
      const what = `${file} of ${snapshot} in location ${this.location.name}`;
      throw new Error(`cannot read ${what} (${messageOf(error)})`, { cause: error });
    }
  }

  async remove(snapshot: string): Promise<Outcome> {
    requireStoredNames(snapshot);
    const client = await S3Client.open(this.location);
    const files = (await this.listFolders(client, snapshot)).get(snapshot);
    if (files?.has(MANIFEST)) {
      // A bucket that is full must still be able to lose a snapshot.
      await putObject(client, this.keyOf(snapshot, UNFINISHED), Buffer.alloc(0)).catch(() => undefined);
      await this.erase(client, snapshot);
    }
    return { nodes: [], warnings: [] };
  }

  async sweep(now = Date.now()): Promise<void> {
    const client = await S3Client.open(this.location);
    const isOld = (modified: number): boolean => now - modified > ABANDONED_AFTER;
    for (const [name, files] of await this.listFolders(client)) {
      if (name === PROBES) {
        for (const [file, modified] of files)
          if (isStoredName(file) && isOld(modified)) await deleteObject(client, this.keyOf(name, file));
      }
      if (!isStoredName(name) || !files.has(UNFINISHED) || files.has(MANIFEST)) continue;
      if (![...files.values()].every(isOld)) continue;
      try {
        for await (const { key, id } of listUploads(client, this.keyOf(name, '')))
          await abortUpload(client, key, id);
      } catch (error) {
        if (!hasCode(error, 'AccessDenied', 'NotImplemented', 'NoSuchUpload')) throw error;
      }
      await this.erase(client, name);
    }
  }

  private keyOf(folder: string, file: string): string {
    return `${this.root}${folder}/${file}`;
  }

  private async listFolders(client: S3Client, only?: string): Promise<Map<string, Folder>> {
    const folders = new Map<string, Folder>();
    for await (const { key, modified } of listObjects(client, only ? this.keyOf(only, '') : this.root)) {
      const [name = '', file, ...deeper] = key.slice(this.root.length).split('/');
      if (!file || deeper.length > 0) continue;
      folders.set(name, (folders.get(name) ?? new Map<string, number>()).set(file, modified));
    }
    return folders;
  }

  /** Of two writers of one name, one is refused, where the server honours conditional writes. */
  private async reserve(client: S3Client, snapshot: string): Promise<void> {
    const why = `location ${this.location.name} already has a snapshot ${snapshot}`;
    const taken = new Refusal({ code: 'snapshot-exists', why });
    if ((await this.listFolders(client, snapshot)).size > 0) throw taken;
    const [key, token] = [this.keyOf(snapshot, UNFINISHED), randomUUID()];
    try {
      await putObject(client, key, Buffer.from(token), { 'if-none-match': '*' });
    } catch (error) {
      if (hasCode(error, 'NotImplemented')) await putObject(client, key, Buffer.from(token));
      else if (!hasCode(error, 'PreconditionFailed')) throw error;
      // It may be this writer's own, from an attempt whose reply was lost.
      else if ((await readStart(client, key)) !== token) throw taken;
    }
  }

  private async erase(client: S3Client, snapshot: string): Promise<void> {
    await deleteObject(client, this.keyOf(snapshot, MANIFEST));
    const files = (await this.listFolders(client, snapshot)).get(snapshot)?.keys() ?? [];
    for (const file of [...[...files].filter(isStoredName), UNFINISHED])
      await deleteObject(client, this.keyOf(snapshot, file));
  }
}
