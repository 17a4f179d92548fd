import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { readLog } from '../../orchestrator/core/decide/mends';
import { readRelease } from '../../orchestrator/lab/release';
import {
  backupsOf,
  converged,
  eventually,
  expectNothingLost,
  expectRelease,
  labForTest,
  memberOf,
  servingWithout,
  sh,
  status,
  formatPause,
} from '../cluster/steps';
import { baton, expectExit, listConstraints, nbctl } from '../cluster/updating';
import { hasReleases, releaseFolder } from '../shared-data';
import {
  addBroken,
  addDataInEtc,
  addRebuild,
  addRelease,
  BUNDLE,
  createBundle,
  FOLDER,
  imagesOf,
  ledgerForBundle,
  loadImages,
  LOGS,
  retag,
} from './bundle-lab';

async function startBundle(options = {}, listed = true) {
  const lab = await labForTest(options);
  const image = await loadImages(lab);
  await createBundle(lab, 'baton', 'baton', listed);
  return { lab, image, first: await converged(lab, 120_000) };
}

const tellPause = (what: string, report) => console.log(`${what}: ${formatPause(report)}`);

describe.skipIf(!hasReleases || !existsSync('/usr/bin/podman'))(
  'a bundle (needs Podman and ../shared)',
  () => {
    const OLD = { schemas: releaseFolder('23.06.0') };
    const next = () => readRelease(releaseFolder('23.09.0'));

    test('is shown by host, switches over, and is updated by a retag', async () => {
      const { lab, image, first } = await startBundle(OLD);
      expect(first.members.map(({ node }) => node)).toEqual(lab.nodes);
      expect(await imagesOf(lab)).toEqual([image, image, image]);
      const ledger = await ledgerForBundle(lab);

      const [target] = backupsOf(first);
      await expectExit(baton(lab, 'n1', `switchover --to ${target} --yes`), 0, `${target} is the master`);
      expect((await converged(lab)).master).toBe(target);

      const newer = await addRelease(lab, 'next', next());
      const said = await expectExit(
        baton(lab, 'n1', 'update --yes --run', retag('next')),
        0,
        'converting ahead',
      );
      expect(said).not.toContain('cannot copy ahead');
      expect(said).toContain(`image ${image} -> ${newer}`);
      await expectRelease(lab, next());
      expect(await imagesOf(lab)).toEqual([newer, newer, newer]);
      expect(await listConstraints(lab)).not.toContain('baton-');
      tellPause('switchover and update', await expectNothingLost(ledger));
    }, 300_000);

    test('an image that does not start halts the update; one that changes nothing else counts', async () => {
      const { lab, image, first } = await startBundle();
      const [rebuilt] = [await addRebuild(lab, 'rebuilt', 'baton'), await addBroken(lab, 'broken', 'baton')];
      const ledger = await ledgerForBundle(lab);

      await expectExit(baton(lab, 'n1', 'update --yes --run', retag('broken')), 1, 'start failed on');
      expect((await status(lab)).master).toBe(first.master);

      const said = await expectExit(baton(lab, 'n1', 'update --resume --yes --run', retag('rebuilt')), 0);
      expect(said.match(new RegExp(`in sync; image ${image} -> ${rebuilt}`, 'g'))).toHaveLength(3);
      await converged(lab);
      tellPause('image-only update', await expectNothingLost(ledger));
    }, 300_000);

    test('is rolled back by a retag, and restored from a snapshot', async () => {
      const { lab, image } = await startBundle(OLD);
      await nbctl(lab, 'ls-add earlier');
      const switches = await nbctl(lab, 'ls-list');
      await expectExit(baton(lab, 'n1', 'snapshot create early'), 0);
      await addRelease(lab, 'next', next());
      const ledger = await ledgerForBundle(lab);

      await expectExit(baton(lab, 'n1', 'update --yes --run', retag('next')), 0);
      await expectExit(baton(lab, 'n1', 'rollback --yes --run', retag('baton')), 0);
      await expectRelease(lab, readRelease(OLD.schemas));
      expect(await imagesOf(lab)).toEqual([image, image, image]);
      await expectNothingLost(ledger);

      await nbctl(lab, 'ls-del earlier -- ls-add later');
      await expectExit(baton(lab, 'n2', 'snapshot restore early --yes'), 0, 'early is restored');
      expect((await converged(lab)).master).toBe('n2');
      expect(await nbctl(lab, 'ls-list')).toBe(switches);
    });

    test("is restored after the loss of every file, with an image that keeps them in TripleO's folder", async () => {
      const lab = await labForTest();
      await loadImages(lab);
      await addDataInEtc(lab, 'etc', 'baton');
      await createBundle(lab, 'baton', 'etc', true, ['/etc/ovn']);
      await converged(lab, 120_000);
      await nbctl(lab, 'ls-add earlier');
      const switches = await nbctl(lab, 'ls-list');
      await expectExit(baton(lab, 'n1', 'snapshot create early'), 0);

      await sh(lab, 'n1', `pcs resource disable ${BUNDLE} --wait=120`);
      for (const node of lab.nodes) await sh(lab, node, `rm ${FOLDER}/ovn?b_db.db`);
      await sh(lab, 'n1', `pcs resource enable ${BUNDLE}`);
      await expectExit(baton(lab, 'n1', 'snapshot restore early --yes'), 0, 'early is restored');
      await converged(lab);
      expect(await nbctl(lab, 'ls-list')).toBe(switches);
    });

    // A is the master. TripleO stops Pacemaker, retags and starts Pacemaker, in an order that no one chooses.
    test.each(['ABC', 'BAC', 'CBA'])(
      'is retagged by hand in the order %s',
      async (order) => {
        const { lab, first } = await startBundle(OLD, false);
        const before = await imagesOf(lab);
        await addRelease(lab, 'next', next());
        const nodes = [first.master, ...backupsOf(first)];
        const ledger = await ledgerForBundle(lab);
        for (const letter of order) {
          const node = nodes['ABC'.indexOf(letter)]!;
          await lab.stopCluster(node);
          await servingWithout(lab, node);
          await sh(lab, node, retag('next'));
          await lab.startCluster(node);
          await converged(lab, 90_000);
          await ledger.progress();
        }
        await expectRelease(lab, next());
        const names = [...before, ...(await imagesOf(lab))];
        expect(new Set(names.filter((name) => name?.startsWith('local-'))).size, names.join()).toBe(6);
        tellPause(`by hand, ${order}`, await expectNothingLost(ledger));
      },
      300_000,
    );

    test('outlives a dead server, and a killed container whose pidfiles and sockets stay', async () => {
      const { lab, first } = await startBundle();
      const ledger = await ledgerForBundle(lab);
      const termOf = (state) => Number(memberOf(state, state.master).databases.nb?.position?.term);
      const recover = async (term: number) => {
        const state = await eventually(async () => {
          const now = await status(lab);
          expect(termOf(now)).toBeGreaterThan(term);
          expect(now.members.filter(({ sync }) => sync === 'in-sync')).toHaveLength(2);
          return now;
        }, 90_000);
        await ledger.progress();
        return state;
      };
      const listContainers = () => Promise.all(lab.nodes.map((node) => sh(lab, node, 'podman ps --quiet')));

      const container = `$(podman ps -q --filter name=${BUNDLE})`;
      await sh(
        lab,
        first.master,
        `podman kill ${container}; test -S ${FOLDER}/ovnnb_db.sock -a -s ${FOLDER}/ovnnb_db.pid`,
      );
      await recover(termOf(first));
      const second = await converged(lab);
      const before = await listContainers();

      await sh(lab, second.master, `podman exec ${container} kill -9 $(cat ${FOLDER}/ovnsb_db.pid)`);
      const failure = (await recover(termOf(second))).problems.find(({ code }) => code === 'failed-action');
      expect(failure).toMatchObject({
        node: second.master,
        why: expect.stringContaining('the Southbound server died'),
      });
      const seen = { resource: second.resource, containerLogs: LOGS };
      expect(await sh(lab, 'n1', readLog(seen, second.master))).toContain('ERROR: monitor: ');
      await sh(lab, 'n1', failure!.mend!);
      await converged(lab);
      await ledger.progress();
      expect(await listContainers()).toEqual(before);
      // A crash may lose the writes that were on their way to a backup.
      const report = await ledger.finish();
      tellPause(`crashes, ${report.lost} writes lost`, report);
      expect(report.members.equal).toBe(true);
    }, 300_000);
  },
);
