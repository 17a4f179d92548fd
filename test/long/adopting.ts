import { expect } from 'vitest';
import { chooseReleases } from '../../orchestrator/demo/releases';
import { setUpStock } from '../../orchestrator/demo/stock';
import type { Lab } from '../../orchestrator/lab/lab';
import { AdoptResult } from '../../schemas/adoption';
import { backupsOf, eventually, labForTest, sh, status } from '../cluster/steps';
import { baton } from '../cluster/updating';
import { hasReleases, releaseFolder } from '../shared-data';

/** 23.06.0 and 23.09.0 where they are at hand, and else a step of the same kind. */
const folders = hasReleases ? { from: releaseFolder('23.06.0'), to: releaseFolder('23.09.0') } : {};

/** Waits until the stock agent has a master with the VIP, and `count` backups. */
export function stockServing(lab: Lab, count = lab.nodes.length - 1) {
  return eventually(async () => {
    const state = await status(lab);
    expect(state.master).not.toBeNull();
    expect(state.vip?.node).toBe(state.master);
    expect(backupsOf(state)).toHaveLength(count);
    // Its servers find the VIP only at their next try, up to 2.5 s later.
    await lab.exec(state.master!, [
      'bash',
      '-ec',
      `for port in 6641 6642; do : </dev/tcp/${lab.vip}/$port; done`,
    ]);
    return { master: state.master!, backups: backupsOf(state) };
  });
}

export async function stockLab() {
  const lab = await labForTest({ schemas: folders.from });
  await setUpStock(lab);
  return { lab, next: chooseReleases(folders).to, ...(await stockServing(lab)) };
}

export const readPids = (lab: Lab, node) =>
  sh(lab, node, 'cd /run/ovn; cat ovnnb_db.pid ovnsb_db.pid ovn-northd.pid');

/** Of the VIP, on any node. */
export async function countVipStops(lab: Lab) {
  const line = `grep -c 'Result of stop operation for ovndb_servers-vip' /var/log/pacemaker/pacemaker.log || :`;
  const counts = await Promise.all(lab.nodes.map((node) => sh(lab, node, line)));
  return counts.reduce((sum, count) => sum + Number(count), 0);
}

/** What an operator has configured, whatever its order, without Baton's records. */
export async function readOwnConfiguration(lab: Lab) {
  const text = await sh(lab, 'n1', 'cibadmin --query --scope configuration');
  return text
    .replace(/<template [^]*<\/template>/, '')
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line !== '' && !line.includes('last-lrm-refresh'))
    .sort();
}

export async function adopt(lab: Lab, node, words = '', exit = 0) {
  const { exitCode, stdout, stderr } = await baton(
    lab,
    node,
    `adopt --yes --json --timeout 90s ${words}`.trim(),
  );
  expect(exitCode, stderr).toBe(exit);
  return AdoptResult.parse(JSON.parse(stdout));
}
