import { expect, test } from 'vitest';
import { deriveRelease } from '../../orchestrator/demo/releases';
import { readRelease } from '../../orchestrator/lab/release';
import { expectLive, expectNothingLeft } from '../cluster/raft-updating';
import { blocksOf, runBlocks } from '../cluster/runbook';
import { converged, expectNothingLost, formatPause, ledgerForTest, sh } from '../cluster/steps';
import { hasReleases, releaseFolder } from '../shared-data';
import { expectInstalled, publishOvn, shippedRelease } from './apt';
import { onAll, serversWithBaton } from './servers';

test("on servers, the RAFT page updates by apt, restarts, rolls back and updates by the hooks, and no package's script converts", async () => {
  const [from, to] = hasReleases
    ? [readRelease(releaseFolder('22.03.0')), readRelease(releaseFolder('24.03.0'))]
    : [shippedRelease(), deriveRelease(shippedRelease())];
  const lab = await serversWithBaton({
    raft: true,
    schemas: hasReleases ? releaseFolder('22.03.0') : undefined,
  });
  // The package to go back to has the schemas that the cluster began with.
  const old = await publishOvn(lab, from);
  const version = await publishOvn(lab, to);
  const ledger = await ledgerForTest(lab);
  const countHeld = async () =>
    Number(
      await sh(lab, 'n1', "journalctl -u ovn-ovsdb-server-sb | grep -c 'holds the conversion back' || true"),
    );
  async function follow(section: string, installed: string, release) {
    await runBlocks(lab, blocksOf('raft.md', section));
    await expectInstalled(lab, installed);
    await expectLive(lab, release);
    await expectNothingLeft(lab);
    await converged(lab, 30_000);
  }

  await follow('Update', version, to);
  const held = await countHeld();
  expect(held, "the founder's ovn-ctl tried to convert").toBeGreaterThan(0);
  await sh(lab, 'hub', `ovn-nbctl --db=${lab.remote('nb')} --timeout=60 --wait=sb sync`);
  await follow('Restart, and roll back', old, from);
  await follow('With your own tooling', version, to);
  expect(await countHeld()).toBeGreaterThan(held);
  await onAll(lab, 'systemctl is-active ovn-northd ovn-ovsdb-server-nb ovn-ovsdb-server-sb');
  const report = await expectNothingLost(ledger);
  console.log(`${report.acknowledged} acknowledged, ${report.lost} lost, ${formatPause(report)}`);
});
