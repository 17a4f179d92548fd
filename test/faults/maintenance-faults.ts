// Pacemaker leaves the member of a node in maintenance running as it stops, and no fencing reaches that.
import { expect } from 'vitest';
import { Deadline } from '../../agents/lib/system/deadline';
import type { Lab } from '../../orchestrator/lab/lab';
import { converged, eventually, memberOf, sh, status } from '../cluster/steps';
import { baton, expectExit } from '../cluster/updating';
import type { Fault, Scene } from './harness';
import { becomes, cutReplication, mend, newMaster, powerBack } from './tools';

export const leaveRunning = (lab: Lab, node) =>
  sh(lab, node, `pcs node maintenance ${node}; systemctl stop pacemaker`);

async function listWritable(lab: Lab) {
  const ask = 'ovn-appctl -t /run/ovn/ovnnb_db.ctl ovsdb-server/sync-status || :';
  const states = await Promise.all(lab.nodes.map((node) => sh(lab, node, ask)));
  return lab.nodes.filter((_, at) => states[at]!.includes('state: active'));
}

const expectOneMaster = ({ lab, master }: Scene, milliseconds) =>
  Deadline.after(milliseconds).until(async () => {
    expect(await listWritable(lab)).toEqual([master]);
    return false;
  }, 250);

/** `said` is how status tells of the master meanwhile. */
async function startPacemakerLater(scene: Scene, said: string) {
  const { lab, master, backup, backups, ledger } = scene;
  await expectOneMaster(scene, 12_000);
  await ledger.progress();
  const meanwhile = await status(lab);
  await expectExit(baton(lab, backup, `salvage ${backup} --accept-data-loss --yes`), 3);
  await Promise.all([lab.startCluster(master), expectOneMaster(scene, 8000)]);
  for (const node of backups) expect(memberOf(meanwhile, node).unfit?.code).toBe('rival-master');
  expect(meanwhile.health).not.toBe('healthy');
  expect(meanwhile.problems.map(({ why }) => why).join()).toContain(`${master} ${said}`);
  await becomes(lab, master, { role: 'master' });
}

export const MAINTENANCE_FAULTS: Fault[] = [
  {
    name: "Pacemaker is restarted on the master's node, in maintenance",
    async inject(scene) {
      const { lab, master } = scene;
      await leaveRunning(lab, master);
      await startPacemakerLater(scene, 'still serves');
      await sh(lab, master, `pcs node unmaintenance ${master}`);
      expect(await converged(lab)).toMatchObject({ master });
    },
  },
  {
    name: "Pacemaker is restarted on the master's node, in maintenance, while replication is cut",
    async inject(scene) {
      const { lab, master } = scene;
      await leaveRunning(lab, master);
      await cutReplication(lab, master);
      await startPacemakerLater(scene, 'may still serve');
      await mend(lab, master);
      await sh(lab, master, `pcs node unmaintenance ${master}`);
      expect(await converged(lab)).toMatchObject({ master });
    },
  },
  {
    name: 'a master that was left running in maintenance is replaced once it is fenced',
    crash: true,
    async inject(scene) {
      const { lab, master, backup, backups } = scene;
      await leaveRunning(lab, master);
      for (const node of backups) await becomes(lab, node, { unfit: { code: 'rival-master' } });
      await sh(lab, backup, `pcs stonith fence ${master} --off`);
      await newMaster(scene);
      await sh(lab, backup, `pcs node unmaintenance ${master}`);
      await eventually(() => expect(lab.isOn(master)).toBe(false));
      await powerBack(lab, master);
    },
  },
];
