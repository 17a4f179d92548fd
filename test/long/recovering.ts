import { expect } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { Floor } from '../../schemas/floor';
import { SalvageReport } from '../../schemas/salvage';
import { backupsOf, eventually, RESOURCE, sh, status, storedRecord } from '../cluster/steps';

export const baton = (lab: Lab, node, ...words: string[]) =>
  lab.exec(node, ['baton', ...words], { reject: false });
export const readFloor = async (lab: Lab, node) =>
  Floor.parse(JSON.parse(await storedRecord(lab, node, `baton-floor-${RESOURCE}`)));
export const nbctl = (lab: Lab, words) =>
  sh(lab, 'hub', `ovn-nbctl --db=tcp:${lab.vip}:6641 --timeout=30 ${words}`);

export async function salvage(lab: Lab, node, ...words: string[]) {
  const { exitCode, stdout } = await baton(lab, node, 'salvage', '--json', ...words);
  return { exitCode, ...SalvageReport.parse(JSON.parse(stdout)) };
}

export async function setUp(lab: Lab, monitorSeconds) {
  await sh(lab, 'n1', `pcs property set stonith-action=off; baton setup --master-ip ${lab.vip} --yes`);
  await monitorEvery(lab, monitorSeconds);
}

export function monitorEvery(lab: Lab, seconds: number) {
  const change = (id, interval) =>
    `cibadmin --modify -X '<op id="${RESOURCE}-monitor-interval-${id}s" interval="${interval}s"/>'`;
  return sh(lab, 'n1', `${change(10, seconds)}; ${change(11, seconds + 1)}`);
}

export function servedBy(lab: Lab, nodes: string[]) {
  return eventually(async () => {
    const state = await status(lab);
    const well = state.members.filter(({ node, sync }) => node === state.vip?.node || sync === 'in-sync');
    expect(
      well.map(({ node }) => node),
      JSON.stringify(state.problems),
    ).toEqual(nodes);
    return state;
  });
}

/** Leaves `others` running and behind, with the switch `lost` only on the master, which is off. */
export async function loseOnlyHolder(lab: Lab, master, others: string[]) {
  await sh(lab, master, `pcs node standby ${others.join(' ')}`);
  await eventually(async () => expect((await readFloor(lab, others[0])).holders).toEqual([master]));
  await eventually(async () => expect(backupsOf(await status(lab))).toEqual([]));
  await nbctl(lab, 'ls-add lost');
  await lab.powerOff(master);
  await sh(lab, others[0], `pcs node unstandby ${others.join(' ')}`);
  await eventually(async () => {
    expect((await status(lab)).problems[0]).toMatchObject({
      code: 'no-master',
      why: expect.stringMatching(new RegExp(`newest copy, on ${master}.*baton salvage`)),
      mend: `ssh ${master} pcs cluster start`,
    });
    expect(await salvage(lab, others[0])).toMatchObject({ code: 'loss-not-accepted' });
    expect(backupsOf(await status(lab))).toEqual(others);
  });
}
