import { expect, test } from 'vitest';
import { nextBackupStep } from '../../../../agents/member/rules/backup-step';
import { judgeFitness } from '../../../../agents/member/rules/fitness';
import { explainConversion } from '../../../../agents/member/rules/promotion';
import { reportBackup } from '../../../../agents/member/rules/report';
import { hashSchemas } from '../../../../schemas/schema-consent';
import { answering, backup, floorAt, master, NEW, OLD, placed } from './build';

const [from, to] = [OLD, NEW].map((schema) => hashSchemas(['nb', 'sb'].map((key) => [key, schema])));
const copy = placed('2.0', { schemas: [from] });
const askedOf = (node) => ({ node, from, to, until: 7 });

function peer(node, report, live = OLD) {
  const built = answering(node, copy, { live });
  return { ...built, report: { ...built.report!, sync: 'in-sync', source: 'a', ...report } };
}
const small = master('a', copy);
const large = { ...small, report: { ...small.report!, large: true } };
const observe = (each, more, sb = {}) =>
  backup(
    { copy, installed: NEW, ...each },
    { floor: floorAt('2.0'), peers: [small, peer('b', {})], ...more },
    sb,
  );
const PROXIED = { live: NEW, source: 'a', proxied: true };

test('the member that is asked parks, and then copies on its installed schemas', () => {
  const ahead = askedOf('me');
  expect(nextBackupStep(observe({ source: 'a' }, { ahead })).kind).toBe('park');
  expect(nextBackupStep(observe({}, { ahead }))).toMatchObject({
    kind: 'copy',
    source: 'a',
    proxy: 'convert',
  });
});

test('a database whose schema stays keeps its stream', () => {
  const ahead = {
    ...askedOf('me'),
    to: hashSchemas([
      ['nb', OLD],
      ['sb', NEW],
    ]),
  };
  const observed = observe({ source: 'a', installed: OLD }, { ahead }, { installed: NEW });
  expect(nextBackupStep(observed)).toMatchObject({ kind: 'park', keys: ['sb'] });
});

test('it keeps its stream while no other backup is in sync but by way of it', () => {
  for (const other of [{ sync: 'syncing' }, { source: 'me' }]) {
    const observed = observe({ source: 'a' }, { ahead: askedOf('me'), peers: [small, peer('b', other)] });
    expect(nextBackupStep(observed).code).toBe('in-sync');
  }
});

test('once ahead it is in sync, and scores below a backup that would convert', () => {
  const { report, score } = reportBackup(observe(PROXIED, { ahead: askedOf('me'), attempt: { until: 7 } }));
  expect(report).toMatchObject({ sync: 'in-sync', ahead: true, notAhead: undefined, schemaMove: 'same' });
  expect([score, reportBackup(observe({ source: 'a' }, {})).score]).toEqual(['65', '70']);
});

test("it tries once: after its stream has ended it says so, and copies on the master's schemas", () => {
  const more = { ahead: askedOf('me'), attempt: { until: 7 } };
  const cutOff = observe(PROXIED, more, { source: '' });
  expect(nextBackupStep(cutOff)).toMatchObject({ kind: 'park', keys: ['nb', 'sb'] });
  expect(reportBackup(cutOff).report).toMatchObject({ sync: 'syncing', notAhead: { until: 7 } });
  expect(nextBackupStep(observe({ live: NEW }, more))).toMatchObject({ kind: 'copy', proxy: undefined });
});

test("a large master's other backup waits for it, and then follows it", () => {
  const stepBeside = (other) =>
    nextBackupStep(observe({ source: 'a' }, { ahead: askedOf('b'), peers: [large, other] }));
  expect(stepBeside(peer('b', { sync: 'syncing', ahead: true }, NEW)).code).toBe('awaiting-ahead');
  expect(stepBeside(peer('b', { ahead: true }, NEW)).kind).toBe('park');
  const peers = [large, peer('b', { ahead: true }, NEW)];
  expect(nextBackupStep(observe({}, { ahead: askedOf('b'), peers }))).toMatchObject({ source: 'b' });
  const behind = observe({ source: 'b', live: NEW }, { ahead: askedOf('b'), peers });
  expect(nextBackupStep(behind).code).toBe('in-sync');
});

test('when the request is over, the follower goes back first', () => {
  const follower = observe({ source: 'b', live: NEW }, { peers: [large, peer('b', { ahead: true }, NEW)] });
  expect(nextBackupStep(follower).kind).toBe('park');
  const stepBeside = (other) => nextBackupStep(observe(PROXIED, { peers: [large, other] }));
  expect(stepBeside(peer('b', { source: 'me', ahead: true }, NEW)).code).toBe('going-back');
  expect(stepBeside(peer('b', { sync: 'syncing' })).code).toBe('going-back');
  expect(stepBeside(peer('b', {})).kind).toBe('park');
});

test('one that missed the seal of just one database is not promoted on a mixture of schemas', () => {
  const sealed = placed('2.1s', { schemas: [from] });
  const more = { floor: floorAt('2.1s'), peers: [answering('a', sealed)] };
  expect(judgeFitness(observe({ live: NEW, copy: sealed }, more, { copy }))).toMatchObject({
    code: 'better-copy',
  });
  expect(judgeFitness(observe({ live: NEW }, more))).toEqual({ fit: true, catchUp: { nb: 'a', sb: 'a' } });
});

test("the end of a chain bypasses its upstream on the master's schemas, and keeps that stream afterwards", () => {
  const more = { ahead: { ...askedOf('me'), to: from }, peers: [large, peer('b', {})] };
  expect(nextBackupStep(observe({ source: 'b' }, more)).kind).toBe('park');
  expect(nextBackupStep(observe({}, more))).toMatchObject({ kind: 'copy', source: 'a', proxy: 'copy' });
  const direct = { source: 'a', proxied: true };
  expect(nextBackupStep(observe(direct, { ...more, attempt: { until: 7 } })).code).toBe('in-sync');
  expect(nextBackupStep(observe(direct, { peers: [large, peer('b', { source: 'me' })] })).code).toBe(
    'in-sync',
  );
  expect(nextBackupStep(observe(direct, { ...more, ahead: askedOf('me') })).kind).toBe('park');
});

test('the history tells from which schemas a promotion moves, also where it had converted ahead', () => {
  const moved = `nb ${OLD.version} to ${NEW.version}`;
  const explain = (own, more = {}) => explainConversion(observe(own, more, { live: OLD, installed: OLD }));
  expect(explain({ installed: OLD })).toBeUndefined();
  expect(explain({})).toBe(`newer schemas are installed: ${moved}`);
  const last = peer('a', { role: 'master', databases: { nb: { live: OLD }, sb: { live: OLD } } });
  expect(explain({ live: NEW }, { peers: [last] })).toBe(`it had converted ahead: ${moved}`);
  expect(explain({ live: NEW }, { peers: [] })).toBe(
    `it had converted ahead: nb to ${NEW.version}, sb to ${OLD.version}`,
  );
});
