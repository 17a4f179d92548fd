import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { SalvageReport } from '../../../../schemas/salvage';
import { expectExit, siteForTest } from '../../../raft-repairs';

test('a salvage rebuilds nothing for a member that is only stopped, and only the database that is lost', async () => {
  const { site, repair, status, listKept, listVoters } = await siteForTest();
  await site.ctl('sb', 'chassis-add', 'c1', 'geneve', '192.0.2.7');
  const { nb } = (await status('n1')).databases;
  await site.stop('n2');
  await site.stop('n3');
  await expectExit(repair('n1', 'salvage', '--accept-data-loss'), 3, '[majority-stopped]');
  expect(site.nodes.flatMap(listKept)).toEqual([]);

  rmSync(site.file('n2', 'sb'));
  writeFileSync(site.file('n3', 'sb'), 'rubbish');
  const via = `--via=${site.address('n1')}`;
  const { stdout } = await expectExit(repair('outside', 'salvage', via, '--accept-data-loss', '--json'), 0);
  expect(SalvageReport.parse(JSON.parse(stdout))).toMatchObject({
    sources: { sb: 'n1' },
    losses: [{ node: 'n2' }, { node: 'n3' }],
  });
  expect(listKept('n3').map((file) => readFileSync(file, 'utf8'))).toEqual(['rubbish']);
  expect(await site.ctl('sb', '--bare', '--columns=name', 'list', 'Chassis')).toBe('c1');
  expect([(await status('n1')).databases.nb?.clusterId, await listVoters('n1')]).toEqual([
    nb?.clusterId,
    ['n1,n2,n3', 'n1,n2,n3'],
  ]);
});
