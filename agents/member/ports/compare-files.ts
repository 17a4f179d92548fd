import type { Fork, Verdict } from '../../../schemas/lost-writes';
import type { PositionRecord } from '../../../schemas/position';
import { compareRows, type PositionPlace } from '../../lib/ovsdb/compare-rows';
import { Replay } from '../../lib/ovsdb/replay';
import { countChangedRows, findTerms, traceStates } from '../../lib/ovsdb/trail';
import { type Evidence, markTrail, placeTrail } from '../rules/forks';

/** A database's current file. */
type Served = PositionPlace & { file: string };

/** From the file of the master that began the term of `record`. It has no marks if that was compacted since. */
export function readFork(served: Served, { at, forks }: PositionRecord, signal?: AbortSignal): Promise<Fork> {
  return Replay.use(served.file, signal, async (data) => {
    const terms = await findTerms(data, served);
    const span = { first: terms.get(forks[0]?.tag ?? ''), last: (terms.get(at.tag) ?? 0) - 1 };
    return { tag: at.tag, marks: markTrail(await traceStates(data, served, span)) };
  });
}

async function wroteNothingIn(tag: string, data: Replay, place: PositionPlace): Promise<boolean> {
  const began = (await findTerms(data, place)).get(tag) ?? 0;
  return began > 0 && Object.keys(await countChangedRows(data, place, began - 1)).length === 0;
}

/** What the set-aside `file` holds that the cluster lacks. */
export function findLostWrites(
  file: string,
  served: Served,
  { fork, wasMaster, ownTerm }: Evidence,
  signal?: AbortSignal,
): Promise<Verdict> {
  return Replay.use(file, signal, async (old): Promise<Verdict> => {
    if (ownTerm !== undefined && (await wroteNothingIn(ownTerm, old, served)))
      return { holds: 'nothing', rows: {} };
    const placing = fork && placeTrail(await traceStates(old, served), fork, wasMaster);
    if (placing?.kind === 'within') return { holds: 'nothing', rows: {} };
    if (placing?.kind === 'beyond')
      return { holds: 'lost', rows: await countChangedRows(old, served, placing.record) };

    // A row that only the new copy has may be one whose deletion was lost, so nothing less than equality will do.
    const counts = new Map<string, number>();
    await Replay.use(served.file, signal, async (current) => {
      for await (const { table } of compareRows(old, current, served))
        counts.set(table, (counts.get(table) ?? 0) + 1);
    });
    return { holds: counts.size === 0 ? 'nothing' : 'unknown', rows: Object.fromEntries(counts) };
  });
}
