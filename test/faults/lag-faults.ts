// A backup that the master's writes no longer reach looks as good as any, since they do not move the position.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { memberOf, sh, status } from '../cluster/steps';
import type { Fault, Scene } from './harness';
import {
  becomes,
  cutPower,
  cutReplication,
  drop,
  mend,
  newMaster,
  powerBack,
  restored,
  signal,
  whilePreferred,
} from './tools';

/** The longest that a promoted backup may have missed, and a little more. */
export const lagTooLong = () => sleep(2100);

/** Only the stream: the master still reaches this node's servers. */
export const cutStream = (lab, node) => drop(lab, node, 'tcp sport { 6643, 6644 }');

/** An operator's preference would have the backup promoted, were it not for what it has missed. */
async function crashPast(scene: Scene, hinder: () => Promise<unknown>, release: () => Promise<unknown>) {
  const { lab, master, backup } = scene;
  await whilePreferred(lab, backup, async () => {
    await hinder();
    await lagTooLong();
    await signal(lab, master, 'sb', 'KILL');
    await release();
    await newMaster(scene);
  });
}

/** The master loses power with both backups behind it, and no one is promoted, whatever happens `meanwhile`. */
async function waitForMaster(scene: Scene, meanwhile: () => Promise<unknown>) {
  const { stage, lab, master, backups } = scene;
  await Promise.all(backups.map((node) => cutReplication(lab, node)));
  await lagTooLong();
  await cutPower(stage, [master]);
  // Until then, the kernel could still deliver what the old stream holds.
  await becomes(lab, master, { role: 'offline' });
  await Promise.all(backups.map((node) => mend(lab, node)));
  const awaitUnfit = async () => {
    for (const node of backups) await becomes(lab, node, { sync: 'parked', unfit: expect.anything() });
  };
  await awaitUnfit();
  await meanwhile();
  await awaitUnfit();
  const waiting = await status(lab);
  expect(waiting.master).toBeNull();
  for (const node of backups) expect(memberOf(waiting, node).unfit?.code).toMatch(/lagging|below-floor/);
  await powerBack(lab, master);
  await newMaster(scene);
}

export const LAG_FAULTS: Fault[] = [
  {
    name: "a backup's stream is cut, and 2 s later the master's server is killed",
    crash: true,
    async inject(scene) {
      const { lab, backup } = scene;
      await crashPast(
        scene,
        () => cutStream(lab, backup),
        () => Promise.resolve(),
      );
      expect((await status(lab)).master).not.toBe(backup);
      await mend(lab, backup);
    },
  },
  {
    name: "a backup's server freezes, and 2 s later it and the master's are killed",
    crash: true,
    async inject(scene) {
      const { lab, backup } = scene;
      await crashPast(
        scene,
        () => signal(lab, backup, 'sb', 'STOP'),
        () => signal(lab, backup, 'sb', 'KILL'),
      );
    },
  },
  {
    name: 'both backups are cut off, and 1 s later the master loses power',
    crash: true,
    // Two seconds of the ledger's writes.
    mostLost: 80,
    async inject(scene) {
      const { stage, lab, master, backups } = scene;
      await Promise.all(backups.map((node) => cutReplication(lab, node)));
      await sleep(1000);
      await cutPower(stage, [master]);
      await becomes(lab, master, { role: 'offline' });
      await Promise.all(backups.map((node) => mend(lab, node)));
      await powerBack(lab, master);
      await newMaster(scene);
    },
  },
  {
    name: 'both backups are cut off, and 2 s later the master loses power',
    crash: true,
    inject: (scene) => waitForMaster(scene, () => Promise.resolve()),
  },
  {
    name: 'while both backups lag behind a dead master, the CIB of before the cut is put back',
    crash: true,
    async inject(scene) {
      const { lab, backup } = scene;
      const since = new Date().toISOString();
      await sh(lab, backup, 'cibadmin --query --scope resources >/tmp/old.xml');
      await waitForMaster(scene, async () => {
        await sh(lab, backup, 'cibadmin --replace --scope resources --xml-file /tmp/old.xml');
        await restored(lab, since, /lagging/);
      });
    },
  },
];
