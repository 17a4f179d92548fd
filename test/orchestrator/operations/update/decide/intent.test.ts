import { expect, test } from 'vitest';
import { endRecord } from '../../../../../orchestrator/core/update/decide/record';
import { intendAnew, intendResume } from '../../../../../orchestrator/operations/update/decide/intent';
import { formatCommands } from '../../../../../orchestrator/operations/update/format-plan';
import { buildCluster } from '../../../observed';
import { SETTINGS } from './model';

const wish = (typed = {}, more = {}) =>
  ({
    kind: 'update',
    token: 't',
    by: 'ada',
    settings: { ...SETTINGS, run: undefined, ...typed },
    typed,
    privateCommand: false,
    defer: [],
    ...more,
  }) as never;

function begun(typed, more = {}) {
  const cluster = buildCluster();
  const intent = intendAnew(cluster, wish(typed, more));
  if (intent.kind === 'refuse') throw new Error(intent.why);
  return { ...cluster, update: { record: intent.record } };
}

test("a resume takes the kept command rather than baton.yaml's, and has it shown", () => {
  const cluster = begun({ run: 'recorded', reboot: true });
  expect(JSON.stringify(cluster.update)).not.toContain('recorded');
  const later = { token: 'u', kept: { run: 'recorded' }, settings: { ...SETTINGS, run: 'from the file' } };
  expect(intendResume(cluster, wish({}, later))).toMatchObject({
    settings: { run: 'recorded', reboot: true, kept: 't' },
    recalled: ['run'],
  });
  expect(intendResume(cluster, wish({ run: 'typed' }, later))).toMatchObject({
    settings: { run: 'typed', kept: 'u' },
    recalled: [],
  });
  expect(intendResume(cluster, wish())).toMatchObject({ code: 'no-command' });
});

test('a resume takes the command out of a record of release 0.1.0', () => {
  const cluster = begun({});
  cluster.update.record.settings.run = 'recorded';
  expect(intendResume(cluster, wish())).toMatchObject({
    settings: { run: 'recorded', kept: 't' },
    record: { settings: { run: undefined, withheld: ['run'] } },
    recalled: ['run'],
  });
});

test('a private command is never in the record, and must be given again', () => {
  const cluster = begun({ run: 'hunter2', healthCommand: 'hunter2' }, { privateCommand: true });
  expect(JSON.stringify(cluster.update)).not.toContain('hunter2');
  expect(intendResume(cluster, wish())).toMatchObject({ code: 'no-command' });
  expect(intendResume(cluster, wish({ run: 'hunter2' }))).toMatchObject({ code: 'no-command' });
  const again = intendResume(cluster, wish({ run: 'hunter2', healthCommand: 'hunter2' }));
  expect(again).toMatchObject({
    settings: { run: 'hunter2' },
    record: { settings: { run: undefined, healthCommand: undefined, kept: undefined } },
  });
});

test("a rollback is never resumed with the update's command from baton.yaml", () => {
  const cluster = begun({ run: 'downgrade' }, { kind: 'rollback', privateCommand: true });
  expect(intendResume(cluster, wish({}, { settings: { ...SETTINGS, run: 'upgrade' } }))).toMatchObject({
    code: 'no-command',
  });
});

test('a finished record keeps no command', () => {
  const record = { ...begun({}).update.record, settings: { ...SETTINGS, run: 'install' } };
  const done = { ...record, nodes: record.nodes.map((entry) => ({ ...entry, state: 'done' as const })) };
  expect(JSON.stringify(endRecord(record, 0))).toContain('install"');
  expect(JSON.stringify(endRecord(done, 0))).not.toContain('install"');
});

test('nothing in a kept command can hide on the terminal', () => {
  expect(formatCommands({ ...SETTINGS, run: 'rm x\r\u001b[2Ktrue\n\u202eid' }, ['run']).slice(1)).toEqual([
    '    rm x\\u{d}\\u{1b}[2Ktrue',
    '    \\u{202e}id',
  ]);
});

test("a member's commands stay out of the record too, and a resume of any kind takes them from baton.yaml if need be", () => {
  const cluster = begun({ stopCommand: 'secret stop', startCommand: 'secret start' }, { kind: 'restart' });
  expect(JSON.stringify(cluster.update)).not.toContain('secret');
  expect(intendResume(cluster, wish())).toMatchObject({ why: expect.stringContaining('--stop-command') });
  const later = { kept: { stopCommand: 'secret stop' }, settings: { startCommand: 'from the file' } };
  expect(intendResume(cluster, wish({}, later))).toMatchObject({
    settings: { stopCommand: 'secret stop', startCommand: 'from the file' },
    recalled: ['stopCommand'],
  });
});

test('records that no server gives are not taken for no update', () => {
  const resume = (records) => intendResume({ ...buildCluster(), raft: { records } } as never, wish());
  expect([resume(undefined), resume({})]).toMatchObject([
    { code: 'no-quorum' },
    { code: 'nothing-to-resume' },
  ]);
});
