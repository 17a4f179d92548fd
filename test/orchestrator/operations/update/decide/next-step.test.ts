import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { describeUpdate } from '../../../../../orchestrator/core/update/decide/describe';
import { nextStep, nextStepToStop } from '../../../../../orchestrator/operations/update/decide/next-step';
import type { Observed } from '../../../../../schemas/observed';
import { buildCluster } from '../../../observed';
import { Model, spellStep } from './model';

interface Call {
  with?: object;
  events?: Record<string, string>;
  steps: string;
  remedy?: string;
  out?: string;
}

interface Scenario extends Call {
  members?: Record<string, string>;
  cluster?: Partial<Observed>;
  constraints?: string[];
  failures?: string[];
  placements?: string[];
  then?: Call[];
  live?: string;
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

function play(model: Model, call: Call): string[] {
  const events = new Map(Object.entries(call.events ?? {}));
  const steps: string[] = [];
  let planner = nextStep;
  const happen = () => {
    const last = steps.at(-1) ?? 'start';
    const due = events.get(last)?.split(', ') ?? [];
    events.delete(last);
    if (due.includes('ctrl-c')) planner = nextStepToStop;
    for (const event of due.filter((each) => each !== 'ctrl-c' && each !== 'kill')) model.happen(event);
    return due.includes('kill');
  };
  happen();
  if (model.cluster.update) while (model.tick());
  const refusal = model.call(call.with);
  if (refusal) return [`refuse ${refusal}`];
  for (let turn = 0; turn < 200 && !happen(); turn++) {
    const step = model.take(planner(model.cluster, model.record));
    if (step.kind === 'wait' && model.tick()) continue;
    steps.push(spellStep(step));
    if (['wait', 'halt', 'done'].includes(step.kind)) break;
  }
  return steps;
}

/** `update n2` stands for the four steps of a node that gives no trouble. */
const readSteps = (text: string) =>
  text
    .trim()
    .replace(/update (n\d)/g, 'keep-out $1, run-command $1, let-in $1, accept $1')
    .split(/, |\n/);

describe('scenarios', () => {
  const scenarios: Record<string, Scenario> = parse(
    readFileSync(new URL('scenarios.yaml', import.meta.url), 'utf8'),
  );
  test.each(Object.entries(scenarios))('%s', (_name, scenario) => {
    const model = new Model(buildState(scenario));
    for (const call of [scenario, ...(scenario.then ?? [])]) {
      expect(play(model, call)).toEqual(readSteps(call.steps));
      if (call.remedy) expect(describeUpdate(model.cluster)?.remedy?.command).toBe(call.remedy);
      if (call.out) expect(model.cluster.constraints.map(({ node }) => node).join() || 'none').toBe(call.out);
    }
    if (scenario.live) expect(model.live).toBe(scenario.live);
  });
});

describe('in mid-hand-over', () => {
  function during(members: Record<string, string>, { claimed = true, handOvers = 1 } = {}) {
    const model = new Model(buildCluster({ n1: 'master', n2: 'in-sync' }));
    model.call({ allowNoBackup: true } as object);
    const nodes = [{ node: 'n2', state: 'done' } as const, { node: 'n1', state: 'waiting' } as const];
    const claim = { name: 'update', kind: 'update', from: 'n1', to: 'n2', by: 'ada', since: 0 } as const;
    const cluster = buildCluster(members, { claims: claimed ? [claim] : [] });
    return { cluster, next: () => spellStep(nextStep(cluster, { ...model.record, nodes, handOvers })) };
  }

  test('the claim stays until the new master has the higher score', () => {
    const { cluster, next } = during({ n1: 'syncing', n2: 'master' });
    expect(next()).toBe('end-hand-over');
    cluster.members[0]!.score = 1000;
    expect(next()).toBe('wait handing-over');
  });

  test('a promotion that is under way is told from one that is not coming', () => {
    expect(during({ n1: 'parked', n2: 'parked promote' }).next()).toBe('wait handing-over');
    expect(during({ n1: 'parked', n2: 'parked unfit' }).next()).toBe('wait no-promotion');
  });

  test('an unfit member is not handed the master, and a master that keeps returning ends the update', () => {
    expect(during({ n1: 'master', n2: 'in-sync unfit' }, { claimed: false }).next()).toBe(
      'wait no-fit-successor',
    );
    expect(during({ n1: 'master', n2: 'in-sync' }, { claimed: false, handOvers: 2 }).next()).toBe(
      'halt master-returns',
    );
  });
});
