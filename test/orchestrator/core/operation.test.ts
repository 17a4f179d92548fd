import { expect, test } from 'vitest';
import { halt, wait } from '../../../orchestrator/core/decide/progress';
import { CommandError, describeFailure, Exit, Halted, Refusal } from '../../../orchestrator/core/exit';
import { runOperation, undoOnFailure } from '../../../orchestrator/core/operation';

const observe = () => Promise.resolve('seen');
const copying = () => wait('copying', 'n2 is copying');

test('it observes before each step, and gives what it saw last', async () => {
  let count = 0;
  const last = await runOperation<number, { kind: 'add' }>({
    observe: () => Promise.resolve(count),
    next: (seen) => ({ kind: seen < 3 ? 'add' : 'done' }),
    perform() {
      count++;
      return Promise.resolve(undefined);
    },
    timeout: 0,
  });
  expect(last).toBe(3);
});

test.for([
  ['a halt', { next: () => halt('broken', 'it broke') }, 'broken', 'it broke'],
  ['the timeout', { timeout: 100 }, 'copying', 'timed out after 0.1s: n2 is copying'],
  ["a wait's own limit", { limits: { copying: 100 } }, 'copying', 'timed out after 0.1s: n2 is copying'],
  ['the signal', { signal: AbortSignal.abort() }, 'interrupted', 'interrupted'],
] as const)('%s ends it', async ([, options, code, why]) => {
  await expect(runOperation({ observe, next: copying, ...options })).rejects.toMatchObject({ code, why });
});

test('an action that makes no progress does not restart the timeout', async () => {
  const stuck = { observe, next: () => ({ kind: 'retry' }), perform: () => Promise.resolve(copying()) };
  await expect(runOperation({ ...stuck, timeout: 400 })).rejects.toThrow('timed out');
});

test('what has just succeeded is not called interrupted', async () => {
  expect(await runOperation({ observe, next: () => ({ kind: 'done' }), signal: AbortSignal.abort() })).toBe(
    'seen',
  );
});

test('after an undo, a refusal no longer says that nothing was changed', async () => {
  const work = () => Promise.reject(new Refusal({ code: 'no-quorum', why: 'no quorum' }));
  const error = await undoOnFailure(work, () => Promise.resolve('It was taken back')).catch(
    (each: unknown) => each,
  );
  expect(describeFailure(error)).toEqual({
    outcome: 'failed',
    code: 'error',
    why: 'no quorum. It was taken back',
  });
});

test.for([
  [new Refusal({ code: 'busy', why: 'why' }), 'refused', 'busy'],
  [new CommandError(Exit.refused, 'why'), 'refused', 'declined'],
  [new Halted('broken', 'why'), 'failed', 'broken'],
  [new Error('why'), 'failed', 'other'],
] as const)('%s is told as %s, with the code %s', ([error, outcome, code]) => {
  expect(describeFailure(error, 'other')).toEqual({ outcome, code, why: 'why' });
});
