import { messageOf } from '../../agents/lib/system/errors';
import type { Outcome } from '../../schemas/controller';
import type { ControllerSettings } from '../../schemas/controller-parameters';
import type { Observation } from '../backends/pacemaker/observe';
import { createSnapshot } from '../snapshots/create';
import { leaveOutForeign, readCatalogue, summarise } from '../snapshots/list';
import { findLocation, requireLocations } from '../snapshots/locations/registry';
import { pruneSnapshots } from '../snapshots/prune';
import { findSnapshotDue, findWhyNotNow } from './decide/schedule';

/** So that the metrics learn of snapshots that others have taken. */
const LIST_EVERY = 900_000;
const WHILE_BUSY = 30_000;

export async function snapshotWhenDue(
  seen: Observation,
  settings: ControllerSettings,
  signal: AbortSignal,
): Promise<Outcome> {
  const { name, validationFrequency = settings.validation_frequency } = findLocation(
    requireLocations(seen),
    settings.snapshot_location,
  );
  const interval = settings.snapshot_interval;
  // A location that is never validated is one whose requests cost money.
  const listEvery = validationFrequency === 0 ? Infinity : LIST_EVERY;
  if (interval === 0 && listEvery === Infinity) return { dueIn: Infinity };

  const choice = { sshUser: settings.ssh_user, sudo: settings.sudo, location: name, signal };
  const { snapshots, problems } = summarise(leaveOutForeign(await readCatalogue(seen, choice)));
  const unread = problems.find(({ code }) => code === 'location-unread');
  if (unread) return { dueIn: 0, error: unread.why };
  const times = snapshots.map(({ created, reason }) => ({ created: Date.parse(created), reason }));
  const holdings = { location: name, count: snapshots.length, newest: snapshots[0]?.created ?? null };
  const notes = problems.map(({ why }) => why);
  const dueIn = findSnapshotDue(times, { interval, now: Date.now() });
  if (dueIn > 0) return { dueIn: Math.min(dueIn, listEvery), holdings, notes };
  const busy = findWhyNotNow(seen.cluster);
  if (busy) {
    notes.push(`a snapshot waits, since ${busy}`);
    return { dueIn: Math.min(WHILE_BUSY, interval), holdings, notes };
  }

  const done: string[] = [];
  try {
    const taken = await createSnapshot(seen, { ...choice, reason: 'scheduled' });
    done.push(`took ${taken.name}, in ${name}`);
    notes.push(...taken.warnings.map(({ why }) => why));
    Object.assign(holdings, { count: holdings.count + 1, newest: taken.created });
    // Only now, so that failures never wear down what is there.
    const keep = settings.snapshot_keep;
    const pruned = await pruneSnapshots(seen, { ...choice, reason: 'scheduled', keep });
    done.push(...pruned.removed.map((each) => `removed ${each.name}, from ${name}`));
    notes.push(...pruned.problems.map(({ why }) => why));
    holdings.count -= pruned.removed.length;
    const next = Date.parse(taken.created) + interval - Date.now();
    const error = pruned.problems.find(({ code }) => code !== 'node-unread')?.why;
    return { dueIn: Math.min(Math.max(0, next), listEvery), holdings, done, notes, error };
  } catch (error) {
    return { dueIn: 0, holdings, done, notes, error: messageOf(error) };
  }
}
