import { expect, test } from 'vitest';
import { nextBackupStep } from '../../../../agents/member/rules/backup-step';
import { isCutOff } from '../../../../agents/member/rules/cut-off';
import { judgeFitness } from '../../../../agents/member/rules/fitness';
import { nextMasterStep } from '../../../../agents/member/rules/master-step';
import {
  formatUnheldSeal,
  raiseToReportedSeal,
  raiseToUnheldSeal,
} from '../../../../agents/lib/protocol/floor';
import { at, backup, busy, floorAt, master, offline, placed, reporting, serving, unreachable } from './build';

const floor = floorAt('2.1');

test.for([
  ['heard heard', false],
  ['heard silent', false],
  ['silent silent', true],
  ['gone silent', true],
  ['gone gone', false],
  ['silent', false],
  ['heard silent silent', true],
  ['heard heard silent silent', false],
  ['heard gone silent silent', true],
] as const)('a master whose peers are %s is cut off: %s', ([peers, expected]) => {
  const voters = peers.split(' ').map((each) => ({ votes: each !== 'gone', silent: each === 'silent' }));
  expect(isCutOff(voters)).toBe(expected);
});

test('no step lets in the clients that a master has shut out', () => {
  const closed = { open: { local: false, peer: true, clients: false } };
  expect(nextMasterStep(serving('2.1', [], { floor }, closed)).kind).toBe('listen');
  expect(nextMasterStep(serving('2.1', [], { floor, shutOut: true }, closed)).kind).not.toBe('listen');
});

test('no one may be promoted beside a master that has lost its Pacemaker, or may have', () => {
  const judge = (peer) => judgeFitness(backup({ copy: placed('2.1') }, { floor, peers: [peer] }));
  expect(judge(offline('a'))).toMatchObject({ fit: true });
  expect(judge({ ...master('a', placed('2.1')), report: undefined })).toMatchObject({ code: 'rival-master' });
  expect(judge(busy(offline('a')))).toMatchObject({ code: 'rival-master' });
});

test('nor beside a silent one that Pacemaker has left running, even by a salvage', () => {
  const judge = (last, more = {}) =>
    judgeFitness(
      backup({ copy: placed('2.1') }, { floor: { ...floor, ...more }, peers: [{ ...offline('a'), last }] }),
    );
  const left = { unmanaged: true, mayServe: true };
  expect(judge({ unmanaged: true })).toMatchObject({ fit: true });
  expect(judge(left)).toMatchObject({ code: 'rival-master' });
  const salvage = { node: 'me', by: 'root', positions: floor.positions };
  expect(judge(left, { salvage })).toMatchObject({ code: 'rival-master' });
});

test('a damaged copy is neither promoted, offered nor waited for, unless it is salvaged', () => {
  const closed = { copy: placed('2.1'), open: { local: true, peer: false, clients: false } };
  const damaged = (more) => backup(closed, more, { damaged: true });
  expect(judgeFitness(damaged({ floor }))).toMatchObject({ code: 'damaged' });
  expect(nextBackupStep(damaged({ floor })).kind).toBe('rest');
  const salvage = { node: 'me', by: 'root', positions: floor.positions };
  expect(judgeFitness(damaged({ floor: { ...floor, salvage } }))).toMatchObject({ fit: true });

  const ahead = unreachable(reporting('a', placed('2.2'), { unfit: { code: 'damaged', why: '' } }));
  expect(judgeFitness(backup({ copy: placed('2.1') }, { floor, peers: [ahead] }))).toMatchObject({
    fit: true,
  });
});

test('a floor that cannot be read is neither written over nor taken for none', () => {
  expect(nextMasterStep(serving('2.1', [], {})).kind).toBe('write-floor');
  expect(nextMasterStep(serving('2.1', [], { floorRecord: 'unreadable' })).kind).toBe('rest');
  expect(judgeFitness(backup({ copy: placed('2.1') }, { floorRecord: 'unreadable' }))).toMatchObject({
    code: 'floor-unreadable',
  });
});

test("a failed demote's reason raises the floor to its seal, until the floor has passed that", () => {
  const reason = formatUnheldSeal({ nb: at('2.2s'), sb: at('2.2s') });
  const raised = raiseToUnheldSeal(floor, 'b', reason);
  expect(raised).toEqual(floorAt('2.2s', ['b']));
  expect(raiseToUnheldSeal(floor, 'b', formatUnheldSeal(raised!.positions, ['c']))).toEqual(raised);
  expect(
    nextBackupStep(backup({ copy: placed('2.1') }, { floor: raised, floorRecord: 'unwritten' })),
  ).toMatchObject({
    kind: 'write-floor',
    floor: raised,
  });
  for (const later of [raised, floorAt('3.0')]) expect(raiseToUnheldSeal(later, 'b', reason)).toBeUndefined();
  expect(raiseToUnheldSeal(floor, 'b', 'the Southbound server died')).toBeUndefined();
  // Pacemaker cuts a long reason off.
  expect(raiseToUnheldSeal(floor, 'b', reason.slice(0, -1))?.positions).toEqual({
    nb: at('2.2s'),
    sb: at('2.1'),
  });
});

test("a stopped member's seal raises a floor that an old CIB has lowered", () => {
  const raise = (position, history = 'h') =>
    raiseToReportedSeal(
      floor,
      'b',
      reporting('b', placed(position, { history }), { role: 'stopped' }).report,
    );
  expect(raise('3.1s')).toEqual(floorAt('3.1s', ['b']));
  // A crash leaves no seal, and its survivors must be promoted.
  for (const position of ['3.1', '2.1s', '1.9s']) expect(raise(position)).toBeUndefined();
  expect(raise('3.1s', 'restored over')).toBeUndefined();
});
