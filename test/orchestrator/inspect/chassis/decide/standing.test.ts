import { expect, test } from 'vitest';
import { findFrozen } from '../../../../../orchestrator/inspect/chassis/decide/findings';
import { isHostname } from '../../../../../orchestrator/inspect/chassis/decide/names';
import { judgeConnected, judgeStanding } from '../../../../../orchestrator/inspect/chassis/decide/standing';

const NOW = 1e12;
const HOUR = 3600;
const ago = (seconds?: number) => (seconds === undefined ? undefined : NOW - seconds * 1000);

// The last request is number 9. Times are in seconds.
test.each([
  ['it has answered', { answer: 9, answered: HOUR, requested: HOUR }, 'caught-up'],
  ['the request is a moment old', { answer: 8, answered: HOUR, requested: 2 }, 'behind'],
  ['the request is old', { answer: 8, answered: HOUR, requested: 31 }, 'frozen'],
  ["the request's time is not noted yet", { answer: 8, answered: HOUR }, 'behind'],
  ['it is working through earlier requests', { answer: 5, answered: 3, requested: 60 }, 'behind'],
  ['its clock is far ahead', { answer: 8, answered: -HOUR, requested: 60 }, 'frozen'],
  ['it may have just registered', { answer: 0, requested: HOUR }, 'doubtful'],
  ['it has never answered, even while watched', { answer: 0, requested: HOUR, watched: 5 }, 'frozen'],
  ['requests have come in a burst', { answer: 6, answered: HOUR, requested: 1 }, 'doubtful'],
  [
    'requests keep coming, and it answers none',
    { answer: 6, answered: HOUR, requested: 1, watched: 5 },
    'frozen',
  ],
  ['it has been watched for long', { answer: 8, answered: 1, watched: 30 }, 'frozen'],
  ['its answer is from before a restore', { answer: 12, answered: HOUR, requested: HOUR }, 'unknown'],
])('%s', (_, { answer, answered, requested, watched = 0 }: Record<string, number>, standing) => {
  const chassis = {
    name: 'a',
    remote: false,
    report: { uuid: 'u', nbCfg: answer, time: ago(answered) ?? 0 },
  };
  const fleet = { chassis: [chassis], nbCfg: 9, requested: ago(requested) };
  expect(judgeStanding(fleet, chassis, NOW, watched * 1000)).toBe(standing);
  expect(judgeStanding(fleet, { ...chassis, remote: true }, NOW, watched * 1000)).toBe('unknown');
  expect(judgeStanding({ ...fleet, silenced: 'off' }, chassis, NOW, watched * 1000)).toBe('unknown');
});

test.each([
  ['it is among the clients', ['a', 'b'], [['b']], true],
  ['only those that follow are', ['b', 'central'], [['b']], false],
  ['no one outside is', ['central'], [], false],
  ['a relay hides them all', ['relay'], [['b']], undefined],
  ['someone unknown is connected', ['relay'], [], undefined],
])('connected: %s', (_, clients, followers, connected) => {
  const connections = { clients: new Set(clients), central: ['central'], followers };
  expect(judgeConnected(['a'], connections)).toBe(connected);
  expect(judgeConnected(['central'], connections)).toBeUndefined();
});

test('thousands of frozen chassis make one short finding for each cause', () => {
  const frozen = Array.from({ length: 5000 }, (_, at) => ({
    name: at === 1 ? '-- destroy' : `hv${at}`,
    uuid: `row-${at}`,
    remote: false,
    connected: [true, false, undefined][at % 3],
  }));
  const findings = findFrozen({ chassis: frozen, nbCfg: 1 }, frozen, []);
  expect(findings.map(({ why }) => /\d+ more do not follow northd: (\w+ \w+)/.exec(why)?.[1])).toEqual([
    'still connected',
    'either gone',
    'not connected',
  ]);
  expect(findings[2]!.mend).toMatch(/^ovn-sbctl -- destroy Chassis row-1 -- chassis-del hv4 /);
  expect(JSON.stringify(findings).length).toBeLessThan(2000);
});

test('only a host name or an address is handed to ssh', () => {
  expect(['hv1', 'hv-1.example.org', '192.0.2.1', '2001:db8::1'].filter(isHostname)).toHaveLength(4);
  const others = [
    '',
    '-oProxyCommand=x',
    'root@hv1',
    'hv1 x',
    'hv1\n',
    '%h',
    '$(x)',
    'ssh://hv1',
    'hv1:22',
    'localhost.localdomain',
    'a'.repeat(300),
  ];
  expect(others.filter(isHostname)).toEqual([]);
});
