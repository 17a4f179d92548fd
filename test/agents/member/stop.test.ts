import { expect, test, vi } from 'vitest';
import { stop } from '../../../agents/member/actions/stop';
import { SYSTEM } from '../../../agents/member/open-member';
import { folderForTest } from '../../orchestrator/snapshots/rehearsal/databases';

test('a member whose score cannot be withdrawn still reports that it has stopped', async () => {
  vi.stubEnv('BATON_RUNDIR', folderForTest());
  const host = {
    ...SYSTEM,
    invocation: { resource: 'ovn' },
    deadline: SYSTEM.clock.after(60_000),
    log: { warn: vi.fn() },
    processes: { list: () => [], dropKeys: () => undefined },
  };
  const store = {
    read: () => Promise.resolve({ nodes: [] }),
    writeScore: () => Promise.reject(new Error('attrd is busy')),
    writeReport: vi.fn(),
  };
  await stop(host as never, undefined, () => Promise.resolve(store as never));
  expect(store.writeReport.mock.calls).toMatchObject([[{ role: 'stopped' }, {}]]);
  expect(host.log.warn.mock.calls).toEqual([['cannot withdraw the score: attrd is busy']]);
});
