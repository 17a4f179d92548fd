import { expect, test } from 'vitest';
import { chooseReleases } from '../../orchestrator/demo/releases';
import {
  breakNode,
  countRuns,
  expectChanged,
  IS_UP_TO_DATE,
  mendNode,
  offerRelease,
  openSite,
  readConfiguration,
  UPDATE_TASKS,
} from './ansible';
import {
  backupsOf,
  deploy,
  expectNoFailedAction,
  expectNothingLost,
  expectRelease,
  labForTest,
  ledgerForTest,
  servingWithout,
  status,
} from './steps';

test('a task that fails in the middle leaves the cluster serving, a rerun finishes, and a further run changes nothing', async () => {
  const lab = await labForTest();
  const { to } = chooseReleases({});
  const [site, before] = await Promise.all([openSite(lab), deploy(lab)]);
  const [first, second] = backupsOf(before);
  const order = [first, second, before.master];
  site.listHosts([before.master, first!, second!]);
  site.write('tasks.yml', UPDATE_TASKS);
  const update = (variables) =>
    site.play('baton.ha.rolling_update', { baton_update_tasks: 'tasks.yml', ...variables });
  const byId = { baton_update_id: 'next' };
  const byCheck = { baton_update_unless: IS_UP_TO_DATE };
  await offerRelease(lab, 'next', to);
  const ledger = await ledgerForTest(lab);

  // It fails after it has installed the schemas, so the node passes the check from then on.
  await breakNode(lab, second);
  const { output, ...failed } = await update({ ...byId, ...byCheck });
  expect(failed, output).toMatchObject({ exitCode: 2, failed: [second] });
  expect(output).toContain(`The node stays out, and cannot be promoted. The master is on ${before.master}.`);
  expect(output).toContain(`Not yet updated: ${second}, ${before.master}.`);
  expect(output).toContain('took the snapshot');
  expect(output).toMatch(new RegExp(`${first}: in sync; .*sb schema \\S+ -> ${to.sb.schema.version}`));
  expect(await countRuns(lab, order)).toEqual([1, 1, 0]);
  expect(await servingWithout(lab, second)).toMatchObject({ master: before.master });
  await ledger.progress();

  await mendNode(lab, second);
  const finishing = await expectChanged(update({ ...byId, ...byCheck }), [second, before.master]);
  expect(finishing).toContain('The conversion would work');
  expect(finishing).toContain(`handing the master over from ${before.master} to`);
  expect(await status(lab)).toMatchObject({ converged: true, update: { id: 'next', state: 'finished' } });
  await expectRelease(lab, to);
  await expectNothingLost(ledger);

  const configuration = await readConfiguration(lab);
  await expectChanged(update(byId), []);
  expect(await readConfiguration(lab)).toBe(configuration);
  expect(await countRuns(lab, order)).toEqual([1, 2, 1]);
  await expectNoFailedAction(lab);
});
