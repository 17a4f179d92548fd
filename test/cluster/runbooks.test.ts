import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { chooseReleases, deriveRelease } from '../../orchestrator/demo/releases';
import { converged, expectNothingLost, expectRelease, labForTest, ledgerForTest, sh } from './steps';

/** A page's shell blocks. The first line of each says where it runs. */
function blocksOf(page) {
  const text = readFileSync(join(import.meta.dirname, '../../docs', page), 'utf8');
  return [...text.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block!);
}

async function run(lab, blocks: string[]) {
  for (const block of blocks) {
    const where = {
      '# On one node': ['n1'],
      '# On every node': lab.nodes,
      '# On each node in turn': lab.nodes,
    };
    for (const node of where[block.split('\n')[0]!]) await sh(lab, node, block);
  }
}

async function provide(lab, name, release) {
  const install = lab.stageRelease(name, release);
  for (const node of lab.nodes) {
    await lab.exec(node, ['sh', '-c', 'cd /usr/local/sbin; cat >update-ovn; chmod +x update-ovn'], {
      input: `#!/bin/sh\n${install}\n`,
    });
  }
  for (const { file, text } of [release.nb, release.sb]) {
    await lab.exec('n1', ['sh', '-c', `mkdir -p /var/tmp/new-ovn; cat >/var/tmp/new-ovn/${file}`], {
      input: text,
    });
  }
}

test('the runbooks deploy a cluster, and update it both ways', async () => {
  const lab = await labForTest();
  await run(lab, blocksOf('deploy.md'));
  await converged(lab);
  const ledger = await ledgerForTest(lab);

  const [check, ...ways] = blocksOf('update.md');
  expect(ways).toHaveLength(2);
  let release = chooseReleases({}).from;
  for (const [index, way] of ways.entries()) {
    release = deriveRelease(release);
    await provide(lab, `release-${index}`, release);
    await run(lab, [check!, way]);
    await expectRelease(lab, release);
  }
  await expectNothingLost(ledger);
});
