import { messageOf } from '../../agents/lib/system/errors';
import type { ListedSnapshot, Pruning } from '../../schemas/snapshot';
import type { View } from '../core/backend';
import { UsageError } from '../core/exit';
import { chooseExpired, type Retention } from './decide/retention';
import { type Catalogue, leaveOutForeign, readCatalogue, summarise } from './list';
import type { LocationChoice } from './locations/open';

interface PruneOptions extends LocationChoice, Omit<Retention, 'since'> {
  /** In milliseconds: only those that are older go. */
  olderThan?: number;
  signal?: AbortSignal;
}

type Chosen = Pruning['removed'][number];

const identify = ({ name, location }: ListedSnapshot): Chosen => ({ name, location: location ?? '' });

/** One whose manifest cannot be read may be a later Baton's: it neither counts nor goes. */
export function listExpired(catalogue: Catalogue, { keep, olderThan, reason }: PruneOptions): Chosen[] {
  const since = olderThan === undefined ? undefined : new Date(Date.now() - olderThan).toISOString();
  const { snapshots } = summarise(leaveOutForeign(catalogue));
  return chooseExpired(snapshots, { keep, since, reason }).map(identify);
}

export function listNamed({ found, problems }: Catalogue, names: string[], advice: string): Chosen[] {
  return [...new Set(names)].flatMap((name) => {
    const named = found.filter((each) => each.name === name);
    if (named.length > 0) return named.map(identify);
    const missing = `there is no snapshot named ${JSON.stringify(name.slice(0, 140))} (${advice})`;
    throw new UsageError([missing, ...problems.map(({ why }) => why)].join('; '));
  });
}

/** Also clears away what writers that died have left. */
export async function removeSnapshots(
  { found, stores, problems: unread }: Catalogue,
  chosen: Chosen[],
  signal?: AbortSignal,
): Promise<Pruning> {
  const result: Pruning = { removed: [], problems: [...unread] };
  const fail = (name: string, error: unknown): void =>
    void result.problems.push({ code: 'not-removed', why: `${name} was not removed: ${messageOf(error)}` });
  for (const { name, remove } of found) {
    const kept = chosen.find((each) => each.name === name && each.location === '');
    if (kept)
      await remove?.().then(
        () => result.removed.push(kept),
        (error: unknown) => fail(name, error),
      );
  }
  for (const store of stores) {
    for (const { name, location } of chosen.filter((each) => each.location === store.location.name)) {
      signal?.throwIfAborted();
      try {
        const { warnings } = await store.remove(name);
        const fresh = warnings.filter((why) => !result.problems.some((problem) => problem.why === why));
        result.problems.push(...fresh.map((why) => ({ code: 'node-unread', why })));
        result.removed.push({ name, location });
      } catch (error) {
        fail(name, error);
      }
    }
    // A location that cannot be swept could not be listed either, and is among the problems.
    await store.sweep().catch(() => undefined);
  }
  return result;
}

export async function pruneSnapshots(seen: View, options: PruneOptions): Promise<Pruning> {
  const catalogue = await readCatalogue(seen, { ...options, kept: false });
  return removeSnapshots(catalogue, listExpired(catalogue, options), options.signal);
}
