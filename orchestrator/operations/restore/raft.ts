import { isDeepStrictEqual } from 'node:util';
import type { Restoration } from '../../../schemas/snapshot';
import type { RaftBackend } from '../../backends/raft/backend';
import { listPresent, listSeats } from '../../backends/raft/decide/seats';
import { openShell } from '../../backends/raft/files';
import { discardStaged, stageCluster } from '../../backends/raft/found';
import { withRepairLock } from '../../backends/raft/lock';
import type { RaftView } from '../../backends/raft/observe';
import {
  listDown,
  type Repair,
  requireFree,
  stopAll,
  switchCluster,
  whileHeld,
} from '../../backends/raft/replace';
import type { MemberCommands } from '../../core/backend';
import { describeFailure, Refusal, refuseIf } from '../../core/exit';
import { catchSignals, interruptibly, refuseIfAborted } from '../../core/terminal/signals';
import { useFirstGood } from '../../snapshots/check';
import { withScratch } from '../../snapshots/files/scratch';
import { findSnapshot } from '../../snapshots/list';
import { measureCluster, recallRecords } from '../../snapshots/observe';
import { refuseRaftRestore } from './decide/raft';
import { prepareSeeds, type Seed } from './raft-seeds';
import { listLastWrites, type RestoreCall } from './restore';

const WHAT = 'baton snapshot restore';

export interface RaftRestoreCall extends Omit<RestoreCall, 'backend'>, MemberCommands {
  backend: RaftBackend;
  resource?: string;
  down?: string[];
}

/** Nothing is stopped until every member has its new files beside the old ones. */
async function replaceData(
  repair: Repair,
  seen: RaftView,
  seeds: Seed[],
  recheck: () => Promise<RaftView>,
): ReturnType<typeof switchCluster> {
  const { backend, signal } = repair;
  const { cluster } = seen;
  const cids: Record<string, string> = {};
  try {
    repair.say('Sending the new files to the members.');
    for (const seed of seeds) {
      const founding = { ...seed, seats: listSeats(cluster, seed.key), signal };
      cids[seed.key] = await stageCluster(openShell(seen), founding).catch((error: unknown) => {
        refuseIfAborted(signal);
        throw new Refusal({ code: 'not-staged', why: describeFailure(error).why });
      });
    }
    const now = await recheck();
    refuseIfAborted(signal);
    const schemas = Object.fromEntries(seeds.map(({ key, schema }) => [key, schema]));
    return await whileHeld(backend, now, { nodes: listPresent(cluster), schemas }, async () => {
      await stopAll(repair, now, () => Promise.resolve());
      return switchCluster(repair, now, { cids });
    });
  } finally {
    await discardStaged(
      openShell(seen),
      seeds.flatMap(({ key }) => listSeats(cluster, key)),
    );
  }
}

async function restoreLocked(call: RaftRestoreCall, first: RaftView, down: string[]): Promise<Restoration> {
  const { backend, say, timeout } = call;
  const members = listPresent(first.cluster);
  const requireNoUpdate = await requireFree({ backend, commands: call }, first, members);
  const seen = await recallRecords(first);
  const { found, warnings: unseen } = await findSnapshot(seen, call.name, call);
  const { databases } = backend.specify(seen);

  /** The question may have stood for hours, and the seeds hold the records as they were before it. */
  async function recheck(): Promise<RaftView> {
    const now = await backend.observe();
    requireNoUpdate(now.cluster);
    refuseIf(refuseRaftRestore(now.cluster, down));
    const [before, after] = [seen, now].map(({ cluster }) => [
      listPresent(cluster),
      cluster.raft.records ?? seen.cluster.raft.records,
    ]);
    if (isDeepStrictEqual(before, after)) return now;
    throw new Refusal({ code: 'changed', why: "the members, or Baton's records, have changed meanwhile" });
  }

  return withScratch(3 * found.bytes + 2 * measureCluster(seen), async (folder) => {
    say(`Verifying ${found.name}.`);
    const { result, warnings } = await interruptibly((signal) =>
      useFirstGood(found, 'restored', (copy) => prepareSeeds({ seen, databases, folder, signal }, copy)),
    );
    const { name, created } = found;
    const plan: Restoration = {
      ...{ name, created, lastWrites: listLastWrites(result.seeds), node: seen.cluster.raft.own, members },
      ...{ outcome: 'dry-run', kept: [], warnings: [...unseen, ...warnings, ...result.notes] },
    };
    if (!(await call.approve(plan))) return plan;

    const repair = { backend, commands: call, say, timeout, signal: catchSignals() };
    const entry = { resource: seen.cluster.resource, what: WHAT, why: `to go back to ${name}` };
    const done = await backend.store.recordOutcome(entry, async () => ({
      ...(await replaceData(repair, seen, result.seeds, recheck)),
      why: `restored on ${members.join(', ')}`,
    }));
    const skew = result.notes.filter(({ code }) => code === 'schema-skew');
    return {
      ...plan,
      outcome: 'restored',
      kept: done.kept[plan.node] ?? [],
      warnings: [...skew, ...done.warnings],
    };
  });
}

/** Founds a new cluster from a snapshot, in place of the one that the members have. It may be repeated at any point. */
export async function restoreRaft(call: RaftRestoreCall): Promise<Restoration> {
  const seen = await call.backend.observe(call.resource);
  const down = listDown(seen.cluster, call.down);
  refuseIf(refuseRaftRestore(seen.cluster, down));
  return withRepairLock(call.backend, seen, WHAT, () => restoreLocked(call, seen, down));
}
