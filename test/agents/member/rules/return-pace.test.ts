import { expect, test } from 'vitest';
import { paceReturn, RETURN_MILLISECONDS } from '../../../../agents/member/rules/return-pace';

/** Against a server that takes `cost` for each client. Gives its longest queue, and when the last has its copy. */
function play(megabytes: number, clients: number, cost: number) {
  const served: { hungUp: number; begin: number }[] = [];
  let [now, due, free, longest] = [0, 0, 0, 0];
  while (served.length < clients) {
    const returned = served.filter(({ hungUp }) => now - hungUp > RETURN_MILLISECONDS).length;
    const busyMilliseconds = served.filter(({ begin }) => begin < now).length * cost;
    const { count, leastMilliseconds, mostMilliseconds } = paceReturn({
      bytes: megabytes * 1e6,
      clients,
      returned,
      busyMilliseconds,
      lateMilliseconds: now - due,
    });
    for (let left = Math.min(count, clients - served.length); left > 0; left--) {
      const begin = Math.max(free, now + RETURN_MILLISECONDS);
      served.push({ hungUp: now, begin });
      free = begin + cost;
      longest = Math.max(longest, free - now - RETURN_MILLISECONDS);
    }
    const latest = now + mostMilliseconds;
    due = now += leastMilliseconds;
    for (const { begin } of served) if (begin <= now && now < latest) now = Math.max(now, begin + cost);
  }
  return { longest, done: free };
}

test.for([
  [6, 130],
  [6, 300],
  [6, 1200],
  [58, 660],
  [58, 2000],
])(
  'a fleet at %i MB and %i ms a copy never queues for long, and wastes little time',
  ([megabytes = 0, cost = 0]) => {
    const { longest, done } = play(megabytes, 50, cost);
    expect(longest).toBeLessThanOrEqual(Math.max(3 * cost, 2 * RETURN_MILLISECONDS));
    // Each waits for an idle server, and then takes its way back, of which a long copy hides nothing.
    const each = cost > RETURN_MILLISECONDS ? cost + RETURN_MILLISECONDS : 1.6 * cost;
    expect(done).toBeLessThanOrEqual(50 * each + 3 * RETURN_MILLISECONDS);
  },
);

test('clients that take little are not kept waiting as if they took a whole copy', () => {
  expect(play(58, 1000, 2).done).toBeLessThan(20_000);
});

test('a few clients, or those of a small database, go at once', () => {
  const start = { returned: 0, busyMilliseconds: 0, lateMilliseconds: 0 };
  expect(paceReturn({ bytes: 200e6, clients: 5, ...start }).count).toBe(5);
  expect(paceReturn({ bytes: 50_000, clients: 200, ...start }).count).toBeGreaterThanOrEqual(200);
});

test('a server that is busy with other work slows the pace only so far', () => {
  const { leastMilliseconds, mostMilliseconds } = paceReturn({
    bytes: 58e6,
    clients: 50,
    returned: 1,
    busyMilliseconds: 600_000,
    lateMilliseconds: 0,
  });
  expect(Math.max(leastMilliseconds, mostMilliseconds)).toBeLessThan(7000);
});
