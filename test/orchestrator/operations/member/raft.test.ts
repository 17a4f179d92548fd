import { expect, test } from 'vitest';
import { expectExit, siteForTest } from '../../../raft-repairs';

test('forget removes a member that is gone, and no other', async () => {
  const { site, baton, powerOff, powerOn, listVoters, status } = await siteForTest({ members: 4 });
  await expectExit(baton('n1', 'member', 'forget', 'n4', '--yes'), 3, '[still-a-node]');
  await powerOff('n4');
  await expectExit(baton('n1', 'member', 'forget', 'n4', '--yes'), 2, site.address('n4'));
  await expectExit(baton('n1', 'member', 'forget', site.address('n4'), '--yes'), 0, 'is forgotten');
  await expectExit(baton('n1', 'member', 'forget', 'n4', '--yes'), 0, 'Nothing was changed');
  await powerOn('n4');
  expect([await listVoters('n2'), (await status('n2')).converged]).toEqual([['n1,n2,n3', 'n1,n2,n3'], true]);
});
