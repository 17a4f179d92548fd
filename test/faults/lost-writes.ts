import { expect } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import type { Write } from '../../orchestrator/lab/ledger/decide/writes';
import type { Ledger } from '../../orchestrator/lab/ledger/ledger';
import type { LedgerReport } from '../../orchestrator/lab/ledger/report';
import { entryKey, stampOf } from '../../orchestrator/lab/ledger/rows';
import { eventually, sh, status } from '../cluster/steps';
import type { Stage } from './harness';

/** The sets that status reports as lost writes, once every member has compared its old files. */
export function awaitLostWrites(lab: Lab) {
  return eventually(async () => {
    const { problems, members } = await status(lab);
    expect(problems.filter(({ code }) => code === 'comparing')).toEqual([]);
    const sets = members.flatMap(({ node, lostWrites }) => lostWrites.map((set) => ({ node, ...set })));
    expect(problems.filter(({ code }) => code === 'lost-writes')).toHaveLength(sets.length);
    return sets;
  }, 180_000);
}

/** What a database's file holds once it has had the write. */
const spellStamp = (ledger: string, write: Write): string =>
  JSON.stringify([entryKey(ledger), stampOf(write)]);

/** Looks for each lost write in the reported sets, and in what a power cut tore off. */
export async function traceLostWrites({ lab, torn }: Stage, ledger: Ledger, report: LedgerReport, sets) {
  const traces = await Promise.all(
    (['nb', 'sb'] as const).map(async (key, at) => {
      const stamps = report.databases[at]!.missing.map((write) => spellStamp(ledger.id, write));
      // Every earlier set has been dismissed, so a node's shelf holds just what it reports.
      const nodes = sets.filter(({ databases }) => key in databases).map(({ node }) => node);
      const shelves = await Promise.all(
        nodes.map((node) =>
          sh(lab, node, `grep -ah ledger-${ledger.id} /var/lib/ovn/baton/set-aside/*${key}_db.db || :`),
        ),
      );
      const unkept = stamps.filter((stamp) => !shelves.some((text) => text.includes(stamp)));
      return {
        kept: stamps.length - unkept.length,
        untraced: unkept.filter((stamp) => !torn[key].includes(stamp)),
      };
    }),
  );
  return { kept: traces[0]!.kept + traces[1]!.kept, untraced: traces.flatMap(({ untraced }) => untraced) };
}

/** As an operator would. */
export async function dismissLostWrites(lab: Lab, sets) {
  for (const { node, set } of sets) await sh(lab, node, `baton snapshot delete ${set} --yes`);
  if (sets.length > 0) await eventually(async () => expect(await awaitLostWrites(lab)).toEqual([]));
}
