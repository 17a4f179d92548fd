import { expect, test } from 'vitest';
import { awaitSync, deploy } from '../bench/contenders';
import { plantFlows } from '../bench/flows';
import { expectNoFailedAction, labForTest, RESOURCE, sh } from '../cluster/steps';

const CLIENTS = 25;
const MONITOR = { id: 0, method: 'monitor_cond', params: ['OVN_Southbound', 0, { Logical_Flow: [{}] }] };
/** All connect before any asks, so the server makes every copy without a break. It prints how many got theirs. */
const CROWD = `const [host, request] = process.argv.slice(1);
const sockets = Array.from({ length: ${CLIENTS} }, () => net.connect(6642, host).on('error', () => {}));
const ask = (socket) => new Promise((end) => socket.on('close', () => end(0)).once('data', () => end(1)).write(request));
setTimeout(() => Promise.all(sockets.map(ask)).then((ends) => process.exit(console.log(ends.filter(Boolean).length))), 500);`;

test("a master that gives a crowd its copies for longer than a monitor's timeout stays the master", async () => {
  const lab = await labForTest();
  plantFlows(lab, ['n1'], 100_000);
  await deploy(lab, 'baton', { northd: false });
  const monitor = 'op monitor interval=3s timeout=12s role=Promoted';
  await sh(lab, 'n1', `pcs resource update ${RESOURCE} ${monitor}; crm_resource --wait`);
  const master = await awaitSync(lab, 'baton');

  const { stdout } = await lab.exec('hub', ['node', '-e', CROWD, lab.vip, JSON.stringify(MONITOR)]);
  expect(Number(stdout)).toBe(CLIENTS);
  expect(await awaitSync(lab, 'baton')).toBe(master);
  await expectNoFailedAction(lab);
});
