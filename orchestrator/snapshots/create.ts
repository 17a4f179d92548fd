import { randomBytes } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { BATON_VERSION } from '../../agents/lib/system/version';
import { BUILT_IN } from '../../schemas/location';
import { isRaft } from '../../schemas/observed';
import { CreatedSnapshot, type Manifest, type SnapshotReason } from '../../schemas/snapshot';
import type { View } from '../core/backend';
import { findUser, isRemote } from '../nodes/tools';
import { Refusal } from '../core/exit';
import { formatBytes } from '../core/decide/bytes';
import { withScratch } from './files/scratch';
import { nameSnapshot } from './decide/names';
import { snapshotBackendOf } from './backends/choose';
import { placeOf } from './list';
import { type LocationChoice, openLocation } from './locations/open';
import type { Store } from './locations/store';
import { validate } from './locations/validate';
import { runOnGateway } from './on-gateway';
import { findSources, guessBytes, takeDatabases } from './take';

interface CreateOptions extends LocationChoice {
  reason: SnapshotReason;
  /** By default, one made of the time and the reason. */
  name?: string;
  signal?: AbortSignal;
}

/** Validates the location now, whatever was known of it. It tells a want of privileges from a location that is broken. */
export async function requireWritable(seen: View, choice: LocationChoice): Promise<Store> {
  const store = await openLocation(seen, choice);
  const { name, phase, reason } = await validate(seen, store);
  if (phase === 'Available') return store;
  const why = `location ${name} is ${phase} (${reason ?? ''})`;
  if (name !== BUILT_IN || choice.sudo || process.geteuid?.() === 0)
    throw new Refusal({ code: 'location-unavailable', why });
  throw new Refusal({ code: 'not-root', why: `only root, or --sudo, may keep a snapshot: ${why}` });
}

/** It changes nothing in the cluster, and prints nothing. */
export async function createSnapshot(seen: View, options: CreateOptions): Promise<CreatedSnapshot> {
  const { reason, location, signal } = options;
  const resource = seen.cluster.resource;
  if (isRemote()) {
    const words = ['create', ...(options.name === undefined ? [] : [options.name])];
    return runOnGateway(CreatedSnapshot, words, { resource, location, reason }, options);
  }
  const sources = await findSources(seen);
  const store = await requireWritable(seen, options);

  const created = new Date().toISOString();
  const name = options.name ?? nameSnapshot(created, reason, randomBytes(2).toString('hex'));
  const draft = await store.begin(name);
  try {
    return await withScratch(guessBytes(seen), async (folder) => {
      const { source, databases } = await takeDatabases({ seen, folder, signal }, sources);
      for (const { file } of databases)
        await draft.put(file, createReadStream(join(folder, file), { signal }));
      const about = { resource, created, reason, by: findUser(), baton: BATON_VERSION, source };
      const clusterId = isRaft(seen.cluster) ? snapshotBackendOf(seen).history : undefined;
      const manifest: Manifest = { format: 1, ...about, clusterId, databases };
      const { nodes, warnings } = await draft.commit(`${JSON.stringify(manifest, undefined, 2)}\n`);
      return {
        name,
        location: store.location.name,
        places: nodes.length > 0 ? nodes : [placeOf(store)],
        created,
        reason,
        bytes: databases.reduce((sum, { bytes }) => sum + bytes, 0),
        databases: databases.map(({ key }) => key),
        source,
        warnings: warnings.map((why) => ({ code: 'fewer-copies', why })),
      };
    });
  } finally {
    await draft.discard();
  }
}

export function describeCreated({ name, bytes, source, location, places }: CreatedSnapshot): string {
  return `took the snapshot ${name} from ${source}: ${formatBytes(bytes)}, in location ${location} (${places.join(', ')})`;
}
