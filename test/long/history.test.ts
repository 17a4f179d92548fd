import { expect, test } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { HistoryListing } from '../../schemas/command-history';
import { Status } from '../../schemas/status';
import {
  backupsOf,
  converged,
  deploy,
  eventually,
  labForTest,
  RESOURCE,
  servingWithout,
  sh,
} from '../cluster/steps';
import { becomes, cutReplication, mend, powerBack } from '../faults/tools';

/** Waits until the events of one kind since `since` are just these. */
function expectEvents(lab: Lab, since: string, what: string, expected: object[]) {
  return eventually(async () => {
    const node = lab.nodes.find((each) => lab.isOn(each));
    const { events } = HistoryListing.parse(JSON.parse(await sh(lab, node, 'baton history --json')));
    const found = events.filter((event) => event.what === what && event.time >= since);
    expect(found).toMatchObject(expected);
    return found;
  });
}

const now = () => new Date().toISOString();
const spanOf = ({ result }) => /from (\S+) to (\S+),/.exec(result)!.slice(1);

test('a healthy cluster logs no error, and the history tells of each incident once', async () => {
  const lab = await labForTest();
  await deploy(lab);
  const began = now();
  await sh(lab, 'n1', 'pcs property set stonith-action=off; baton switchover --yes');
  const { master: leaving } = await converged(lab);
  await lab.stopCluster(leaving);
  await servingWithout(lab, leaving);
  const handedOver = now();
  await lab.startCluster(leaving);
  const healthy = await converged(lab);
  const demoted = { why: 'the master was demoted' };
  for (const event of await expectEvents(lab, began, 'no-master', [demoted, demoted])) {
    const times = [began, ...spanOf(event), handedOver];
    expect(times).toEqual(times.toSorted());
  }
  for (const node of lab.nodes) {
    const logs = await sh(lab, node, 'cat /var/log/ovn/*.log /var/log/pacemaker/pacemaker.log');
    const errors = /\|(ERR|EMER)\||ovndb.*(ERROR|WARNING):|\s(error|crit): .*ovndb/;
    expect(logs.split('\n').filter((line) => errors.test(line))).toEqual([]);
  }

  const [backup] = backupsOf(healthy);
  await cutReplication(lab, backup);
  await becomes(lab, backup, { sync: 'detached' });
  const detached = {
    why: expect.stringContaining(healthy.master),
    result: expect.stringContaining(`${backup} is detached`),
  };
  await expectEvents(lab, began, 'detached', [detached]);
  await mend(lab, backup);
  await converged(lab);
  await expectEvents(lab, began, 'in-sync', [{ result: `${backup} is in sync again` }]);

  // From the first status that shows the failure, through the failover.
  const looks = await sh(
    lab,
    healthy.master,
    'kill -KILL $(cat /run/ovn/ovnsb_db.pid); for look in $(seq 12); do baton status --json | tr -d "\\n"; echo; done',
  );
  const failures = looks
    .split('\n')
    .flatMap((line) => Status.parse(JSON.parse(line)).problems)
    .filter(({ code }) => code === 'failed-action');
  expect(new Set(failures.map(({ why }) => why.split(';')[0]))).toEqual(
    new Set(['monitor failed: the Southbound server died']),
  );
  await sh(lab, 'n1', `crm_resource --wait; pcs resource cleanup ${RESOURCE}`);

  // Fencing that cannot be done at once leaves the time to see the node lost.
  const { master } = await converged(lab);
  const survivor = lab.nodes.find((node) => node !== master);
  await sh(lab, survivor, 'pcs stonith disable fencing --wait');
  const cut = now();
  await lab.powerOff(master);
  await expectEvents(lab, began, 'node-lost', [{ why: `${master} was lost` }]);
  await sh(lab, survivor, 'pcs stonith enable fencing');
  await servingWithout(lab, master);
  const served = now();
  await powerBack(lab, master);
  await converged(lab);
  await expectEvents(lab, began, 'fencing', [{ result: `${master} was fenced (off)` }]);
  const lost = { why: expect.stringContaining('was lost') };
  const vacancies = await expectEvents(lab, began, 'no-master', [demoted, demoted, demoted, lost]);
  const [from, to] = spanOf(vacancies[3]!);
  expect([from, cut, to, served]).toEqual([from, cut, to, served].toSorted());
  expect(Date.parse(cut) - Date.parse(from!)).toBeLessThan(15_000);
  await expectEvents(lab, began, 'detached', [detached]);
  await expectEvents(lab, began, 'node-lost', [{}]);
});
