import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { refuseRaftReseed } from '../../../../../orchestrator/operations/member/decide/raft';
import {
  type LogCopy,
  planRaftSalvage,
  refuseRivals,
  surveyRaft,
} from '../../../../../orchestrator/operations/salvage/decide/raft';
import { formatRaftSurvey } from '../../../../../orchestrator/operations/salvage/format';
import type { ObservedRaft } from '../../../../../schemas/observed';

const manual = readFileSync(new URL('../../../../../docs/guide/salvage.md', import.meta.url), 'utf8');
const KEYS = ['nb', 'sb'];

/** Each voter is `silent`, `wiped`, `ghost`, or `running` or `stopped` with where its log ends, such as `running 2.10`. */
function build(states: string[], hasMajority = false) {
  const nodes = states.map((text, at) => {
    const [state, end] = text.split(' ');
    const [term = 0, index = 0] = (end ?? '').split('.').map(Number);
    return { node: state === 'ghost' ? 'n1' : `n${at + 1}`, state, end: end ? { term, index } : undefined };
  });
  const voters = nodes.map(({ node, state }, at) => ({
    ...{ id: `000${at}`, address: `tcp:${node}:6643`, node },
    ...{ stale: state === 'ghost', heard: hasMajority && state === 'running' },
  }));
  const real = nodes.filter(({ state }) => state !== 'ghost');
  const members = real.map(({ node, state }) => {
    if (state === 'silent') return { node, role: 'offline', raft: { servers: {}, unreached: 'no route' } };
    const server = { state: state === 'running' ? state : 'stopped', paths: { file: '/db' } };
    const servers = Object.fromEntries(KEYS.map((key) => [key, server]));
    return { node, role: state === 'running' ? 'follower' : 'stopped', raft: { servers } };
  });
  const databases = KEYS.map((key) => ({ key, name: key, cid: 'c', hasMajority, voters }));
  const copies: LogCopy[] = KEYS.flatMap((key) =>
    real.flatMap(({ node, state, end }) => (state === 'silent' ? [] : { node, key, cid: end && 'c', end })),
  );
  return { cluster: { members, raft: { databases } } as unknown as ObservedRaft, copies };
}

function decide(states: string[], down: string[] = []): string {
  const { cluster, copies } = build(states);
  const plan = planRaftSalvage(cluster, copies, { down });
  if (plan.kind === 'refuse') return plan.code;
  const lost = new Set(plan.losses.map(({ node }) => node));
  return (
    refuseRivals(cluster, plan, down)?.code ??
    `from ${plan.sources.nb}, doubting ${[...lost].join() || 'none'}`
  );
}

test.each([
  ['running 2.9, silent, silent', [], 'majority-unknown'],
  ['running 2.9, silent, silent', ['n2', 'n3'], 'from n1, doubting n2,n3'],
  ['running 2.9, running 2.9, silent', ['n2', 'n3'], 'majority-alive'],
  ['running 2.9, stopped 2.9, silent', ['n3'], 'majority-stopped'],
  ['running 2.9, stopped 3.8, silent', ['n2'], 'from n2, doubting none'],
  ['running 2.9, wiped, silent', [], 'from n1, doubting n2,n3'],
  ['running 2.9, running 2.10, silent, ghost, ghost', [], 'from n2, doubting n3,n1'],
  ['wiped, wiped, silent', [], 'no-copy'],
  ['stopped 1.1800000000000, stopped 1.1800000000000', [], 'from n1, doubting none'],
  ['stopped 2.1800000000001, stopped 1.1800000000000', [], 'majority-stopped'],
])('%s, with %j down: %s', (states, down, outcome) => {
  expect(decide(states.split(', '), down)).toBe(outcome);
  if (!outcome.startsWith('from')) expect(manual).toContain(`\`${outcome}\``);
});

const anyState = fc.constantFrom('silent', 'wiped', 'running', 'stopped');

test('no salvage goes ahead beside a possible majority, or promises a write that it lacks', () => {
  const anyVoter = fc.record({
    state: anyState,
    index: fc.integer({ min: 1, max: 4 }),
    isDown: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(anyVoter, { minLength: 1, maxLength: 7 }), (voters) => {
      const majority = Math.floor(voters.length / 2) + 1;
      const down = voters.flatMap(({ isDown }, at) => (isDown ? `n${at + 1}` : []));
      const states = voters.map(({ state, index }) =>
        ['silent', 'wiped'].includes(state) ? state : `${state} 2.${index}`,
      );
      const [, source, doubted] = /^from n(\d), doubting (.*)/.exec(decide(states, down)) ?? [];
      if (!source) return;
      expect(voters.filter(({ state }) => state === 'running').length).toBeLessThan(majority);
      expect(voters.filter(({ state, isDown }) => state === 'silent' && !isDown).length).toBeLessThan(
        majority,
      );
      const acknowledged = voters.map(({ index }) => index).sort((a, b) => b - a)[majority - 1] ?? 0;
      if (doubted === 'none') expect(voters[Number(source) - 1]?.index).toBeGreaterThanOrEqual(acknowledged);
    }),
    { seed: 16, numRuns: 2000 },
  );
});

test("the manual's example is what it prints", () => {
  const { cluster, copies } = build(['running 4.1207', 'silent', 'silent']);
  const lines = formatRaftSurvey(surveyRaft(cluster, copies, planRaftSalvage(cluster, copies, { down: [] })));
  expect(manual).toContain(lines.join('\n'));
});

test.each([
  ['running, running, running', undefined],
  ['running, stopped, running', undefined],
  ['running, running, running, ghost, ghost', undefined],
  ['running, running, silent', 'no-majority-left'],
  ['running, running', 'no-majority-left'],
  ['running, running, running, running, silent', undefined],
  ['running, silent, running', 'offline'],
])('a reseed of the second of %s is refused with %s', (states, code) => {
  const { cluster } = build(states.split(', '), true);
  expect(refuseRaftReseed(cluster, cluster.members[1]!)?.code).toBe(code);
});
