import { expect } from 'vitest';
import { CLONE, eventually, sh, status } from './steps';

/** Moves the master with Pacemaker's own tool, and so with none of Baton's checks. */
export async function promote(lab, node) {
  await sh(lab, 'n1', `crm_resource --move --promoted -r ${CLONE} -N ${node}`);
  await eventually(async () => {
    const state = await status(lab);
    expect([state.master, state.vip?.node]).toEqual([node, node]);
    expect(state.members.filter(({ sync }) => sync === 'in-sync')).toHaveLength(2);
  });
  await sh(lab, 'n1', `crm_resource --clear -r ${CLONE}`);
}
