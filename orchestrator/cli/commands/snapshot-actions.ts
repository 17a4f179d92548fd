import type { Command } from 'commander';
import type { Problem } from '../../../schemas/member-report';
import type { Pruning, Restoration, SnapshotFailure, SnapshotReason } from '../../../schemas/snapshot';
import { chooseBackend } from '../../backends/choose';
import { CommandError, describeFailure, Exit, UsageError } from '../../core/exit';
import { confirm } from '../../core/terminal/confirm';
import { chooseSay, print, printJson, printResult, warn } from '../../core/terminal/print';
import { catchSignals } from '../../core/terminal/signals';
import { isRemote } from '../../nodes/tools';
import { restoreRaft } from '../../operations/restore/raft';
import { restoreSnapshot } from '../../operations/restore/restore';
import { createSnapshot, describeCreated } from '../../snapshots/create';
import { LATEST } from '../../snapshots/decide/names';
import { diffByName } from '../../snapshots/diff';
import {
  formatDiff,
  formatRestored,
  formatRestorePlan,
  formatSnapshots,
  formatVerification,
} from '../../snapshots/format';
import { type Catalogue, listSnapshots, readCatalogue } from '../../snapshots/list';
import type { LocationChoice } from '../../snapshots/locations/open';
import { requireStoredNames } from '../../snapshots/locations/store';
import { observeStored } from '../../snapshots/observe';
import { listExpired, listNamed, removeSnapshots } from '../../snapshots/prune';
import { verifyByName } from '../../snapshots/verify';

interface Options extends LocationChoice {
  resource?: string;
  json?: boolean;
  dryRun?: boolean;
  yes?: boolean;
}

type PruneOptions = Options & { keep?: number; olderThan?: number; reason?: SnapshotReason };

const warnOf = (problems: Problem[]): void => problems.forEach(({ why }) => warn(why));

/** A location that is missing from the answer makes it a degraded one; a node that cannot be asked need not. */
function setExit(problems: Problem[]): void {
  if (problems.some(({ code }) => code !== 'node-unread')) process.exitCode = Exit.degraded;
}

export async function create(
  name: string | undefined,
  options: Options & { reason: SnapshotReason },
): Promise<void> {
  if (name !== undefined) requireStoredNames(name);
  if (name === LATEST) throw new UsageError(`${LATEST} stands for the newest: choose another name`);
  const seen = await observeStored(options);
  const signal = isRemote() ? undefined : catchSignals();
  const created = await createSnapshot(seen, { ...options, name, signal }).catch((error: unknown) => {
    throw signal?.aborted ? new Error('interrupted; no snapshot was kept') : error;
  });
  warnOf(created.warnings);
  printResult(options.json, created, () => [`${describeCreated(created).replace(/^t/, 'T')}.`]);
}

export async function list(options: Options): Promise<void> {
  const listed = await listSnapshots(await observeStored(options), options);
  warnOf(listed.problems);
  printResult(options.json, listed, () => formatSnapshots(listed.snapshots));
  setExit(listed.problems);
}

export async function verify(name: string, options: Options & { deep?: boolean }): Promise<void> {
  const verification = await verifyByName(name, options);
  printResult(options.json, verification, () => formatVerification(verification));
  if (!verification.good) process.exitCode = verification.databases.length > 0 ? Exit.degraded : Exit.failed;
}

export async function diff(
  a: string,
  b: string | undefined,
  options: Options & { limit: number },
): Promise<void> {
  const result = await diffByName(a, b, options);
  warnOf(result.warnings);
  printResult(options.json, result, () => [formatDiff(result)]);
}

export async function restore(name: string, options: Options & { timeout: number }): Promise<void> {
  const say = chooseSay(options.json);
  const approve = async (plan: Restoration): Promise<boolean> => {
    say(...formatRestorePlan(plan));
    warnOf(plan.warnings);
    if (!options.dryRun) await confirm('Replace all data with this snapshot?', options);
    return !options.dryRun;
  };
  const backend = await chooseBackend(options);
  const call = { ...options, name, approve, say };
  const result = await (backend.name === 'raft'
    ? restoreRaft({ ...call, backend })
    : restoreSnapshot(await backend.observe(options.resource), { ...call, backend }));
  if (options.json) printJson(result);
  if (result.outcome === 'dry-run') {
    say('This was a dry run, and nothing was changed.');
    return;
  }
  say(...formatRestored(result));
  warnOf(result.warnings);
  if (result.warnings.length > 0) process.exitCode = Exit.degraded;
}

export async function prune(names: string[], options: PruneOptions): Promise<void> {
  const { keep, olderThan, reason } = options;
  if (names.length > 0 ? (keep ?? olderThan ?? reason) !== undefined : (keep ?? olderThan) === undefined)
    throw new UsageError('say what is to go: either by name, or with --keep or --older-than');
  const catalogue = await readCatalogue(await observeStored(options), { ...options, kept: false });
  const chosen =
    names.length > 0
      ? listNamed(catalogue, names, 'for kept files, see baton snapshot delete')
      : listExpired(catalogue, { ...options, keep: keep ?? 1 });
  await removeWithConsent(catalogue, chosen, options);
}

export async function remove(names: string[], options: Options): Promise<void> {
  const catalogue = await readCatalogue(await observeStored(options), options);
  await removeWithConsent(catalogue, listNamed(catalogue, names, 'see baton snapshot list'), options);
}

async function removeWithConsent(
  catalogue: Catalogue,
  chosen: Pruning['removed'],
  options: Options,
): Promise<void> {
  const { dryRun, json } = options;
  const placeOf = (location: string): string =>
    location ? ` in location ${location}` : ', which may be the only copy of its rows';
  const say = chooseSay(json);
  if (chosen.length === 0) say('No snapshot is to go.');
  else say('To be removed:', ...chosen.map(({ name, location }) => `  ${name}${placeOf(location)}`));
  if (chosen.length > 0 && !dryRun) await confirm('Remove them?', options);
  const result = dryRun
    ? { removed: chosen, problems: catalogue.problems }
    : await removeSnapshots(catalogue, chosen);
  warnOf(result.problems);
  if (json) printJson(result);
  else if (chosen.length > 0 && !dryRun) print(`Removed ${result.removed.length} of ${chosen.length}.`);
  setExit(result.problems);
}

/** With `--json`, a failure is JSON too. */
export function reporting<Operands extends unknown[]>(
  act: (...operands: Operands) => Promise<void>,
): (this: Command, ...operands: Operands) => Promise<void> {
  return async function (this: Command, ...operands: Operands): Promise<void> {
    try {
      await act(...operands);
    } catch (error) {
      const isUsage = error instanceof CommandError && error.exit === Exit.usage;
      const failure: SnapshotFailure = describeFailure(error, isUsage ? 'usage' : 'error');
      if (this.opts<Options>().json) printJson(failure);
      throw error;
    }
  };
}
