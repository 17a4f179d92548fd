import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { BATON_VERSION } from '../../agents/lib/system/version';
import { deriveRelease } from '../../orchestrator/demo/releases';
import { runBlocks } from '../cluster/runbook';
import {
  backupsOf,
  converged,
  deploy,
  eventually,
  expectNoFailedAction,
  expectNothingLost,
  expectRelease,
  ledgerForTest,
  memberOf,
  sh,
  status,
} from '../cluster/steps';
import { baton, counted, countRuns, expectExit, nbctl } from '../cluster/updating';
import { CHECKOUT, findFile, makeScratch } from '../packages/steps';
import { INSTALL, publishOvn, shippedRelease } from './apt';
import {
  bareServers,
  buildDeb,
  DEPLOY,
  expectNoFinding,
  identifyCluster,
  installDeb,
  onAll,
} from './servers';

const RELEASED = '08fba2a';

async function buildReleased() {
  const tree = makeScratch(onTestFinished);
  await execa('git', ['archive', RELEASED], { cwd: CHECKOUT, buffer: false }).pipe('tar', ['-x', '-C', tree]);
  symlinkSync(join(CHECKOUT, 'node_modules'), join(tree, 'node_modules'));
  await execa(process.execPath, [join(tree, 'scripts/package.mjs'), 'deb']);
  return findFile(join(tree, 'release'), '.deb');
}

async function releasedServers() {
  const [released, deb] = await Promise.all([buildReleased(), buildDeb()]);
  const lab = await bareServers();
  await installDeb(lab, released);
  await runBlocks(lab, DEPLOY.slice(0, 1));
  const state = await deploy(lab);
  const upgrade = async (node: string) => {
    await installDeb(lab, deb, [node]);
    await eventually(async () =>
      expect(memberOf(await converged(lab), node).installed.baton).toBe(BATON_VERSION),
    );
  };
  const identify = async () => [await identifyCluster(lab), await onAll(lab, 'cat /run/ovn/*.pid')];
  return { lab, upgrade, identify, master: state.master, backups: backupsOf(state) };
}

test('the released .deb is upgraded node by node, and neither a database nor Pacemaker restarts', async () => {
  const { lab, upgrade, identify, master, backups } = await releasedServers();
  const ledger = await ledgerForTest(lab);
  const before = await identify();

  for (const node of [backups[0]!, master, backups[1]!]) {
    await upgrade(node);
    // Each build reads what the other has written.
    await onAll(lab, 'baton status; baton history');
    await ledger.progress();
  }
  expect(await identify()).toEqual(before);
  await expectNoFinding(lab);
  await expectNothingLost(ledger);
  await expectNoFailedAction(lab);
});

test('released and new members take over from each other, and cross a schema change together', async () => {
  const { lab, upgrade, master, backups } = await releasedServers();
  const [fresh, old] = backups as [string, string];
  await upgrade(fresh);
  const ledger = await ledgerForTest(lab);
  for (const [from, to] of [
    [old, fresh],
    [fresh, old],
  ]) {
    await sh(lab, from, `baton switchover --to ${to} --yes`);
    expect(await converged(lab)).toMatchObject({ master: to });
  }

  const next = deriveRelease(shippedRelease());
  await publishOvn(lab, next);
  await expectExit(baton(lab, fresh, 'update --yes --run', INSTALL), 0);
  await expectRelease(lab, next);
  await sh(lab, master, 'baton status; baton history; baton snapshot verify latest');
  await expectNothingLost(ledger);
  await expectNoFailedAction(lab);
});

test('an update that the released build paused is resumed by this one, which also restores its snapshot', async () => {
  const { lab, upgrade, identify, master, backups } = await releasedServers();
  // The released build refuses to update until these aliases are masked themselves.
  await onAll(
    lab,
    'for db in nb sb; do ln -sf /dev/null /etc/systemd/system/ovn-$db-ovsdb.service; done; systemctl daemon-reload',
  );
  await nbctl(lab, 'ls-add before');
  await sh(lab, master, 'baton snapshot create released');
  await nbctl(lab, 'ls-add after');
  const next = deriveRelease(shippedRelease());
  await publishOvn(lab, next);
  const ledger = await ledgerForTest(lab);
  await expectExit(baton(lab, master, 'update --yes --pause-before-master --run', counted(INSTALL)), 0);

  const before = await identify();
  for (const node of [backups[0]!, master, backups[1]!]) {
    await upgrade(node);
    expect((await status(lab)).update).toMatchObject({ state: 'paused', schemaMoved: false });
  }
  expect(await identify()).toEqual(before);

  await expectExit(baton(lab, backups[0], 'update --resume --yes'), 0);
  await expectRelease(lab, next);
  expect(await countRuns(lab)).toEqual([1, 1, 1]);
  await expectNothingLost(ledger);

  await expectExit(baton(lab, backups[1], 'snapshot restore released --yes'), 0);
  await expectRelease(lab, next);
  expect(await nbctl(lab, '--bare --columns=name list Logical_Switch')).toBe('before');
  await expectNoFailedAction(lab);
});
