import { expect, test } from 'vitest';
import { nextBackupStep } from '../../../../agents/member/rules/backup-step';
import { explainDegraded } from '../../../../agents/lib/protocol/health';
import { reportBackup } from '../../../../agents/member/rules/report';
import { answering, backup, busy, floorAt, master, NEW, placed, reporting, unreachable } from './build';

const now = placed('2.1', { forks: ['1.3s'] });
const a = master('a', now);
const CLOSED = { local: true, peer: false, clients: false };

test.for([
  ['in sync', { copy: now, source: 'a' }, [a], { kind: 'rest' }, 'in-sync'],
  [
    'in sync, with newer schemas installed',
    { copy: now, source: 'a', installed: NEW },
    [a],
    { kind: 'rest' },
    'in-sync',
  ],
  ['a step behind', { copy: placed('2.0'), source: 'a' }, [a], { kind: 'wait' }, 'syncing'],
  [
    'parked beside a master',
    { copy: placed('1.3s') },
    [a],
    { kind: 'copy', source: 'a', keys: ['nb', 'sb'] },
    'syncing',
  ],
  ['on the old master', { copy: placed('1.3s'), source: 'b' }, [a], { kind: 'park' }, 'syncing'],
  [
    "off the master's schema",
    { copy: now, source: 'a' },
    [master('a', now, NEW)],
    { kind: 'park' },
    'syncing',
  ],
  [
    'waiting for its copy',
    { previous: placed('1.3s'), source: 'a', open: CLOSED },
    [a],
    { code: 'copying' },
    'syncing',
  ],
  [
    'with a copy that holds the old file',
    { copy: now, previous: placed('1.3s'), source: 'a' },
    [a],
    { kind: 'drop-previous', setAside: false },
    'syncing',
  ],
  [
    'with a copy that may lack writes',
    { copy: now, previous: placed('1.4s'), source: 'a' },
    [a],
    { kind: 'drop-previous', setAside: true },
    'syncing',
  ],
  [
    'with a worse copy from a source that is no master',
    { copy: placed('1.0'), previous: now },
    [answering('a', placed('1.0'))],
    { kind: 'restore-previous' },
    'parked',
  ],
  [
    'with a copy whose position a client had erased, and no master',
    { copy: { kind: 'unplaced', hasContent: true }, previous: now },
    [],
    { kind: 'restore-previous', setAside: true },
    'parked',
  ],
  [
    'whose source died in mid-copy',
    { previous: now, source: 'a' },
    [unreachable(a)],
    { kind: 'park' },
    'detached',
  ],
  ['parked in mid-copy', { previous: now }, [], { kind: 'restore-previous' }, 'parked'],
  ['whose source was demoted', { copy: now, source: 'a' }, [answering('a', now)], { kind: 'park' }, 'parked'],
  ['whose source is busy', { copy: now, source: 'a' }, [busy(a)], { code: 'source-busy' }, 'syncing'],
  [
    'whole, with its listener closed',
    { copy: now, open: CLOSED },
    [],
    { kind: 'listen', listener: 'peer', open: true },
    'parked',
  ],
  [
    'that someone still points at',
    { copy: now, open: CLOSED },
    [reporting('b', now, { source: 'me' })],
    { code: 'listener-closed' },
    'parked',
  ],
  [
    'that someone may point at, who has copied since its last report',
    { copy: now, open: CLOSED },
    [{ ...answering('b', now), report: reporting('b', placed('1.3s'), { source: 'a' }).report }],
    { code: 'listener-closed' },
    'parked',
  ],
  ['with nothing to offer', { open: CLOSED }, [], { kind: 'rest' }, 'parked'],
  [
    'that listens for clients',
    { copy: now, open: { ...CLOSED, clients: true } },
    [],
    { listener: 'clients', open: false },
    'parked',
  ],
] as const)('a backup %s', ([, own, peers, step, sync]) => {
  const observed = backup(own, { peers: [...peers] });
  expect(nextBackupStep(observed)).toMatchObject(step);
  expect(reportBackup(observed).report).toMatchObject({ role: 'backup', sync });
});

test('a backup with one writable database reports active, and reclaims that one', () => {
  const observed = backup({ copy: now, source: 'a' }, { peers: [a] }, { writable: true, source: undefined });
  expect(reportBackup(observed).report.role).toBe('active');
  expect(nextBackupStep(observed)).toMatchObject({ kind: 'reclaim', keys: ['sb'] });
});

test('a source is reported before it is followed', () => {
  const observed = backup({ copy: now }, { peers: [a] });
  expect(reportBackup(observed, nextBackupStep(observed)).report.source).toBe('a');
});

test.for([
  ['a full disk', { source: 'a' }, { disk: 'full' }, { kind: 'park' }, 'detached'],
  ['no room for a copy', {}, { disk: 'tight' }, { kind: 'rest', code: 'disk-tight' }, 'detached'],
  ['little room, but its copy made', { source: 'a' }, { disk: 'tight' }, { code: 'in-sync' }, 'in-sync'],
  ['a request to reseed', { source: 'a' }, { reseed: true }, { kind: 'reclaim', reseed: true }, 'syncing'],
  ['a conversion cut short', { previous: now }, { converting: true }, { kind: 'undo-conversion' }, 'syncing'],
  ['a deleted file', { source: 'a', fileLost: true }, {}, { kind: 'rewrite-file' }, 'in-sync'],
] as const)('a backup with %s', ([, own, more, step, sync]) => {
  const observed = backup({ copy: now, ...own }, { peers: [a], ...more });
  expect(nextBackupStep(observed)).toMatchObject(step);
  expect(reportBackup(observed).report.sync).toBe(sync);
});

test('a backup keeps the stream of the database that its half-frozen master still serves', () => {
  const half = { ...a, answer: { kind: 'unreachable' as const, why: 'no answer', serving: ['sb'] } };
  expect(nextBackupStep(backup({ copy: now, source: 'a' }, { peers: [half] }))).toMatchObject({
    kind: 'park',
    keys: ['nb'],
  });
  expect(nextBackupStep(backup({ copy: now }, { peers: [half] }, { source: 'a' })).kind).toBe('rest');
});

test('a detached backup is degraded for Pacemaker only once it can no longer be promoted', () => {
  const degraded = (floor) =>
    explainDegraded(
      reportBackup(backup({ copy: now }, { floor: floorAt(floor), peers: [unreachable(a)] })).report,
    );
  expect(degraded('2.1')).toBeUndefined();
  expect(degraded('2.2')).toBe('detached: the master, a: no route');
});

test('a backup copies only from a master that has noted it', () => {
  const stepWith = (followers) =>
    nextBackupStep(backup({}, { peers: [{ ...a, answer: { ...a.answer!, followers } as never }] }));
  expect([stepWith(['b']).code, stepWith(['b', 'me']).kind]).toEqual(['not-noted', 'copy']);
});
