// Faults that once lost writes in silence, although no master crashed or for longer than a crash does.
import { readFileSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { eventually, RESOURCE, sh, storedRecord } from '../cluster/steps';
import type { Fault, Scene } from './harness';
import { becomes, cutReplication, fileOf, mend, newMaster, until, whilePreferred } from './tools';

const TOOLS = ['cibadmin', 'attrd_updater', 'crm_node'].map((tool) => `/usr/sbin/${tool}`).join(' ');

/** Puts the master in standby while it has writes that no backup has, and cannot use the CIB. */
async function standByBlind({ lab, master, backup, ledger }: Scene) {
  await cutReplication(lab, master);
  await ledger.progress();
  await sh(lab, master, `chmod a-x ${TOOLS}`);
  await sh(lab, backup, `crm_standby --node ${master} --update on`);
}

async function bringBack({ lab, master }: Scene) {
  await sh(lab, master, `chmod a+x ${TOOLS}; crm_standby --update off`);
}

/** Spoils one byte of a write that came after the last position, on a node that is off or whose member is stopped. */
export function rot(lab: Lab, node) {
  const file = lab.diskPath(node, fileOf('nb'));
  const bytes = readFileSync(file);
  const after = bytes.indexOf('\nOVSDB JSON', bytes.lastIndexOf('baton-position'));
  bytes[bytes.indexOf('_date', after)]! ^= 1;
  writeFileSync(file, bytes);
}

export const LOSS_FAULTS: Fault[] = [
  {
    name: "replication lags and the master's CIB tools fail as it goes into standby",
    async inject(scene) {
      const { lab, master, backups } = scene;
      await standByBlind(scene);
      // Until then, the kernel would still deliver what the old stream holds.
      const parked = 'ovn-appctl -t /run/ovn/ovnnb_db.ctl ovsdb-server/get-active-ovsdb-server';
      for (const node of backups)
        await eventually(async () => expect(await sh(lab, node, parked)).not.toContain(lab.address(master)));
      await mend(lab, master);
      await becomes(lab, master, { role: 'stopped' });
      await bringBack(scene);
    },
  },
  {
    name: "replication is cut and the master's CIB tools fail as it goes into standby",
    async inject(scene) {
      const { lab, master, backups } = scene;
      await standByBlind(scene);
      for (const node of backups) await becomes(lab, node, { unfit: { code: 'below-floor' } });
      await becomes(lab, master, { role: 'stopped' });
      // The floor outlasts Pacemaker's memory of the failed demote.
      await eventually(async () =>
        expect(JSON.parse(await storedRecord(lab, backups[0], `baton-floor-${RESOURCE}`))).toMatchObject({
          holders: [master],
          positions: { nb: { sealed: true } },
        }),
      );
      await mend(lab, master);
      await bringBack(scene);
    },
  },
  {
    name: "replication is cut and the master's CIB tools fail as its Pacemaker stops",
    async inject({ lab, master, backups, ledger }) {
      await cutReplication(lab, master);
      await ledger.progress();
      await sh(lab, master, `chmod a-x ${TOOLS}; systemctl stop pacemaker; chmod a+x ${TOOLS}`);
      for (const node of backups) await becomes(lab, node, { unfit: { code: 'below-floor' } });
      await mend(lab, master);
      await lab.startCluster(master);
    },
  },
  {
    name: "the preferred backup is cut off, and the master's CIB tools fail as it goes into standby",
    async inject(scene) {
      const { lab, master, backup, ledger } = scene;
      await whilePreferred(lab, backup, async () => {
        await sh(lab, master, `chmod a-x ${TOOLS}`);
        await cutReplication(lab, backup);
        await ledger.progress();
        await sh(lab, backup, `crm_standby --node ${master} --update on`);
        expect(await newMaster(scene)).not.toBe(backup);
        await mend(lab, backup);
      });
      await bringBack(scene);
    },
  },
  {
    name: 'the floor cannot be read for a while',
    async inject({ lab, master, backups }) {
      const key = `baton-floor-${RESOURCE}`;
      await sh(lab, master, `cibadmin --modify -X '<nvpair id="${key}" value="{later"/>'`);
      for (const node of backups) await becomes(lab, node, { unfit: { code: 'floor-unreadable' } });
      const { mend } = await until(lab, ({ problems }) => {
        const problem = problems.find(({ code, node }) => code === 'floor-unreadable' && node === master);
        expect(problem).toBeDefined();
        return problem;
      });
      expect(await storedRecord(lab, master, key)).toBe('{later');
      await sh(lab, master, mend);
      await until(lab, (state) => expect(state).toMatchObject({ health: 'healthy', master }));
    },
  },
  {
    name: "all nodes lose power, and a byte in the middle of the master's file rots",
    crash: true,
    // What was on its way to the backups.
    mostLost: 4,
    async inject(scene) {
      const { lab, master, ledger } = scene;
      await whilePreferred(lab, master, async () => {
        await ledger.progress(40);
        await Promise.all(lab.nodes.map((node) => lab.powerOff(node)));
        rot(lab, master);
        await Promise.all(lab.nodes.map((node) => lab.powerOn(node, { cluster: false })));
        await Promise.all(lab.nodes.map((node) => sh(lab, node, 'systemctl start corosync')));
        await Promise.all(lab.nodes.map((node) => lab.startCluster(node)));
        expect(await newMaster(scene)).not.toBe(master);
      });
    },
  },
  {
    name: "the backups' nodes are loaded, and their servers freeze for a moment",
    async inject({ lab, master, backups, ledger }) {
      const countStops = () =>
        sh(lab, master, "grep -c 'history:.*cut-off' /var/log/pacemaker/pacemaker.log || :");
      const before = await countStops();
      const load = `pids=$(cat /run/ovn/ovn?b_db.pid); kill -STOP $pids
        for _ in 1 2 3 4; do timeout 5 sh -c 'while :; do :; done' & done; wait; kill -CONT $pids`;
      await Promise.all(backups.map((node) => sh(lab, node, load)));
      await ledger.progress();
      expect(await countStops()).toBe(before);
    },
  },
];
