import { setTimeout as sleep } from 'node:timers/promises';
import { deriveRelease } from '../../orchestrator/demo/releases';
import type { Lab } from '../../orchestrator/lab/lab';
import { startLedger } from '../../orchestrator/lab/ledger/ledger';
import { formatReport } from '../../orchestrator/lab/ledger/report';
import { readRelease } from '../../orchestrator/lab/release';
import { awaitSync, CLONE, type Contender, findMaster, sh, waitFor } from './contenders';
import { countAborts, measureLossAndFencing } from './logs';

// Each measure gives the longest time, in seconds, in which one database acknowledged no write through the VIP, and in
// which a client that only listens had not heard of one.

const MONITOR_MILLISECONDS = 10_000;
/** What an agent does in the wake of one run must not fall into the next. */
const QUIET_MILLISECONDS = 2500;

async function underLedger(
  lab: Lab,
  contender: Contender,
  disturb: (master: string) => Promise<unknown>,
  { audit = false } = {},
) {
  const master = await awaitSync(lab, contender);
  const ledger = await startLedger(lab);
  try {
    await sleep(QUIET_MILLISECONDS);
    await disturb(master);
    await awaitSync(lab, contender);
    await ledger.progress(5, 120_000);
  } finally {
    await ledger.stop();
  }
  const report = audit ? await ledger.finish() : undefined;
  if (report && (report.lost > 0 || !report.members.equal)) throw new Error(formatReport(report));
  return { pause: ledger.longestPauseMs / 1000, deafness: ledger.longestDeafnessMs / 1000 };
}

async function awaitMove(lab: Lab, old: string, members?: number) {
  const from = lab.nodes.find((node) => node !== old);
  await sleep(2000);
  await waitFor(
    `the master to leave ${old}`,
    async () => ![undefined, old].includes(await findMaster(lab, members, from)),
  );
}

export async function ban(lab: Lab, master: string) {
  await sh(lab, master, `crm_resource --ban --promoted -r ${CLONE} -N ${master}`);
  await awaitMove(lab, master);
}

export const clearBans = (lab: Lab) => sh(lab, 'n1', `crm_resource --clear -r ${CLONE}`);

export async function measureBan(lab: Lab, contender: Contender) {
  const pause = await underLedger(lab, contender, (master) => ban(lab, master));
  const aborts = await countAborts(lab);
  await clearBans(lab);
  return { ...pause, aborts };
}

/** 1 if the range that Baton gave beforehand holds the pause, else 0. */
const holds = ({ leastMilliseconds, mostMilliseconds }, { pause }) =>
  Number(leastMilliseconds <= pause * 1000 && pause * 1000 <= mostMilliseconds);

export async function measureSwitchover(lab: Lab) {
  let range;
  const pause = await underLedger(lab, 'baton', async (master) => {
    range = JSON.parse(await sh(lab, master, 'baton switchover --yes --json || test $? = 4')).pause;
  });
  return { ...pause, aborts: await countAborts(lab), held: holds(range, pause) };
}

/** `share` says how far into a monitor interval the kill falls, so that the runs cover it evenly. */
export async function measureKill(lab: Lab, contender: Contender, share: number) {
  const pause = await underLedger(lab, contender, async (master) => {
    const pidfile = '/run/ovn/ovnsb_db.pid';
    const began = await sh(lab, master, 'stat -c %.3Y /run/ovn/ovn-northd.pid');
    const phase = (Date.now() - Number(began) * 1000) % MONITOR_MILLISECONDS;
    await sleep((share * MONITOR_MILLISECONDS - phase + MONITOR_MILLISECONDS) % MONITOR_MILLISECONDS);
    const pid = await sh(lab, master, `pid=$(cat ${pidfile}); kill -KILL $pid; echo $pid`);
    await sleep(2000);
    await waitFor(
      'a new server',
      async () => ![pid, ''].includes(await sh(lab, master, `cat ${pidfile} || true`)),
    );
    await waitFor('a master', () => findMaster(lab));
    await sleep(QUIET_MILLISECONDS);
    await sh(lab, 'n1', `crm_resource --cleanup -r ${CLONE}`);
  });
  // The stock agent's master is recovered in place, under the VIP.
  return { ...pause, aborts: contender === 'baton' ? await countAborts(lab) : undefined };
}

/** The lab's fence agent boots the node again. `beyond` is what is left of the pause without Corosync and fencing. */
export async function measurePowerCut(lab: Lab, contender: Contender) {
  let [node, cut] = ['', ''];
  const figures = await underLedger(lab, contender, async (master) => {
    const now = new Date();
    [node, cut] = [master, `${now.toTimeString().slice(0, 8)}${now.toISOString().slice(19, 23)}`];
    await lab.powerOff(master);
    await awaitMove(lab, master, 1);
    await waitFor(`${master} to boot`, () => Promise.resolve(lab.isOn(master)));
  });
  const beyond = figures.pause - (await measureLossAndFencing(lab, node, cut));
  return { ...figures, beyond, aborts: await countAborts(lab) };
}

/** To a release that the installed one cannot replicate with. `seconds` is the whole command's time. */
export async function measureUpdate(lab: Lab) {
  const release = deriveRelease(readRelease(lab.diskPath('n1', '/usr/share/ovn')));
  const install = lab.stageRelease(`bench-${release.sb.schema.version}`, release);
  let seconds = 0;
  let range;
  const pause = await underLedger(
    lab,
    'baton',
    async () => {
      const began = performance.now();
      const lines = (
        await sh(lab, 'n1', `baton update --yes --json --run '${install}' || test $? = 4`)
      ).split('\n');
      range = lines.map((line) => JSON.parse(line)).findLast(({ rehearsal }) => rehearsal).rehearsal.pause;
      seconds = (performance.now() - began) / 1000;
    },
    { audit: true },
  );
  return { ...pause, seconds, aborts: await countAborts(lab), held: holds(range, pause) };
}
