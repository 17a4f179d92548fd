import { expect, test } from 'vitest';
import { Deadline } from '../../../../agents/lib/system/deadline';

test('poll gives the first answer, even one that is false', async () => {
  const answers = [undefined, undefined, false, true];
  expect(await Deadline.after(60_000).poll(() => answers.shift(), 1)).toBe(false);
  expect(answers).toEqual([true]);
});

test.each([
  ['the time is up', Deadline.after(0), undefined],
  ['the signal is aborted', Deadline.after(600_000), AbortSignal.abort()],
])('poll asks once although %s', async (_, deadline, signal) => {
  let asked = 0;
  const ask = () => (++asked > 1 ? asked : undefined);
  expect(await deadline.poll(ask, 60_000, signal)).toBeUndefined();
  expect(asked).toBe(1);
});

test('a pause ends at the deadline, and a last question follows it', async () => {
  const deadline = Deadline.after(50);
  expect(await deadline.until(() => deadline.passed, 600_000)).toBe(true);
});

test('a deadline and those within it keep the time of their own timer', async () => {
  let now = 0;
  const timer = {
    uptime: () => now,
    sleep: (milliseconds: number) => Promise.resolve(void (now += milliseconds)),
  };
  const deadline = Deadline.after(3_600_000, timer);
  expect(await deadline.within(250_000).until(() => false, 60_000)).toBe(false);
  expect([now, deadline.left, deadline.passed]).toEqual([250_000, 3_350_000, false]);
});
