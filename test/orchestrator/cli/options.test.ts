import { expect, test } from 'vitest';
import { parseDuration } from '../../../orchestrator/cli/options';
import { formatDuration } from '../../../orchestrator/core/terminal/duration';

test.each([
  ['90', 90_000],
  ['90s', 90_000],
  [' 10 Min', 600_000],
  ['1.5h', 5_400_000],
])('reads %j', (text, milliseconds) => {
  expect(parseDuration(text)).toBe(milliseconds);
});

test.each(['', '0', '-5s', '5ms', 'soon', '25h', '1e3'])('refuses %j', (text) => {
  expect(() => parseDuration(text)).toThrow('from 1s to 24h');
});

test('writes seconds, then minutes', () => {
  expect([1234, 5000, 59_990, 125_000].map(formatDuration)).toEqual(['1.2s', '5s', '1m', '2m5s']);
});
