// Tools that write a whole CIB know nothing of Baton's records.
import { expect } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { converged, eventually, RESOURCE, sh, storedRecord } from '../cluster/steps';
import { readFloor } from '../long/recovering';
import type { Fault, Scene } from './harness';
import { banMaster, becomes, clearBans, newMaster, restored, standby } from './tools';

const readWishes = (lab: Lab, node) =>
  Promise.all(['claims', 'locations'].map((kind) => storedRecord(lab, node, `baton-${kind}-${RESOURCE}`)));

/** Files a hold and a location, has `replace` put another CIB in place, and expects both back. */
async function outlast({ lab, master, backup }: Scene, replace: string) {
  const since = new Date().toISOString();
  await sh(
    lab,
    backup,
    `pcs cluster cib /tmp/old.xml
     baton snapshot location add far --path /srv/far
     baton switchover --to ${master} --hold pinned --yes`,
  );
  const wishes = await readWishes(lab, master);
  expect(wishes.join()).toMatch(/pinned.*far/);
  await sh(lab, backup, replace);
  await restored(lab, since, /locations/);
  expect(await readWishes(lab, master)).toEqual(wishes);
  await sh(lab, backup, 'baton snapshot location remove far --yes; baton switchover --release pinned --yes');
  expect(await converged(lab)).toMatchObject({ master, claims: [] });
}

export const RECORD_FAULTS: Fault[] = [
  {
    name: "Baton's records are dropped",
    inject: (scene) => outlast(scene, `cibadmin --delete -X '<template id="baton-records-${RESOURCE}"/>'`),
  },
  {
    name: 'an older CIB is pushed over a hold and a location',
    inject: (scene) => outlast(scene, 'pcs cluster cib-push /tmp/old.xml --config'),
  },
  {
    name: 'an old CIB is restored while no member runs, and a stale one starts first',
    async inject(scene) {
      const { lab, master, backups, ledger } = scene;
      const [stale, other] = backups as [string, string];
      await standby(lab, stale, true);
      await becomes(lab, stale, { role: 'stopped' });
      await sh(lab, master, 'cibadmin --query --scope resources >/tmp/old.xml');
      await banMaster(lab, master);
      expect(await newMaster(scene)).toBe(other);
      await clearBans(lab, master);
      await becomes(lab, master, { sync: 'in-sync' });
      await standby(lab, master, true);
      await becomes(lab, master, { role: 'stopped' });
      await ledger.progress();
      await standby(lab, other, true);
      await becomes(lab, other, { role: 'stopped' });

      await sh(lab, master, 'cibadmin --replace --scope resources --xml-file /tmp/old.xml');
      await standby(lab, master, false);
      await eventually(async () => expect((await readFloor(lab, master)).holders).toEqual([other]));
      await standby(lab, stale, false);
      for (const node of [master, stale]) await becomes(lab, node, { unfit: { code: 'below-floor' } });
      await standby(lab, other, false);
    },
  },
];
