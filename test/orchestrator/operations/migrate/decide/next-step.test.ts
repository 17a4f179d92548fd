import { expect, test } from 'vitest';
import {
  chooseOpening,
  nextStartStep,
  nextStopStep,
} from '../../../../../orchestrator/operations/migrate/decide/next-step';
import type { Observed } from '../../../../../schemas/observed';
import { buildCluster, buildFloor } from '../../../observed';
import { buildMigration } from '../build';

const ALL = ['n1', 'n2', 'n3'];
const STOPPED = { n1: 'stopped', n2: 'stopped', n3: 'stopped' };

function sealedAt(spelling: string, ...holders: string[]) {
  const floor = buildFloor(spelling, ...holders);
  for (const position of Object.values(floor.positions)) position.sealed = true;
  return floor;
}

test.each([
  ['finished', 'raft', 'begin'],
  ['finished', 'pacemaker', 'begin'],
  ['stopping', 'raft', 'resume'],
  ['stopping', 'pacemaker', 'turn-back'],
  ['switched', 'raft', 'resume'],
  ['switched', 'pacemaker', 'finish-first'],
  ['returning', 'raft', 'resume'],
  ['returning', 'pacemaker', 'finish-first'],
] as const)('a migration to RAFT that is %s, and --to %s: %s', (stage, to, opening) => {
  expect(chooseOpening(buildMigration({ stage }), to)).toBe(opening);
});

test.each([
  ['a ban that was removed is put back', STOPPED, sealedAt('1.1', 'n1'), false, { kind: 'ban' }],
  ['a backup still runs', { ...STOPPED, n2: 'parked' }, sealedAt('1.1', 'n1'), true, { code: 'stopping' }],
  [
    'a start is under way',
    { ...STOPPED, n2: 'stopped start' },
    sealedAt('1.1', 'n1'),
    true,
    { code: 'stopping' },
  ],
  [
    'a node is lost',
    { ...STOPPED, n3: 'offline' },
    sealedAt('1.1', 'n1'),
    true,
    { kind: 'halt', code: 'offline' },
  ],
  ['the master crashed', STOPPED, buildFloor('1.1', 'n1'), true, { kind: 'halt', code: 'unsealed' }],
  ['a master served after the seal', STOPPED, sealedAt('0.1', 'n1'), true, { code: 'unsealed' }],
  ['there is no floor', STOPPED, undefined, true, { code: 'unsealed' }],
  ['only a stranger holds the seal', STOPPED, sealedAt('1.1', 'n4'), true, { code: 'unsealed' }],
  ['a holder is copied, and no other', STOPPED, sealedAt('1.1', 'n3'), true, { kind: 'copy', source: 'n3' }],
])('stopping Pacemaker: %s', (_, states, floor, isBanned, step) => {
  expect(nextStopStep(buildMigration(), buildCluster(states, { floor }), isBanned)).toMatchObject(step);
});

function buildRaft(database = {}, behind: string[] = []) {
  const members = ALL.map((node) => ({
    node,
    role: 'follower',
    sync: behind.includes(node) ? 'syncing' : 'in-sync',
  }));
  const healthy = { leader: 'n2', hasMajority: true, electionTimer: 1000 };
  const databases = [
    { key: 'nb', ...healthy },
    { key: 'sb', ...healthy, ...database },
  ];
  return { members, raft: { databases } } as unknown as Observed;
}

const found = (changes = {}, ...failed: string[]) => ({
  failed: new Map(failed.map((node) => [node, 'it is off'])),
  areListenersOpen: true,
  doesVipAnswer: true,
  ...changes,
});
const switched = (changes = {}) => buildMigration({ stage: 'switched', placed: ALL, ...changes });
const slow = switched({ copies: { turn: 1, timers: { sb: 17_000 } } });
const closed = found({ areListenersOpen: false, doesVipAnswer: false });
const withoutN3 = switched({ placed: ['n1', 'n2'] });

test.each([
  [
    'every node is placed at once',
    switched({ placed: [] }),
    undefined,
    found(),
    { kind: 'place', nodes: ALL },
  ],
  ['a resumed run tries a latecomer again', withoutN3, undefined, found(), { kind: 'place', nodes: ['n3'] }],
  [
    'a minority is not waited for',
    switched({ placed: ['n1'] }),
    undefined,
    found({}, 'n2', 'n3'),
    { kind: 'halt' },
  ],
  ['there is no leader yet', switched(), buildRaft({ leader: undefined }), closed, { code: 'no-leader' }],
  [
    'the timer is doubled before clients come',
    slow,
    buildRaft(),
    closed,
    { key: 'sb', node: 'n2', milliseconds: 2000 },
  ],
  [
    'but not beyond what is wanted',
    slow,
    buildRaft({ electionTimer: 16_000 }),
    closed,
    { milliseconds: 17_000 },
  ],
  [
    'clients do not wait for a follower',
    switched(),
    buildRaft({}, ['n3']),
    closed,
    { kind: 'open-listeners' },
  ],
  ['the end does', switched(), buildRaft({}, ['n3']), found(), { code: 'not-in-sync' }],
  ['the VIP is tried', switched(), buildRaft(), found({ doesVipAnswer: false }), { kind: 'check-vip' }],
  [
    'a turn back changes no listener',
    switched({ stage: 'returning' }),
    buildRaft(),
    closed,
    { kind: 'finish' },
  ],
  ['a failed node leaves it unfinished', withoutN3, buildRaft({}, ['n3']), found({}, 'n3'), { kind: 'halt' }],
  [
    'but only once the others serve',
    withoutN3,
    buildRaft({}, ['n3']),
    { ...found({}, 'n3'), areListenersOpen: false },
    { kind: 'open-listeners' },
  ],
  ['all is well', switched(), buildRaft(), found(), { kind: 'finish' }],
])('starting RAFT: %s', (_, record, cluster, findings, step) => {
  expect(nextStartStep(record, cluster, findings)).toMatchObject(step);
});

test.each([
  ['no master', buildCluster({ n1: 'parked', n2: 'parked', n3: 'parked' }), { code: 'no-master' }],
  ['no VIP', buildCluster(undefined, { vip: { id: 'vip', address: '192.0.2.10' } }), { code: 'vip-astray' }],
  ['a backup copies', buildCluster({ n1: 'master', n2: 'syncing', n3: 'in-sync' }), { code: 'not-in-sync' }],
  ['a node is lost', buildCluster({ n1: 'master', n2: 'offline', n3: 'in-sync' }), { kind: 'finish' }],
  ['converged', buildCluster(), { kind: 'finish' }],
])('starting Pacemaker: %s', (_, cluster, step) => {
  expect(nextStartStep(switched({ to: 'pacemaker' }), cluster, found())).toMatchObject(step);
});
