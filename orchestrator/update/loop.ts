import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../agents/errors';
import type { Observed } from '../../schemas/observed';
import { observe } from '../cluster/observe';
import { Halted, perform, type Run } from './actions';
import { nextStep } from './decide/next-step';
import { advance, type Goal, wait } from './decide/step';
import { Patience } from './patience';
import { retreat } from './retreat';

const POLL_INTERVAL = 300;

/** Observes, takes one step, and observes again. Gives the cluster as it ended, or retreats and throws. */
export async function runUpdate(run: Run, start: Goal): Promise<Observed> {
  let goal = start;
  let patience = new Patience(run);
  try {
    for (;;) {
      const seen = await observe(run.before.resource);
      if (run.signal.aborted) throw new Halted('interrupted', 'interrupted');
      const step = nextStep(seen.cluster, goal);
      if (step.kind === 'done') return seen.cluster;
      if (step.kind === 'halt') throw new Halted(step.code, step.why);
      if (step.kind !== 'wait' && (await perform(run, seen, step))) {
        goal = advance(goal, step);
        // A cleanup reaches the CIB later, and is repeated until it has: that is no progress.
        if (step.kind !== 'clear-failures') {
          patience = new Patience(run);
          continue;
        }
      }
      patience.endure(
        step.kind === 'wait' ? step : wait('cib-busy', `the CIB has not taken ${step.kind} yet`),
      );
      await sleep(POLL_INTERVAL);
    }
  } catch (error) {
    throw await retreat(run, goal, error instanceof Halted ? error : new Halted('error', messageOf(error)));
  }
}
