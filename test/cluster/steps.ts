import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { parseCib } from '../../agents/lib/cib/cib';
import { findStored } from '../../agents/lib/cib/records';
import { Deadline } from '../../agents/lib/system/deadline';
import { isServed } from '../../orchestrator/demo/checks';
import { Lab } from '../../orchestrator/lab/lab';
import { startLedger } from '../../orchestrator/lab/ledger/ledger';
import { formatReport } from '../../orchestrator/lab/ledger/report';
import { Status } from '../../schemas/status';

export const RESOURCE = 'ovndb_servers';
export const CLONE = `${RESOURCE}-clone`;

/** Polls until `check` stops throwing, and gives its result. It leaves most of the processor to the lab. */
export async function eventually<T>(check: () => T | Promise<T>, timeout = 60_000): Promise<T> {
  const deadline = Deadline.after(timeout);
  for (;;) {
    const began = performance.now();
    try {
      return await check();
    } catch (error) {
      if (deadline.passed) throw error;
    }
    const pause = Math.min(Math.max(500, 3 * (performance.now() - began)), 4000);
    await sleep(Math.min(pause, deadline.left));
  }
}

export async function keepLogs(lab: Lab) {
  const folder = mkdtempSync(join(tmpdir(), 'baton-logs-'));
  await lab.saveLogs(folder);
  console.error(`The nodes' logs are in ${folder}`);
}

/** A lab for one test. If the test fails, the nodes' logs are kept. */
export async function labForTest(options = {}) {
  const lab = await Lab.up(options);
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail') await keepLogs(lab);
    await lab.down();
  });
  return lab;
}

/** Runs a shell command line on a node and gives its output. */
export async function sh(lab: Lab, node, line) {
  return (await lab.exec(node, ['sh', '-ec', line])).stdout;
}

/** The text of one of Baton's records in the CIB, or '' if there is none. */
export async function storedRecord(lab: Lab, node, key) {
  const text = await sh(lab, node, 'cibadmin --query');
  return findStored(parseCib(text), key)?.text ?? '';
}

/** Asks the first node on which the cluster is running. */
export async function status(lab: Lab) {
  const errors: string[] = [];
  for (const node of lab.nodes.filter((each) => lab.isOn(each))) {
    const { stdout, stderr } = await lab.exec(node, ['baton', 'status', '--json'], { reject: false });
    if (stdout) return Status.parse(JSON.parse(stdout));
    errors.push(stderr);
  }
  throw new Error(`no node gave a status: ${errors.join('; ')}`);
}

export const memberOf = (state: Status, node) => state.members.find((member) => member.node === node)!;

export const backupsOf = (state: Status) =>
  state.members.filter(({ role }) => role === 'backup').map(({ node }) => node);

const countInSync = (state: Status) =>
  state.members.filter(({ role, sync }) => sync === 'in-sync' && role !== 'master').length;

const isRaft = (state: Status) => state.members.some(({ role }) => ['leader', 'follower'].includes(role));

/** Waits for one master with the VIP or a leader, every other node in sync, and nothing failed or left over. */
export function converged(lab: Lab, timeout?) {
  return eventually(async () => {
    const state = await status(lab);
    expect(state.converged, JSON.stringify(state.problems)).toBe(true);
    expect(countInSync(state)).toBe(lab.nodes.length - (isRaft(state) ? 0 : 1));
    return { ...state, master: state.master! };
  }, timeout);
}

/** Waits until the member on `node` is gone and the others serve, in sync. */
export function servingWithout(lab: Lab, node) {
  return eventually(async () => {
    const state = await status(lab);
    expect(['stopped', 'offline']).toContain(memberOf(state, node).role);
    if (!isRaft(state)) {
      expect(state.master, JSON.stringify(state.problems)).not.toBeNull();
      expect(state.vip?.node).toBe(state.master);
    }
    expect(countInSync(state), JSON.stringify(state.problems)).toBe(
      lab.nodes.length - (isRaft(state) ? 1 : 2),
    );
    return { ...state, master: state.master! };
  });
}

export async function deploy(lab: Lab, ...options: string[]) {
  const address = ['--master-ip', lab.vip, '--cidr-netmask', String(lab.prefixLength)];
  await lab.exec('n1', ['baton', 'setup', ...address, '--manage-northd', '--yes', ...options]);
  return converged(lab);
}

export async function ledgerForTest(lab: Lab) {
  const ledger = await startLedger(lab);
  onTestFinished(() => ledger.stop());
  await ledger.progress();
  return ledger;
}

export const formatPause = ({ longestPauseMs, longestDeafnessMs }) =>
  `longest pause ${longestPauseMs} ms, longest deafness ${longestDeafnessMs} ms`;

export async function expectNothingLost(ledger) {
  await ledger.progress();
  const report = await ledger.finish();
  expect(report, formatReport(report)).toMatchObject({ lost: 0, members: { equal: true } });
  expect(report.acknowledged).toBeGreaterThan(0);
  return report;
}

/** Clients get the release's schemas, and every member runs them and has them installed. */
export async function expectRelease(lab: Lab, release) {
  const { members } = await converged(lab);
  expect(await isServed(lab, release)).toBe(true);
  for (const { databases } of members) {
    for (const key of ['nb', 'sb']) {
      expect(databases[key]!.live?.version).toBe(release[key].schema.version);
      expect(databases[key]!.live).toEqual(databases[key]!.installed);
    }
  }
}

/** No action of the resource has failed since the lab came up, even one that has since been forgotten. */
export async function expectNoFailedAction(lab: Lab) {
  for (const node of lab.nodes) {
    const log = await sh(lab, node, 'cat /var/log/pacemaker/pacemaker.log');
    expect(log.split('\n').filter((line) => /Unexpected result .* for \w+ of ovndb/.test(line))).toEqual([]);
  }
}
