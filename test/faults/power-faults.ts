import { expect } from 'vitest';
import { isServed } from '../../orchestrator/demo/checks';
import { converged, eventually, expectRelease, sh } from '../cluster/steps';
import { type Fault, type Scene, shuffle, termOf } from './harness';
import {
  ambush,
  banMaster,
  becomes,
  clearBans,
  cutPower,
  cutReplication,
  drop,
  mend,
  newMaster,
  powerBack,
  stageNextRelease,
  standby,
  whileStopped,
} from './tools';

async function isolateMaster(scene: Scene) {
  const { lab, master, backups } = scene;
  const from = (nodes) => `ip saddr { ${nodes.map((node) => lab.address(node)).join(', ')} }`;
  await Promise.all([
    drop(lab, master, from(backups)),
    ...backups.map((node) => drop(lab, node, from([master]))),
  ]);
  await eventually(() => expect(lab.isOn(master), 'fenced').toBe(false), 150_000);
  await newMaster(scene);
  await Promise.all(backups.map((node) => mend(lab, node)));
  await powerBack(lab, master);
}

export const POWER_FAULTS: Fault[] = [
  {
    name: 'a power cut of the master',
    crash: true,
    async inject(scene) {
      await cutPower(scene.stage, [scene.master]);
      await newMaster(scene);
      await scene.ledger.progress();
      await powerBack(scene.lab, scene.master);
    },
  },
  {
    name: 'a power cut of a backup',
    async inject({ stage, lab, backup, master }) {
      await cutPower(stage, [backup]);
      await powerBack(lab, backup);
      expect((await converged(lab)).master).toBe(master);
    },
  },
  {
    name: 'a power cut of all nodes',
    crash: true,
    async inject(scene) {
      const { stage, lab } = scene;
      await cutPower(stage, lab.nodes);
      const order = shuffle(lab.nodes, stage.random);
      const quorum = order.splice(0, Math.floor(order.length / 2) + 1);
      await Promise.all(quorum.map((node) => lab.powerOn(node)));
      await newMaster(scene);
      for (const node of order) await powerBack(lab, node);
    },
  },
  {
    name: 'a power cut of the master in mid-update',
    crash: true,
    async inject(scene) {
      const { stage, lab, master, backups } = scene;
      const install = stageNextRelease(stage);
      for (const node of backups) {
        await whileStopped(lab, node, () => sh(lab, node, install));
        await converged(lab);
      }
      await cutPower(stage, [master]);
      await newMaster(scene);
      await eventually(async () => expect(await isServed(lab, stage.release)).toBe(true));
      await powerBack(lab, master);
      await converged(lab);
      await whileStopped(lab, master, () => sh(lab, master, install));
      await expectRelease(lab, stage.release);
    },
  },
  { name: 'a partition that isolates the master', crash: true, mostLost: 60, inject: isolateMaster },
  {
    name: 'a partition that isolates a new master, whose knocks a firewall has always dropped',
    crash: true,
    mostLost: 60,
    async inject(scene) {
      const { lab, master, backups, ledger } = scene;
      const others = [master, backups[1]!];
      const rule = `ip daddr != ${lab.vip} tcp dport 6641 drop`;
      for (const node of others)
        await sh(
          lab,
          node,
          `nft 'table inet wall { chain in { type filter hook input priority 0; ${rule}; }; }'`,
        );
      // A watcher that has never been answered.
      await whileStopped(lab, scene.backup, () => undefined);
      await converged(lab);
      await sh(lab, master, `baton switchover --to ${scene.backup} --yes`);
      const state = await converged(lab);
      await ledger.progress();
      await isolateMaster({ ...scene, master: scene.backup, backups: others, term: termOf(state) });
      for (const node of others) await sh(lab, node, 'nft delete table inet wall');
    },
  },
  {
    name: "the master's replication is cut, and then it is banned",
    async inject(scene) {
      const { lab, master, backups, ledger } = scene;
      await cutReplication(lab, master);
      await ledger.progress();
      await banMaster(lab, master);
      await becomes(lab, master, { role: 'backup' });
      for (const node of backups) await becomes(lab, node, { unfit: { code: 'below-floor' } });
      await mend(lab, master);
      expect(await newMaster(scene)).not.toBe(master);
      await clearBans(lab, master);
    },
  },
  {
    name: "a backup's replication is cut, and then the master goes into standby",
    async inject(scene) {
      const { lab, master, backup, ledger } = scene;
      await cutReplication(lab, backup);
      await ledger.progress();
      await standby(lab, master, true);
      expect(await newMaster(scene)).not.toBe(backup);
      await mend(lab, backup);
      await standby(lab, master, false);
    },
  },
  {
    name: "a backup's replication is cut, and then the master crashes",
    crash: true,
    async inject(scene) {
      const { stage, lab, master, backup } = scene;
      await cutReplication(lab, backup);
      await becomes(lab, backup, { sync: 'detached' });
      const marker = `after-the-cut-${scene.term}`;
      await sh(lab, master, `ovn-nbctl ls-add ${marker}`);
      await eventually(() => sh(lab, scene.backups[1], `ovn-nbctl get Logical_Switch ${marker} name`));
      await cutPower(stage, [master]);
      await mend(lab, backup);
      expect(await sh(lab, await newMaster(scene), 'ovn-nbctl ls-list')).toContain(marker);
      await powerBack(lab, master);
    },
  },
  {
    name: 'the master crashes while a backup is copying',
    crash: true,
    async inject(scene) {
      const { stage, lab, master, backup } = scene;
      await standby(lab, backup, true);
      await becomes(lab, backup, { role: 'stopped' });
      const stall = `nft 'add table inet cut; add chain inet cut in { type filter hook input priority 0; }; add rule inet cut in tcp sport { 6643, 6644 } drop'`;
      await ambush(
        lab,
        backup,
        { condition: '[ -e /var/lib/ovn/baton/ovnsb_db.db.previous ]', strike: stall },
        () => standby(lab, backup, false),
      );
      await cutPower(stage, [master]);
      expect(await newMaster(scene)).not.toBe(backup);
      await mend(lab, backup);
      await powerBack(lab, master);
    },
  },
];
