import assert from 'node:assert/strict';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findEntry } from '../../../../../orchestrator/core/update/decide/entries';
import { beginCommand } from '../../../../../orchestrator/operations/update/decide/next-record';
import { nextStep } from '../../../../../orchestrator/operations/update/decide/next-step';
import type { Step } from '../../../../../orchestrator/operations/update/decide/step';
import {
  judgeAfter,
  judgeBefore,
  nextAfterStep,
  nextBeforeStep,
  skipAlike,
} from '../../../../../orchestrator/operations/update/decide/turn';
import { findMaster } from '../../../../../schemas/observed';
import { buildCluster } from '../../../observed';
import { Model, SETTINGS, spellStep } from './model';

const permute = (items: string[]): string[][] =>
  items.length === 0
    ? [[]]
    : items.flatMap((item) => permute(items.filter((each) => each !== item)).map((rest) => [item, ...rest]));

const nameNodes = (size: number) => Array.from({ length: size }, (_, index) => `n${index + 1}`);

const buildModel = (size: number) =>
  new Model(
    buildCluster(
      Object.fromEntries(nameNodes(size).map((node) => [node, node === 'n1' ? 'master' : 'in-sync'])),
    ),
  );

/** What must hold of any step, whatever came before it. It runs too often for `expect`. */
function expectSafe(model: Model, step: Step) {
  const { members } = model.cluster;
  const member = (name: string) => members.find(({ node }) => node === name)!;
  assert.notEqual(step.kind, 'halt', spellStep(step));
  if (step.kind === 'keep-out' || step.kind === 'hand-over')
    assert.equal(members.filter(({ sync }) => sync === 'in-sync').length, members.length - 1);
  if (step.kind === 'keep-out') assert.equal(member(step.node).role, 'backup');
  if (step.kind === 'run-command') assert.equal(member(step.node).role, 'stopped');
  if (step.kind === 'hand-over' && model.moveOf(step.to) === 'convert')
    assert.ok(model.record.rehearsed?.fresh);
}

function expectFinished(model: Model, schemas: string) {
  const { members, constraints, claims } = model.cluster;
  expect({ constraints, claims, live: model.live }).toEqual({ constraints: [], claims: [], live: schemas });
  expect([...model.installed.values()]).toEqual(members.map(() => schemas));
  expect(model.record.finished).toBeDefined();
}

/** Runs to the end, or until it is killed in its `kill`th action. Says whether it came to the end. */
function drive(
  model: Model,
  { kill = -1, midway = false, pace = [0], beforeTurn = (turn: number): unknown => turn } = {},
) {
  for (let [turn, actions] = [0, 0]; turn < 400; turn++) {
    beforeTurn(turn);
    const step = nextStep(model.cluster, model.record);
    expectSafe(model, step);
    const dies = step.kind !== 'wait' && step.kind !== 'done' && actions++ === kill;
    model.take(step, dies && midway);
    if (dies || step.kind === 'done') return !dies;
    for (let moves = pace[turn % pace.length]! + Number(step.kind === 'wait'); moves > 0; moves--)
      model.tick();
  }
  throw new Error(`it is stuck at ${spellStep(nextStep(model.cluster, model.record))}`);
}

test('in every order, a kill in or after any step is resumed or rolled back', () => {
  const size = 3;
  let histories = 0;
  for (const order of permute(nameNodes(size))) {
    for (const [midway, then] of [
      [false, 'resume'],
      [true, 'resume'],
      [false, 'rollback'],
      [true, 'rollback'],
    ] as const) {
      for (let kill = 0; ; kill++) {
        const model = buildModel(size);
        expect(model.call({ order, healthCommand: 'check' } as object)).toBeUndefined();
        if (drive(model, { kill, midway })) break;
        while (model.tick());
        expect(model.call(then === 'resume' ? { resume: true } : { kind: 'rollback' })).toBeUndefined();
        drive(model);
        expectFinished(model, then === 'resume' ? 'new' : 'old');
        if (then === 'resume') expect([...model.runs]).toEqual(order.map((node) => [node, 1]));
        histories++;
      }
    }
  }
  expect(histories).toBeGreaterThan(400);
});

const disturbances = fc.record({
  pace: fc.array(fc.nat(3), { minLength: 1 }),
  failovers: fc.array(fc.record({ turn: fc.nat(60), to: fc.nat() }), { maxLength: 1 }),
  shuffle: fc.shuffledSubarray(nameNodes(5)),
  kill: fc.nat(30),
  midway: fc.boolean(),
});

const failOver = (model: Model, failovers: { turn: number; to: number }[]) => (turn: number) => {
  const fit = model.cluster.members.filter(({ sync }) => sync === 'in-sync');
  for (const { to } of failovers.filter((each) => each.turn === turn && fit.length > 0))
    model.happen(`failover ${fit[to % fit.length]!.node}`);
};

test('on 2 to 5 nodes, in any order, with a failover and a kill at any moment, an update ends and so does its rollback', () => {
  const property = fc.property(
    fc.integer({ min: 2, max: 5 }),
    disturbances,
    disturbances,
    (size, ...both) => {
      const model = buildModel(size);
      for (const [index, { failovers, shuffle, ...how }] of both.entries()) {
        const order = shuffle.filter((node) => nameNodes(size).includes(node));
        const kind = index === 0 ? 'update' : 'rollback';
        expect(model.call({ kind, order, allowNoBackup: true } as object)).toBeUndefined();
        const beforeTurn = failOver(model, failovers);
        if (!drive(model, { ...how, beforeTurn })) {
          while (model.tick());
          expect(model.call({ kind, resume: true })).toBeUndefined();
          drive(model, { pace: how.pace, beforeTurn });
        }
        expectFinished(model, index === 0 ? 'new' : 'old');
        expect([...model.runs.values()]).toEqual(Array(size).fill(index + 1));
      }
    },
  );
  fc.assert(property, { seed: 1759974, numRuns: 300 });
});

const request = (node: string, more = {}) =>
  ({
    kind: 'hooks',
    token: 't',
    id: 'next',
    by: 'ada',
    settings: SETTINGS,
    defer: [],
    node,
    hold: 1000,
    ...more,
  }) as never;

/** One call of a hook, which dies after `life` steps. Gives how it ended. */
function callHook(model: Model, hook: 'before' | 'after', node: string, life = Infinity, more = {}): string {
  const turn = (hook === 'before' ? judgeBefore : judgeAfter)(model.cluster, request(node, more));
  if (turn.kind !== 'take') return `${turn.kind} ${turn.code}`;
  model.record = turn.record;
  for (let steps = 0; steps < Math.min(life, 100); steps++) {
    const step = (hook === 'before' ? nextBeforeStep : nextAfterStep)(
      model.cluster,
      model.record,
      node,
      false,
    );
    expectSafe(model, step);
    if (step.kind === 'done' && hook === 'before') model.record = beginCommand(model.record, node);
    if (step.kind === 'done' && hook === 'after') model.record = skipAlike(model.cluster, model.record);
    if (model.take(step).kind === 'done') return 'done';
    if (step.kind === 'wait') model.tick();
  }
  return 'killed';
}

test('hooks that are fired in any order, repeated and killed update one node at a time, and finish', () => {
  const calls = fc.array(
    fc.record({ who: fc.nat(), life: fc.option(fc.nat(8), { nil: Infinity }), again: fc.boolean() }),
  );
  const property = fc.property(fc.integer({ min: 3, max: 5 }), calls, (size, planned) => {
    const model = buildModel(size);
    const nodes = nameNodes(size);
    const phases = new Map(nodes.map((node) => [node, 'before']));
    const calm = Array.from({ length: 60 * size }, (_, who) => ({ who, life: Infinity, again: false }));
    for (const { who, life, again } of [...planned, ...calm]) {
      const node = nodes[who % size]!;
      const phase = again ? 'before' : phases.get(node);
      if (phase === 'finished') continue;
      const ended = callHook(model, phase as 'before', node, life);
      assert.doesNotMatch(ended, /^refuse/);
      if (phase === 'before' && (ended === 'done' || ended === 'rest ready')) {
        expect(
          model.cluster.members.filter(({ role }) => role === 'stopped').map((each) => each.node),
        ).toEqual([node]);
        expect(findMaster(model.cluster)).toBeDefined();
        model.install(node);
        phases.set(node, 'after');
      } else if (ended === 'done' || ended.startsWith('rest')) phases.set(node, 'finished');
      else phases.set(node, phase!);
      model.tick();
    }
    expect([...new Set(phases.values())]).toEqual(['finished']);
    expectFinished(model, 'new');
    for (const node of nodes) expect(callHook(model, 'before', node)).toBe('rest already-updated');
  });
  fc.assert(property, { seed: 1759974, numRuns: 300 });
});

test("a hook waits for another node's turn, and once that has lapsed leaves the node out", () => {
  const model = buildModel(3);
  expect(callHook(model, 'before', 'n2')).toBe('done');
  expect(callHook(model, 'before', 'n3')).toBe('wait not-its-turn');
  expect(callHook(model, 'after', 'n3')).toBe('rest not-taken-out');
  expect(callHook(model, 'after', 'n2', Infinity, { skip: true })).toBe('refuse taken-out');
  expect(model.call()).toBe('update-unfinished');
  model.cluster.now += 1000;
  expect(callHook(model, 'before', 'n3')).toBe('refuse last-backup');
  expect(callHook(model, 'after', 'n2')).toBe('done');
  expect(findEntry(model.record, 'n2')?.state).toBe('done');
  expect(callHook(model, 'before', 'n2', Infinity, { id: 'another' })).toBe('done');
});

test('a hook refuses to take out the only member that can serve', () => {
  const alone = new Model(buildCluster({ n1: 'master', n2: 'offline', n3: 'detached' }));
  expect(callHook(alone, 'before', 'n1')).toBe('refuse member-down');
  const more = { defer: ['n2', 'n3'], settings: { ...SETTINGS, allowNoBackup: true } };
  expect(callHook(alone, 'before', 'n1', Infinity, more)).toBe('refuse no-backup');
  expect(alone.cluster.update).toBeUndefined();
});

test('a node that had the new versions all along holds no update up, whether or not its hooks are called', () => {
  const model = new Model(buildCluster({ n1: 'master', n2: 'in-sync', n3: 'in-sync new' }));
  for (const node of ['n2', 'n1', 'n3']) {
    expect(callHook(model, 'before', node, Infinity, { id: undefined })).toBe('done');
    model.install(node);
    expect(callHook(model, 'after', node)).toBe('done');
    expect(model.record.finished !== undefined).toBe(node !== 'n2');
  }
  expectFinished(model, 'new');
});
