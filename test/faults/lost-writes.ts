import { expect } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { eventually, sh, status } from '../cluster/steps';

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

/** Dismisses whatever is reported, as an operator would, and gives what that was. */
export async function dismissLostWrites(lab: Lab) {
  const sets = await awaitLostWrites(lab);
  for (const { node, set } of sets) await sh(lab, node, `baton snapshot delete ${set} --yes`);
  if (sets.length > 0) await eventually(async () => expect(await awaitLostWrites(lab)).toEqual([]));
  return sets;
}
