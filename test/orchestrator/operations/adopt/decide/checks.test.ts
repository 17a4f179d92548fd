import { expect, test } from 'vitest';
import {
  findObstacle,
  findServing,
  findSkew,
} from '../../../../../orchestrator/operations/adopt/decide/checks';
import {
  findMisread,
  findTunedProbe,
  spellForStock,
} from '../../../../../orchestrator/operations/adopt/decide/parameters';
import {
  judgeOutcome,
  judgeProbes,
  judgeQuiet,
} from '../../../../../orchestrator/operations/adopt/decide/waits';
import { readOvnParameters } from '../../../../../orchestrator/operations/adopt/configuration';
import { buildCluster, HEALTHY } from '../../../observed';

const STATES = { w: 'writable', r: 'read-only', s: 'stopped' };

/** Each node's two servers, by a letter each. */
const answering = (...nodes: string[]) =>
  Object.fromEntries(
    nodes.map(([nb, sb], index) => [
      `n${index + 1}`,
      { format: 1 as const, servers: { nb: { state: STATES[nb!] }, sb: { state: STATES[sb!] } } },
    ]),
  );

test.for([
  ['a healthy cluster', 'baton', HEALTHY, {}, undefined],
  ['Stopped/Master/Stopped', 'baton', { n1: 'stopped', n2: 'master', n3: 'stopped' }, {}, undefined],
  ['no master', 'baton', { n1: 'stopped', n2: 'stopped' }, {}, undefined],
  ['no quorum', 'baton', HEALTHY, { quorum: false }, 'no-quorum'],
  ['a node that is offline', 'baton', { ...HEALTHY, n3: 'offline' }, {}, 'offline'],
  ['an operator’s maintenance', 'baton', HEALTHY, { managed: false }, 'unmanaged'],
  ['two masters', 'baton', { ...HEALTHY, n3: 'master' }, {}, 'two-masters'],
  ['a healthy cluster', 'stock', HEALTHY, {}, undefined],
  ['no master', 'stock', { n1: 'parked', n2: 'parked' }, {}, 'no-master'],
  ['a backup that is copying', 'stock', { ...HEALTHY, n3: 'syncing' }, {}, 'not-in-sync'],
  [
    'a node kept out',
    'stock',
    HEALTHY,
    { constraints: [{ id: 'c', kind: 'keep-out', node: 'n3' }] },
    'in-update',
  ],
] as const)('%s, towards %s', ([, towards, states, more, code]) => {
  expect(findObstacle(buildCluster(states, more), towards)?.code).toBe(code);
});

const NO_MASTER = { n1: 'stopped', n2: 'stopped' };
const BEGUN = { stage: 'changing', master: 'n1' } as const;

test.for([
  ['Pacemaker’s master', HEALTHY, ['ww', 'rr'], undefined, 'n1'],
  ['not a backup that turned writable', HEALTHY, ['ww', 'ww'], undefined, 'n1'],
  ['a master that is half dead', HEALTHY, ['ws', 'rr'], undefined, 'master-not-serving'],
  ['a promotion that Pacemaker does not show', NO_MASTER, ['rr', 'ww'], undefined, 'unsettled'],
  ['no one, in a stopped cluster', NO_MASTER, ['ss', 'ss'], undefined, undefined],
  ['the recorded master, while Pacemaker probes', NO_MASTER, ['ww', 'ss'], BEGUN, 'n1'],
  ['no one, once the recorded master has died', HEALTHY, ['ws', 'ss'], BEGUN, undefined],
  [
    'a successor, after maintenance was ended by hand',
    { n1: 'parked', n2: 'master' },
    ['rr', 'ww'],
    BEGUN,
    'n2',
  ],
] as const)('who serves: %s', ([, states, servers, record, expected]) => {
  const found = findServing(buildCluster(states), answering(...servers), record);
  expect(found.kind === 'found' ? found.master : found.code).toBe(expected);
});

test('a revert needs the live schemas installed everywhere', () => {
  const node = (installed) => ({
    format: 1 as const,
    servers: { sb: { state: 'writable' as const, live: 'a', installed } },
  });
  expect(findSkew({ n1: node('a'), n2: node('a') }, 'n1')).toBeUndefined();
  expect(findSkew({ n1: node('a'), n2: node('b'), n3: node(undefined) }, 'n1')?.why).toContain('on n2, n3 ');
});

const meaning = (typed) => readOvnParameters({ master_ip: '192.0.2.1', ...typed });

test.for([
  [{ manage_northd: 'yes', listen_on_master_ip_only: 'no' }, {}, undefined],
  [{ manage_northd: 'false', listen_on_master_ip_only: 'True' }, {}, undefined],
  [{ manage_northd: 'true' }, {}, '--param manage_northd=no'],
  [{ listen_on_master_ip_only: 'No' }, {}, '--param listen_on_master_ip_only=yes'],
  [{ manage_northd: 'true' }, { manage_northd: 'yes' }, undefined],
] as const)('flags %j, given %j', ([typed, given, advice]) => {
  expect(findMisread(typed, meaning({ ...typed, ...given }), given)?.why.replace(/.* with /, '')).toBe(
    advice,
  );
});

test.for([
  [[9000, 9000], undefined],
  [[5000, 180000], '=180000'],
  [[0, 180000], '=0'],
] as const)('clients’ probes of %j', ([[nb, sb], advice]) => {
  const servers = {
    nb: { state: 'writable' as const, probe: nb },
    sb: { state: 'writable' as const, probe: sb },
  };
  expect(findTunedProbe({ format: 1, servers }, meaning({}), {})).toBeUndefined();
  expect(
    findTunedProbe({ format: 1, servers }, meaning({ inactive_probe_interval: '9000' }), {})?.why.replace(
      /.*=/,
      '=',
    ),
  ).toBe(advice);
});

test('the stock agent gets its parameters as it needs them typed', () => {
  const typed = {
    master_ip: 'FD00::1',
    manage_northd: ' True',
    nb_master_protocol: 'SSL',
    nb_peer_port: '7643',
    theirs: ' x',
  };
  expect(spellForStock(typed, meaning(typed))).toStrictEqual({
    master_ip: '[fd00::1]',
    manage_northd: 'yes',
    nb_master_protocol: 'ssl',
    nb_peer_port: undefined,
  });
});

const past = (node, more = {}) => ({
  node,
  provider: 'baton',
  key: node,
  recurring: false,
  pending: false,
  ...more,
});

test('maintenance has taken hold when nothing runs and nothing recurs', () => {
  const cluster = buildCluster({ ...HEALTHY, n3: 'stopped' });
  expect(judgeQuiet(cluster, [past('n1'), past('n3', { recurring: true })]).kind).toBe('done');
  expect(judgeQuiet(cluster, [past('n1', { recurring: true })]).kind).toBe('waiting');
  expect(judgeQuiet(cluster, [past('n3', { pending: true })]).kind).toBe('waiting');
});

test('maintenance ends only once every member is probed and the master is found', () => {
  const probed = ['n1', 'n2', 'n3'].map((node) => past(node));
  expect(judgeProbes(buildCluster(), probed, 'n1').kind).toBe('done');
  expect(judgeProbes(buildCluster(), probed.slice(1), 'n1').kind).toBe('waiting');
  expect(judgeProbes(buildCluster({ ...HEALTHY, n1: 'failed' }), probed, 'n1').kind).toBe('failed');
});

test.for([
  [HEALTHY, 'done'],
  [{ ...HEALTHY, n3: 'stopped standby' }, 'done'],
  [{ ...HEALTHY, n3: 'stopped' }, 'waiting'],
  [{ ...HEALTHY, n3: 'syncing' }, 'waiting'],
  [{ n1: 'parked', n2: 'parked unfit' }, 'waiting'],
  [{ n1: 'stopped standby' }, 'failed'],
] as const)('the outcome of %j is %s', ([states, kind]) => {
  expect(judgeOutcome(buildCluster(states)).kind).toBe(kind);
});
