import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { findSuspect, nextStep } from '../../../../orchestrator/update/decide/next-step';
import { planUpdate } from '../../../../orchestrator/update/decide/plan';
import { findMaster, type Observed } from '../../../../schemas/observed';
import { buildCluster } from '../../observed';
import { Model, spellStep } from './model';

interface Scenario {
  members?: Record<string, string>;
  cluster?: Partial<Observed>;
  constraints?: string[];
  failures?: string[];
  placements?: string[];
  events?: Record<string, string>;
  steps: string;
  suspect?: string;
}

const words = (lines: string[] = []) => lines.map((line) => line.split(' '));

function buildState({ members, cluster, constraints, failures, placements }: Scenario): Observed {
  return buildCluster(members, {
    constraints: words(constraints).map(([kind, node]) => ({ id: kind, kind, node })),
    failures: words(failures).map(([action, node]) => ({
      key: `${action} ${node}`,
      action,
      node,
      reason: '',
    })),
    placements: words(placements).map(([id, on, node, score]) => ({ id, on, node, score: Number(score) })),
    ...cluster,
  } as Partial<Observed>);
}

function play(scenario: Scenario): { steps: string[]; suspect?: string } {
  const cluster = buildState(scenario);
  const plan = planUpdate(cluster);
  if (plan.kind === 'refuse') return { steps: [`refuse ${plan.code}`] };
  const model = new Model(cluster, plan.goal);
  const events = new Map(Object.entries(scenario.events ?? {}));
  const steps: string[] = [];
  for (let turn = 0; turn < 200; turn++) {
    const last = steps.at(-1) ?? 'start';
    if (events.has(last)) model.happen(events.get(last)!);
    events.delete(last);
    const step = model.step();
    if (step.kind === 'wait' && model.tick()) continue;
    steps.push(spellStep(step));
    if (['wait', 'halt', 'done'].includes(step.kind)) break;
  }
  return { steps, suspect: findSuspect(cluster, model.goal) };
}

describe('scenarios', () => {
  const scenarios: Record<string, Scenario> = parse(
    readFileSync(new URL('scenarios.yaml', import.meta.url), 'utf8'),
  );
  test.each(Object.entries(scenarios))('%s', (_name, scenario) => {
    expect(play(scenario)).toEqual({
      steps: scenario.steps.trim().split(/, |\n/),
      suspect: scenario.suspect,
    });
  });
});

describe('in mid-hand-over', () => {
  const goal = { nodes: ['n2', 'n1'], updated: ['n2'], accepted: ['n2'], oldFailures: [], handOvers: 1 };
  const during = (members: Record<string, string>) =>
    buildState({ members, constraints: ['hand-over-from n1', 'hand-over-to n2'], steps: '' });

  test('the constraints stay until the new master has the higher score', () => {
    const cluster = during({ n1: 'syncing', n2: 'master' });
    cluster.members[0]!.score = 1000;
    expect(spellStep(nextStep(cluster, goal))).toBe('wait handing-over');
  });

  test('a promotion that is under way is told from one that is not coming', () => {
    expect(spellStep(nextStep(during({ n1: 'parked', n2: 'parked promote' }), goal))).toBe(
      'wait handing-over',
    );
    expect(spellStep(nextStep(during({ n1: 'parked', n2: 'parked unfit' }), goal))).toBe('wait no-promotion');
  });

  test('an unfit member is not handed the master, and a master that keeps returning ends the update', () => {
    expect(spellStep(nextStep(buildCluster({ n1: 'master', n2: 'in-sync unfit' }), goal))).toBe(
      'wait no-fit-successor',
    );
    const cluster = buildCluster({ n1: 'master', n2: 'in-sync' });
    expect(spellStep(nextStep(cluster, { ...goal, handOvers: 2 }))).toBe('halt master-returns');
  });
});

test('at any pace, and with a failover at any moment, each node is updated once and only while stopped', () => {
  const runs = fc.record({
    size: fc.integer({ min: 2, max: 5 }),
    first: fc.nat(),
    pace: fc.array(fc.nat(3), { minLength: 1 }),
    failover: fc.option(fc.record({ turn: fc.nat(50), to: fc.nat() })),
  });
  const property = fc.property(runs, ({ size, first, pace, failover }) => {
    const nodes = Array.from({ length: size }, (_, index) => `n${index}`);
    const cluster = buildCluster(
      Object.fromEntries(nodes.map((node, index) => [node, index === first % size ? 'master' : 'in-sync'])),
    );
    const plan = planUpdate(cluster);
    if (plan.kind === 'refuse') throw new Error(plan.why);
    const model = new Model(cluster, plan.goal);
    const member = (name: string) => cluster.members.find(({ node }) => node === name)!;

    let last = '';
    for (let turn = 0; turn < 300 && last !== 'done'; turn++) {
      const fit = cluster.members.filter(({ sync }) => sync === 'in-sync');
      if (failover?.turn === turn && fit.length > 0)
        model.happen(`failover ${fit[failover.to % fit.length]!.node}`);
      const step = model.step();
      last = step.kind;
      expect(last).not.toBe('halt');
      if (step.kind === 'keep-out' || step.kind === 'hand-over') {
        const backups = cluster.members.filter((each) => each !== findMaster(cluster));
        expect(backups.map(({ sync }) => sync)).toEqual(Array(size - 1).fill('in-sync'));
      }
      if (step.kind === 'keep-out') expect(member(step.node).role).toBe('backup');
      if (step.kind === 'run-command') expect(member(step.node).role).toBe('stopped');
      if (step.kind === 'hand-over')
        expect(model.goal.accepted.toSorted()).toEqual(nodes.filter((node) => node !== step.from));
      const moves = pace[turn % pace.length]! + Number(last === 'wait');
      for (let move = 0; move < moves; move++) model.tick();
    }
    expect(last).toBe('done');
    expect(model.goal.updated.toSorted()).toEqual(nodes);
    expect(cluster.constraints).toEqual([]);
    expect(failover ? [0, 1, 2] : [1]).toContain(model.goal.handOvers);
  });
  fc.assert(property, { seed: 1759974, numRuns: 1000 });
});
