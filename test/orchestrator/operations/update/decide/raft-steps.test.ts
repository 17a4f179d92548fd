import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { describeUpdate } from '../../../../../orchestrator/core/update/decide/describe';
import { findRaftUpdateFindings } from '../../../../../orchestrator/core/update/decide/raft-findings';
import { beginCommand } from '../../../../../orchestrator/operations/update/decide/next-record';
import { nextStep, nextStepToStop } from '../../../../../orchestrator/operations/update/decide/next-step';
import { listPausedNorthds } from '../../../../../orchestrator/operations/update/decide/raft-northd';
import {
  judgeAfter,
  judgeBefore,
  nextAfterStep,
  nextBeforeStep,
} from '../../../../../orchestrator/operations/update/decide/turn';
import { KEYS, Model, spellStep, USUAL_TIMER } from './raft-model';

interface Call {
  with?: object;
  events?: Record<string, string>;
  steps: string;
  remedy?: string;
  findings?: string;
}

function play(model: Model, call: Call): string[] {
  const events = new Map(Object.entries(call.events ?? {}));
  const steps: string[] = [];
  let planner = nextStep;
  const happen = () => {
    const last = steps.at(-1) ?? 'start';
    const due = events.get(last)?.split(', ') ?? [];
    events.delete(last);
    if (due.includes('ctrl-c')) planner = nextStepToStop;
    for (const event of due) model.happen(event);
    return due.includes('kill');
  };
  happen();
  while (model.tick());
  const refusal = model.call(call.with);
  if (refusal) return [`refuse ${refusal}`];
  for (let turn = 0; turn < 200 && !happen(); turn++) {
    const step = model.take(planner(model.cluster, model.record!));
    if (step.kind === 'wait' && model.tick()) continue;
    steps.push(spellStep(step));
    if (['wait', 'halt', 'done'].includes(step.kind)) break;
  }
  return steps;
}

const readSteps = (text: string) =>
  text
    .trim()
    .replace(
      /update (n\d)/g,
      'keep-out $1, stop-member $1, run-command $1, let-in $1, start-member $1, accept $1',
    )
    .split(/, |\n/);

describe('scenarios', () => {
  const scenarios: Record<string, Call & { size?: number; then?: Call[]; live?: string }> = parse(
    readFileSync(new URL('raft-scenarios.yaml', import.meta.url), 'utf8'),
  );
  test.each(Object.entries(scenarios))('%s', (_name, scenario) => {
    const model = new Model(scenario.size);
    for (const call of [scenario, ...(scenario.then ?? [])]) {
      expect(play(model, call)).toEqual(readSteps(call.steps));
      if (call.remedy) expect(describeUpdate(model.cluster)?.remedy?.command).toBe(call.remedy);
      const { problems, notes } = findRaftUpdateFindings(model.cluster);
      if (call.findings !== undefined)
        expect([...problems, ...notes].map(({ code }) => code).join(' ')).toBe(call.findings);
    }
    if (scenario.live) expect(model.live).toEqual({ nb: scenario.live, sb: scenario.live });
  });
});

describe('northd on the updated members', () => {
  /** Who is paused after each member's stop and acceptance. */
  function listPauses({ brings = 'new', northd = true, chassis = undefined as object | undefined } = {}) {
    const model = new Model();
    model.happen(`brings ${brings}`);
    model.call();
    const pauses: string[] = [];
    for (let turn = 0; turn < 200 && model.record!.finished === undefined; turn++) {
      const { kind } = model.take(nextStep(model.cluster, model.record!));
      if (kind === 'wait') model.tick();
      if (kind !== 'keep-out' && kind !== 'accept') continue;
      const { cluster } = model;
      if (northd) for (const { report } of cluster.members) if (report) report.running.northd = '23.03.1';
      pauses.push(String(listPausedNorthds(cluster, { ...model.record!, chassis }).length));
    }
    return pauses.join(' ');
  }

  test("is paused from each one's acceptance until the last one's turn, where the schemas differ", () =>
    expect(listPauses()).toBe('0 1 1 2 0 0'));
  test('is left alone where they do not', () => expect(listPauses({ brings: 'old' })).toBe('0 0 0 0 0 0'));
  test('is paused while the chassis are not ready', () => {
    expect(listPauses({ brings: 'old', chassis: { order: 'last' } })).toBe('0 1 1 2 0 0');
    expect(listPauses({ brings: 'old', chassis: { order: 'last', allPinned: true } })).toBe('0 0 0 0 0 0');
  });
  test('is left alone where no other would serve', () =>
    expect(listPauses({ northd: false })).toBe('0 0 0 0 0 0'));
});

/** It runs too often for `expect`. */
function assertFinished(model: Model) {
  assert.ok(model.record?.finished !== undefined && model.record.timers === undefined);
  assert.deepEqual(model.conversions.toSorted(), ['nb by baton', 'sb by baton']);
  assert.deepEqual(model.keptOut, []);
  for (const key of KEYS) assert.deepEqual([model.live[key], model.timers[key]], [model.brings, USUAL_TIMER]);
  for (const { held, state, installed } of Object.values(model.nodes))
    assert.deepEqual([held, state, installed], [false, 'in-sync', model.brings]);
}

const sites = fc.record({
  size: fc.constantFrom(3, 4, 5),
  quirks: fc.subarray([
    'package-starts',
    'brings odd',
    'rehearses sb 900',
    'rehearses nb 150',
    'leads n2 nb',
  ]),
});

function buildSite({ size, quirks }): Model {
  const model = new Model(size);
  for (const quirk of quirks) model.happen(quirk);
  return model;
}

test('through kills, crashes and elections, Baton alone converts, once, and leaves nothing behind', () => {
  const faults = fc.array(
    fc.record({
      turn: fc.nat(70),
      kind: fc.constantFrom('kill', 'offline', 'leads', 'command-fails', 'conversion-fails'),
      node: fc.constantFrom('n1', 'n2', 'n3'),
      key: fc.constantFrom(...KEYS),
      lasts: fc.integer({ min: 1, max: 9 }),
    }),
    { maxLength: 8, size: 'max' },
  );
  const property = fc.property(sites, faults, (site, drawn) => {
    const model = buildSite(site);
    assert.equal(model.call(), undefined);
    let isAlive = true;
    for (let turn = 0; turn < 500 && model.record!.finished === undefined; turn++) {
      const due = drawn.filter((fault) => fault.turn === turn);
      for (const { kind, node, key } of due)
        model.happen(
          kind === 'leads' ? `leads ${node} ${key}` : `${kind} ${kind === 'conversion-fails' ? key : node}`,
        );
      for (const { kind, node } of drawn.filter((fault) => fault.turn + fault.lasts === turn))
        if (kind === 'offline') model.happen(`back ${node}`);
      isAlive ||= model.call({ resume: true }) === undefined;
      const killed = due.some(({ kind }) => kind === 'kill');
      const step = isAlive ? model.take(nextStep(model.cluster, model.record!), killed) : undefined;
      if (step?.kind === 'halt') assert.match(step.code, /^(command|conversion)-failed$/);
      if (!step || step.kind === 'wait') model.tick();
      isAlive &&= !killed && step?.kind !== 'halt';
    }
    assertFinished(model);
  });
  fc.assert(property, { seed: 16, numRuns: 300, endOnFailure: true });
});

test('hooks in any order end the same way, also where the last nodes need no update', () => {
  const property = fc.property(
    sites,
    fc.shuffledSubarray([1, 2, 3, 4, 5], { minLength: 5 }),
    fc.boolean(),
    (site, shuffled, isLastAhead) => {
      const model = buildSite(site);
      const order = shuffled.map((at) => `n${at}`).filter((node) => node in model.nodes);
      if (isLastAhead) model.happen(`has ${order.pop()} ${model.brings}`);
      function hook(node: string, judge: typeof judgeBefore, next: typeof nextBeforeStep) {
        while (model.tick());
        const settings = { timeout: 1000, syncTimeout: 1000 };
        const turn = judge(model.cluster, {
          kind: 'hooks',
          token: 't',
          by: 'ada',
          settings,
          defer: [],
          node,
          hold: 1000,
        });
        assert.ok(turn.kind === 'take', JSON.stringify(turn));
        model.record = turn.record;
        for (let step, turns = 0; step?.kind !== 'done'; turns++) {
          step = model.take(next(model.cluster, model.record, node, false));
          assert.ok(
            turns < 100 && step.kind !== 'halt' && (step.kind !== 'wait' || model.tick()),
            spellStep(step),
          );
        }
      }
      for (const node of order) {
        hook(node, judgeBefore, nextBeforeStep);
        assert.equal(model.nodes[node]!.state, 'stopped');
        model.record = beginCommand(model.record!, node);
        model.install(node);
        hook(node, judgeAfter, nextAfterStep);
      }
      assertFinished(model);
    },
  );
  fc.assert(property, { seed: 16, numRuns: 60, endOnFailure: true });
});
