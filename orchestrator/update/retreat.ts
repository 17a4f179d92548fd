import { Deadline } from '../../agents/deadline';
import { messageOf } from '../../agents/errors';
import { findMaster, type Observed } from '../../schemas/observed';
import { addConstraints } from '../cluster/constraints';
import { observe } from '../cluster/observe';
import { CommandError, Exit } from '../exit';
import { type Halted, removeHandOver, type Run } from './actions';
import { findSuspect } from './decide/next-step';
import type { Goal } from './decide/step';

const SETTLE_LIMIT = 30_000;

async function keepSuspectOut(resource: string, goal: Goal): Promise<void> {
  await Deadline.after(SETTLE_LIMIT).until(async () => {
    const seen = await observe(resource);
    const node = findSuspect(seen.cluster, goal);
    return node === undefined || addConstraints(seen.cib, seen.resource, [{ kind: 'keep-out', node }]);
  }, 200);
}

function describeRemains(cluster: Observed, goal: Goal, { code }: Halted): string[] {
  const master = findMaster(cluster);
  const left = goal.nodes.filter((node) => !goal.accepted.includes(node));
  const keptOut = cluster.constraints.filter(({ kind }) => kind === 'keep-out');
  return [
    master ? `The master is on ${master.node}.` : 'There is no master at this moment: see baton status.',
    `Updated: ${goal.accepted.join(', ') || 'none'}. Not finished: ${left.join(', ') || 'none'}.`,
    ...keptOut.map(
      ({ node, id }) => `${node} is kept out by the constraint ${id}, so it cannot be promoted.`,
    ),
    `To go on, ${code === 'interrupted' ? '' : 'mend the cause and '}run baton update again` +
      (keptOut[0] ? `: it begins with ${keptOut[0].node}.` : '.'),
  ];
}

/**
 * Leaves the cluster safe after a halt, and gives the error that says what is left. It prints nothing
 * meanwhile: the terminal may be what was lost.
 */
export async function retreat({ before, journal }: Run, goal: Goal, halted: Halted): Promise<CommandError> {
  let remains: string[];
  try {
    await removeHandOver(before);
    if (halted.code !== 'interrupted') await keepSuspectOut(before.resource, goal);
    remains = describeRemains((await observe(before.resource)).cluster, goal, halted);
  } catch (error) {
    remains = [`Baton's constraints may be left (${messageOf(error)}). Run baton status on another node.`];
  }
  journal.record('halt', halted.message, { code: halted.code, remains });
  const lines = [`the update stopped: ${halted.message}`, ...remains, `The logs are in ${journal.folder}`];
  return new CommandError(Exit.failed, lines.join('\n'));
}
