import { expect, test } from 'vitest';
import { judgeReseed, refuseReseed } from '../../../../../orchestrator/operations/member/decide/reseed';
import { buildCluster } from '../../../observed';

function withProblem(code: string) {
  const cluster = buildCluster({ n1: 'master', n2: 'detached' });
  cluster.members[1]!.report!.problems.push({ code, why: 'no room' });
  return cluster;
}

test.each([
  [undefined, buildCluster()],
  ['is-master', buildCluster({ n1: 'in-sync', n2: 'master' })],
  ['no-master', buildCluster({ n1: 'offline', n2: 'parked' })],
  ['not-running', buildCluster({ n1: 'master', n2: 'stopped standby' })],
  ['unmanaged', buildCluster(undefined, { managed: false })],
  ['no-quorum', buildCluster(undefined, { quorum: false })],
  ['stock-agent', buildCluster(undefined, { agent: 'stock' })],
  ['disk-full', withProblem('disk-full')],
  ['disk-tight', withProblem('disk-tight')],
])('the refusal is %s', (code, cluster) => {
  expect(refuseReseed(cluster, cluster.members[1]!)?.code).toBe(code);
});

test.each([
  ['in-sync', false, 'waiting'],
  ['syncing', true, 'waiting'],
  ['in-sync', true, 'done'],
  ['offline', true, 'failed'],
  ['master', false, 'failed'],
])('a member that is %s, with the request taken: %s, is %s', (n2, taken, kind) => {
  expect(judgeReseed(buildCluster({ n1: 'master', n2 }), 'n2', taken).kind).toBe(kind);
});
