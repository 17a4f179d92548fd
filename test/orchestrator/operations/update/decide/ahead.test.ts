import { describe, expect, test } from 'vitest';
import { hashReported } from '../../../../../orchestrator/core/update/decide/installed';
import { advance, haltRecord } from '../../../../../orchestrator/operations/update/decide/next-record';
import { nextStep } from '../../../../../orchestrator/operations/update/decide/next-step';
import { buildCluster, buildReport, HEALTHY } from '../../../observed';
import { Model, spellStep } from './model';

/** An update whose backups are done, and whose conversion has just been rehearsed. */
function beforeHandOver({ members = HEALTHY, baton = '0.2.0', large = false } = {}) {
  const model = new Model(buildCluster(members));
  expect(model.call({ allowNoBackup: true })).toBeUndefined();
  for (;;) {
    const step = nextStep(model.cluster, model.record);
    if (step.kind === 'hand-over') break;
    if (model.take(step).kind === 'wait') expect(model.tick()).toBe(true);
  }
  const { cluster } = model;
  const reportOf = (node) => cluster.members.find((member) => member.node === node)!.report!;
  for (const { node } of cluster.members.slice(1))
    Object.assign(reportOf(node), { running: { baton }, source: large && node === 'n3' ? 'n2' : 'n1' });
  reportOf('n1').large = large;
  return {
    model,
    reportOf,
    next: () => {
      const step = nextStep(cluster, model.record);
      if (step.kind !== 'wait') model.record = advance(model.record, step, cluster);
      return spellStep(step);
    },
    arrive: (node, source) => {
      const { databases } = buildReport({}, { installed: 'new', live: 'new' });
      Object.assign(reportOf(node), { databases, source, ahead: true, schemaMove: 'same' });
    },
  };
}

test('the successor of a small master goes ahead alone', () => {
  const { model, reportOf, next, arrive } = beforeHandOver();
  expect([next(), next()]).toEqual(['convert-ahead n2', 'wait converting-ahead']);
  expect(model.record.ahead).toEqual({
    node: 'n2',
    from: hashReported(reportOf('n2'), 'live'),
    to: hashReported(reportOf('n2'), 'installed'),
    until: model.cluster.now + model.record.settings.syncTimeout,
  });
  arrive('n2', 'n1');
  expect(next()).toBe('hand-over n1 n2');
});

test('in a chain the last one goes ahead, and the hand-over waits for the other to follow it', () => {
  const { next, arrive } = beforeHandOver({ large: true });
  expect(next()).toBe('convert-ahead n3');
  arrive('n3', 'n1');
  expect(next()).toBe('wait converting-ahead');
  arrive('n2', 'n3');
  expect(next()).toBe('hand-over n1 n3');
});

test('a follower that cannot is not waited for', () => {
  const { model, reportOf, next, arrive } = beforeHandOver({ large: true });
  next();
  arrive('n3', 'n1');
  reportOf('n2').notAhead = { until: model.record.ahead!.until, why: 'no room' };
  expect(next()).toBe('hand-over n1 n3');
});

test('if the successor cannot, the conversion is rehearsed again and left to promote', () => {
  const { model, reportOf, next } = beforeHandOver();
  next();
  reportOf('n2').notAhead = { until: model.record.ahead!.until, why: 'its stream has ended' };
  expect([next(), next(), next()]).toEqual(['withdraw-ahead n2', 'rehearse n2', 'hand-over n1 n2']);
});

test('a halt withdraws the request, and nothing is handed over until the member has gone back', () => {
  const { model, next, arrive } = beforeHandOver();
  next();
  arrive('n2', 'n1');
  model.record = haltRecord(model.record, 'interrupted', '');
  expect([model.record.ahead, next()]).toEqual([undefined, 'wait going-back']);
});

test.for([
  ['the only backup', { members: { n1: 'master', n2: 'in-sync' } }],
  ['a member of release 0.1.0', { baton: '0.1.0' }],
] as const)('%s is not asked', ([, options]) => {
  expect(beforeHandOver(options).next()).toBe('hand-over n1 n2');
});

describe('before the head of a chain is taken out', () => {
  function begin() {
    const model = new Model(buildCluster());
    expect(model.call()).toBeUndefined();
    const [master, head, last] = model.cluster.members.map(({ report }) => report!);
    master.large = true;
    Object.assign(head, { source: 'n1', running: { baton: '0.2.0' } });
    Object.assign(last, { source: 'n2', running: { baton: '0.2.0' } });
    const next = () => spellStep(model.take(nextStep(model.cluster, model.record)));
    expect([next(), next()]).toEqual(['bypass n3', 'wait bypassing']);
    return { model, last, next };
  }

  test('its end follows the master itself', () => {
    const { last, next } = begin();
    last.source = 'n1';
    expect(next()).toBe('keep-out n2');
  });

  test('an end that cannot is not waited for', () => {
    const { model, last, next } = begin();
    last.notAhead = { until: model.record.ahead!.until, why: 'no room' };
    expect(next()).toBe('keep-out n2');
  });
});

test('a copy that never arrives is given up in time to go on without it', () => {
  const { model, next } = beforeHandOver();
  next();
  model.cluster.members[1]!.sync = 'syncing';
  expect(next()).toBe('wait not-in-sync');
  model.cluster.now += model.record.settings.syncTimeout / 2;
  expect([next(), next()]).toEqual(['withdraw-ahead n2', 'wait not-in-sync']);
});
