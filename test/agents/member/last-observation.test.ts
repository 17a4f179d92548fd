import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test, vi } from 'vitest';
import { runFile } from '../../../agents/lib/system/run-folder';
import type { Member } from '../../../agents/member/actions/member';
import {
  invalidateObservations,
  observeCluster,
  readLastObservation,
  saveObservation,
} from '../../../agents/member/actions/observe/cluster';
import { guardAgainstLag } from '../../../agents/member/actions/watcher/lag-guard';
import { SYSTEM } from '../../../agents/member/open-member';
import { folderForTest } from '../../orchestrator/snapshots/rehearsal/databases';
import { at, placed, reporting } from './rules/build';

function buildMember(store: object) {
  vi.stubEnv('BATON_RUNDIR', folderForTest());
  const member = {
    ...SYSTEM,
    spec: { databases: [] },
    invocation: { resource: 'ovn' },
    deadline: SYSTEM.clock.after(60_000),
    randomHex: () => 'new',
    log: { info: vi.fn(), warn: vi.fn() },
    store: { node: 'me', alone: true, read: () => Promise.resolve({ records: {}, nodes: [] }), ...store },
  } as unknown as Member;
  mkdirSync(dirname(runFile(member, 'generation')), { recursive: true });
  return member;
}

test("a look that began before a promotion does not take the new master's watch away", async () => {
  const member = buildMember({
    read() {
      invalidateObservations(member);
      saveObservation(member, { node: 'me', peers: [], published: {} }, at('2.0'));
      return Promise.resolve({ records: {}, nodes: [] });
    },
  });
  await observeCluster(member, 1000);
  expect(readLastObservation(member)).toMatchObject({ master: true, at: at('2.0') });
});

test.for([
  { was: 'an upstream', master: false, written: [[]] },
  { was: 'the master', master: true, written: [] },
])('a backup that was $was when it named one that now says it is in sync', async ({ master, written }) => {
  const writeLagging = vi.fn();
  const observation = {
    master: false,
    at: at('1.0'),
    lagging: { format: 1 as const, nodes: ['a'], at: at('1.0'), master, serial: 1 },
    peers: [reporting('a', placed('1.0'), { sync: 'in-sync' })],
  };
  await guardAgainstLag().round({ member: buildMember({ writeLagging }), observation });
  expect(writeLagging.mock.calls.map(([{ nodes }]) => nodes)).toEqual(written);
});
