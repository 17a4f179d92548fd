import { describe, expect, test } from 'vitest';
import { pacemaker } from '../../../../orchestrator/backends/pacemaker/backend';
import { observe } from '../../../../orchestrator/backends/pacemaker/observe';
import { RestoreBan } from '../../../../orchestrator/operations/restore/ban';
import { restoreBanId } from '../../../../schemas/snapshot';
import { HAS_PACEMAKER } from '../../cib-file';
import { buildFloor } from '../../observed';
import { useRunningCib } from '../switchover/running-cib';

const { signal } = new AbortController();
const floor = buildFloor('7.0', 'n1');

async function beginBan() {
  const cib = useRunningCib();
  const ban = new RestoreBan(pacemaker, 'ovn', 'n1');
  await ban.begin();
  expect(cib.read()).toContain(`id="${restoreBanId('ovn')}"`);
  return { cib, ban };
}

describe.skipIf(!HAS_PACEMAKER)("on a CIB file (needs Pacemaker's tools)", () => {
  test('nothing is committed while a member runs, and the ban is lifted whole', async () => {
    const { cib, ban } = await beginBan();
    await expect(new RestoreBan(pacemaker, 'ovn', 'n2').begin()).rejects.toThrow('[restore-running]');
    await expect(ban.awaitStop(100, signal)).rejects.toThrow('n1 and n2 and n3 did not stop within 0.1s');
    await expect(ban.commit(() => floor)).rejects.toThrow('n1 has started again');
    await ban.lift();
    expect(cib.read()).not.toContain(restoreBanId('ovn'));
    expect((await observe('ovn')).cluster).toMatchObject({ claims: [], floor: undefined });
  });

  test('once all have stopped, the floor is raised and the ban lifted together', async () => {
    const { cib, ban } = await beginBan();
    cib.edit(/<lrm .*?<\/lrm>/gs, '');
    await ban.awaitStop(30_000, signal);
    await ban.commit(() => floor);
    expect(cib.read()).not.toContain(restoreBanId('ovn'));
    expect((await observe('ovn')).cluster).toMatchObject({ claims: [], floor });
  });

  test('a ban that someone has removed ends the restore', async () => {
    const { cib, ban } = await beginBan();
    cib.edit(/<rsc_location .*?<\/rsc_location>/s, '');
    await expect(ban.awaitStop(30_000, signal)).rejects.toThrow('has lapsed, or was removed');
  });
});
