import { expect, test } from 'vitest';
import { parseClusterStatus } from '../../../../../orchestrator/backends/raft/decide/cluster-status';
import {
  type Asked,
  findConsensus,
  servesByOwnWord,
} from '../../../../../orchestrator/backends/raft/decide/consensus';
import { nameNodes } from '../../../../../orchestrator/backends/raft/decide/names';
import { readNodeAnswer } from '../../../../../orchestrator/backends/raft/decide/node-answer';
import { hostOf } from '../../../../../schemas/raft';

// What real servers show only for a moment, or only behind a firewall.

const idOf = (at: number): string => `${at}`.repeat(4);
const addressOf = (at: number): string => `tcp:192.0.2.${at}:6643`;

interface Claim {
  term: number;
  /** The member that it takes for the leader; 0 for none. */
  leader: number;
  /** Milliseconds since it last heard from each of the three. */
  silences?: number[];
}

function formatStatus(at: number, { term, leader, silences = [] }: Claim): string {
  const peers = [1, 2, 3].map((each) => {
    const rest = each === at ? '(self)' : `last msg ${silences[each - 1] ?? 100} ms ago`;
    return `    ${idOf(each)} (${idOf(each)} at ${addressOf(each)}) ${rest}`;
  });
  return `Cluster ID: cccc (cccc0000-0000-4000-8000-000000000000)
Server ID: ${idOf(at)} (${idOf(at)}0000-0000-4000-8000-000000000000)
Address: ${addressOf(at)}
Status: ${leader === 0 ? 'disconnected from the cluster (election timeout)' : 'cluster member'}
Role: ${{ [at]: 'leader', 0: 'candidate' }[leader] ?? 'follower'}
Term: ${term}
Leader: ${{ [at]: 'self', 0: 'unknown' }[leader] ?? idOf(leader)}
Election timer: 30000 (changing to 60000)
Log: [2, 11]
Entries not yet committed: 1
Entries not yet applied: 2
Connections: <-1111 <-2222 <-3333
Servers:
${peers.join('\n')}`;
}

function ask(at: number, claim?: Claim): Asked {
  const host = hostOf(addressOf(at));
  if (!claim) return { host, error: 'no route' };
  const row = JSON.stringify([{ rows: [{ connected: claim.leader !== 0, schema: null }] }]);
  const said = `@@ nb status\n${formatStatus(at, claim)}\n@@ nb state\nrunning\n@@ nb row\n${row}\n@@ host\nn${at}`;
  return { host, answer: readNodeAnswer(said, ['nb']) };
}

const judge = (...claims: (Claim | undefined)[]) =>
  findConsensus(
    claims.map((claim, at) => ask(at + 1, claim)),
    'nb',
  );

test('the indexes and a pending timer are read, and other text is no status', () => {
  expect(parseClusterStatus(formatStatus(1, { term: 4, leader: 1 }))).toMatchObject({
    ...{ lastIndex: 10, commitIndex: 9, appliedIndex: 8 },
    ...{ leader: '1111', electionTimer: 30_000, nextElectionTimer: 60_000 },
  });
  expect(parseClusterStatus('unknown cluster')).toBeUndefined();
});

test('a leader that is cut off has no majority, although it does not know yet', () => {
  const cutOff = { term: 4, leader: 1, silences: [0, 20_000, 20_000] };
  expect(judge(cutOff, undefined, undefined)).toMatchObject({ leader: addressOf(1), hasMajority: false });
  const elected = { term: 5, leader: 2, silences: [20_000] };
  expect(judge(cutOff, elected, elected)).toMatchObject({ leader: addressOf(2), hasMajority: true });
});

test('the high term of a member that keeps losing elections deposes no one', () => {
  const settled = { term: 4, leader: 1, silences: [0, 0, 50_000] };
  expect(judge(settled, settled, { term: 90, leader: 0 })).toMatchObject({
    leader: addressOf(1),
    hasMajority: true,
  });
});

test('a leader without power is gone once its heartbeats are, with its connections still open', () => {
  const after = (silence: number) => {
    const following = { term: 4, leader: 1, silences: [silence] };
    return judge(undefined, following, following);
  };
  expect(after(9000)).toMatchObject({ leader: addressOf(1), hasMajority: true });
  expect(after(12_000)).toMatchObject({ leader: undefined, goneLeader: addressOf(1), hasMajority: false });
});

test("a server's own word does not do without a leader, or where it is the only voter", () => {
  const serverOf = (leader: number) => ask(1, { term: 4, leader }).answer!.servers.nb!;
  const founder = serverOf(1);
  founder.status!.peers.length = 1;
  expect([serverOf(1), serverOf(2), serverOf(0), founder].map(servesByOwnWord)).toEqual([
    true,
    true,
    false,
    false,
  ]);
});

test.each([
  ['tcp:192.0.2.1:6643', '192.0.2.1'],
  ['ssl:[2001:db8::1]:6644', '2001:db8::1'],
  ['ssl:db-1.example.org:6643', 'db-1.example.org'],
])('the host of %s is %s', (address, host) => expect(hostOf(address)).toBe(host));

test("a name that is shared or says nothing gives way to the address, and an update's names stay", () => {
  const called = (...names: string[]): Asked[] =>
    names.map((name, at) => ({ host: `h${at}`, answer: readNodeAnswer(`@@ host\n${name}`, []) }));
  const names = (nodes: Asked[], fixed = {}, remembered = {}) =>
    nameNodes(nodes, fixed, remembered).map(({ node }) => node);
  expect(names(called('db', 'db', 'localhost.localdomain', '$(x)', 'n5'))).toEqual([
    'h0',
    'h1',
    'h2',
    'h3',
    'n5',
  ]);
  expect(names([...called('new'), { host: 'h1' }], { h0: 'old' }, { h1: 'n2' })).toEqual(['old', 'n2']);
});
