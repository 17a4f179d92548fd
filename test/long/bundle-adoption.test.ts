import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { readRelease } from '../../orchestrator/lab/release';
import { AdoptResult } from '../../schemas/adoption';
import {
  backupsOf,
  converged,
  eventually,
  expectNothingLost,
  expectRelease,
  labForTest,
  sh,
  status,
  formatPause,
} from '../cluster/steps';
import { baton, batonUntil, expectExit, listConstraints, signalAt } from '../cluster/updating';
import { hasReleases, releaseFolder } from '../shared-data';
import {
  addBroken,
  addRelease,
  createBundle,
  imagesOf,
  ledgerForBundle,
  loadImages,
  retag,
} from './bundle-lab';

const retagAll = (lab: Lab, name: string) => Promise.all(lab.nodes.map((node) => sh(lab, node, retag(name))));

const servingStock = (lab: Lab) =>
  eventually(async () => {
    const state = await status(lab);
    expect(state.agent).toBe('stock');
    expect(backupsOf(state)).toHaveLength(2);
    expect(state.vip?.node).toBe(state.master);
    expect(state.master).not.toBeNull();
    return state.master!;
  }, 120_000);

async function startStock() {
  const lab = await labForTest({ schemas: releaseFolder('23.06.0') });
  const image = await loadImages(lab);
  await createBundle(lab, 'ovn', 'stock');
  return { lab, image, master: await servingStock(lab), ledger: await ledgerForBundle(lab) };
}

describe.skipIf(!hasReleases || !existsSync('/usr/bin/podman'))(
  'a stock bundle (needs Podman and ../shared)',
  () => {
    const next = () => readRelease(releaseFolder('23.09.0'));

    test('is adopted and then updated, and loses no write', async () => {
      const { lab, image, master, ledger } = await startStock();
      await retagAll(lab, 'baton');
      const { stdout, stderr, exitCode } = await baton(lab, 'n1', 'adopt --yes --json');
      expect(exitCode, stderr).toBe(0);
      const result = AdoptResult.parse(JSON.parse(stdout));
      expect(result).toMatchObject({ agent: 'baton', converged: true, master, snapshot: expect.any(String) });
      expect((await converged(lab)).master).toBe(master);
      expect(await imagesOf(lab)).toEqual([image, image, image]);
      await expectExit(baton(lab, 'n1', 'adopt --yes'), 0, 'Nothing was changed');

      await addRelease(lab, 'next', next());
      await expectExit(baton(lab, 'n1', 'update --yes --run', retag('next')), 0);
      await expectRelease(lab, next());
      console.log(`adoption: ${formatPause(await expectNothingLost(ledger))}`);
    }, 300_000);

    test('keeps its master and its agent if the image or the network will not do', async () => {
      const { lab, master, ledger } = await startStock();
      const before = await sh(lab, master, 'podman ps --quiet');
      await expectExit(baton(lab, 'n1', 'adopt --yes'), 3, 'an image with this version of Baton');
      await addRelease(lab, 'next', next());
      await retagAll(lab, 'next');
      await expectExit(baton(lab, 'n1', 'adopt --yes'), 3, 'the image has other schemas');

      await addBroken(lab, 'broken', 'baton');
      await retagAll(lab, 'broken');
      await sh(
        lab,
        'n2',
        "nft 'add table inet wall; add chain inet wall in { type filter hook input priority 0; }; add rule inet wall in tcp dport 6644 drop'",
      );
      await expectExit(baton(lab, 'n1', 'adopt --yes'), 3, 'cannot reach n2 on 192.0.2.2 port 6644');
      await sh(lab, 'n2', 'nft delete table inet wall');
      for (let tries = 0; tries < 2; tries++) {
        await expectExit(
          baton(lab, 'n1', 'adopt --yes --no-snapshot'),
          1,
          'start failed on',
          'The agent is as before',
        );
      }

      const state = await status(lab);
      expect(state).toMatchObject({ agent: 'stock', master });
      expect(backupsOf(state)).toHaveLength(1);
      expect(await sh(lab, master, 'podman ps --quiet')).toBe(before);
      expect(await listConstraints(lab)).not.toContain('baton-');
      await ledger.progress();
      expect(await ledger.finish()).toMatchObject({ lost: 0 });
    }, 300_000);

    test('goes back if its master does not come up with Baton', async () => {
      const { lab, master, ledger } = await startStock();
      await addBroken(lab, 'broken', 'baton');
      await retagAll(lab, 'baton');
      const words = ['adopt', '--yes', '--no-snapshot'];
      const spoil = () => sh(lab, master, retag('broken'));
      const { exitCode, stderr } = await batonUntil(lab, 'n1', words, ['Stopping the backups'], spoil);
      expect([exitCode, stderr]).toEqual([1, expect.stringContaining(`${master} has every write`)]);
      expect((await status(lab)).master).toBeNull();

      await retagAll(lab, 'stock');
      await expectExit(baton(lab, 'n1', 'adopt --revert --yes --timeout 60s'), 0);
      expect(await servingStock(lab)).toBe(master);
      await expectNothingLost(ledger);
    }, 300_000);

    test('is adopted by a command that is killed twice, and reverted', async () => {
      const { lab, master, ledger } = await startStock();
      await retagAll(lab, 'baton');
      const words = ['adopt', '--yes', '--no-snapshot'];
      await signalAt(lab, 'n1', words, 'KILL', 'Stopping the backups');
      await ledger.progress();
      await signalAt(lab, 'n2', words, 'KILL', 'restarting the master');
      await eventually(async () => {
        const state = await status(lab);
        expect(state).toMatchObject({ agent: 'baton', master, vip: { node: master } });
        expect(state.members.find(({ node }) => node === master)?.databases.nb?.position?.term).toBe(2);
      });
      await ledger.progress();
      await expectExit(baton(lab, 'n3', 'adopt --yes'), 0, 'which an earlier run left out');
      await converged(lab);

      await expectExit(baton(lab, 'n1', 'adopt --revert --yes --no-snapshot'), 0);
      expect(await servingStock(lab)).toBe(master);
      console.log(`adoption and reversion: ${formatPause(await expectNothingLost(ledger))}`);
    }, 300_000);
  },
);
