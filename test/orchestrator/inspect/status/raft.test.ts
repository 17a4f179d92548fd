import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { chooseBackend, refuseRaft } from '../../../../orchestrator/backends/choose';
import { formatStatus } from '../../../../orchestrator/inspect/status/format';
import { exitCodeOf, readStatus } from '../../../../orchestrator/inspect/status/read';
import { Status } from '../../../../schemas/status';
import { RaftCluster, type RaftOptions } from '../../../raft-cluster';

const manual = readFileSync(new URL('../../../../docs/reference/status.md', import.meta.url), 'utf8');

async function open(options?: RaftOptions): Promise<RaftCluster> {
  const site = await RaftCluster.up(options);
  onTestFinished(() => site.down());
  return site;
}

/** Waits until a new process on `node` finds exactly these problems, each as its code and its node. */
function awaitProblems(site: RaftCluster, node: string, expected: string[]): Promise<Status> {
  return vi.waitFor(
    async () => {
      const status = await readStatus(site.enter(node), undefined);
      const found = status.problems.map((each) => `${each.code} ${each.node ?? ''}`.trim());
      expect(found, formatStatus(status).join('\n')).toEqual(expected);
      for (const { code } of status.problems) expect(manual).toContain(`\`${code}\``);
      expect(Status.parse(JSON.parse(JSON.stringify(status)))).toEqual(status);
      return status;
    },
    { timeout: 25_000, interval: 200 },
  );
}

test('a member that was wiped and joined again twice leaves stale voters, which the printed commands remove', async () => {
  const site = await open({ tls: true });
  const healthy = await awaitProblems(site, 'n3', []);
  expect(healthy).toMatchObject({
    backend: 'raft',
    health: 'healthy',
    converged: true,
    master: null,
    notes: [],
  });
  expect(healthy.databases.sb).toMatchObject({ name: 'OVN_Southbound', leader: 'n1', majority: true });
  expect(healthy.members[1]?.servers.sb).toMatchObject({
    role: 'follower',
    index: healthy.databases.sb?.index,
  });
  await expect(refuseRaft({}, 'so')).rejects.toThrow('[raft-cluster]');

  const gone: string[] = [];
  for (const problems of [['stale-voter n3'], ['stale-voter n3', 'stale-voter n3']]) {
    gone.push((await site.appctl('n3', 'sb', 'cluster/sid', 'OVN_Southbound')).slice(0, 4));
    await site.stop('n3', undefined, ['sb']);
    rmSync(site.file('n3', 'sb'));
    site.makeFile('n3', 'sb', 'n1');
    await site.start('n3');
    await site.awaitConnected('n3');
    await awaitProblems(site, 'n2', problems);
  }
  const status = await awaitProblems(site, 'n2', ['stale-voter n3', 'stale-voter n3']);
  expect([exitCodeOf(status), status.converged]).toEqual([4, false]);
  for (const id of gone) expect(formatStatus(status).join('\n')).toContain(`the voter ${id} at ssl:`);
  for (const { mend } of status.problems) await execa('sh', ['-c', mend ?? 'false']);
  expect((await awaitProblems(site, 'n2', [])).databases.sb?.voters).toHaveLength(3);
});

test('a wiped founder is in a cluster of its own, and is not healthy seen from either side', async () => {
  const site = await open();
  await site.stop('n1');
  for (const key of ['nb', 'sb'] as const) {
    rmSync(site.file('n1', key));
    site.makeFile('n1', key);
  }
  await site.start('n1');
  const status = await awaitProblems(site, 'n2', [
    'stale-voter n1',
    'stale-voter n1',
    'two-clusters n1',
    'two-clusters n1',
  ]);
  expect(status.problems.at(-1)?.mend).toBe('baton member reseed n1');
  expect(exitCodeOf(await awaitProblems(site, 'n1', ['single-member']))).toBe(4);
});

test('a dead leader is named while the others still follow it', async () => {
  const site = await open({ electionTimer: 60_000 });
  await site.stop('n1', 'SIGKILL', ['sb']);
  const status = await awaitProblems(site, 'n2', ['leader-gone n1', 'stopped n1']);
  expect(status.databases).toMatchObject({ nb: { leader: 'n1' }, sb: { leader: null, majority: false } });
  expect(exitCodeOf(status)).toBe(1);
});

test('a member without a majority is named, and no file is touched', async () => {
  const site = await open();
  await Promise.all([site.stop('n1', 'SIGKILL'), site.stop('n3', 'SIGKILL')]);
  const stamp = (): unknown[] => site.nodes.map((node) => statSync(site.file(node, 'sb')).ino);
  const [before, held] = [stamp(), readFileSync(site.file('n1', 'sb'))];
  const expected = ['no-quorum', 'stopped n1', 'no-majority n2', 'stopped n3'];
  expect(exitCodeOf(await awaitProblems(site, 'n2', expected))).toBe(1);
  await awaitProblems(site, 'n3', expected);
  await expect(site.enter('n2').store.change('', () => [])).rejects.toThrow('[no-quorum]');
  expect([stamp(), readFileSync(site.file('n1', 'sb'))]).toEqual([before, held]);
});

test('a member that votes but cannot be asked is not called offline, nor the cluster healthy', async () => {
  const site = await open({ electionTimer: 2000 });
  site.stopSsh('n1');
  const status = await awaitProblems(site, 'n2', [`no-login ${site.address('n1')}`]);
  expect(status).toMatchObject({
    health: 'degraded',
    converged: false,
    members: [{ role: 'leader' }, {}, {}],
  });
  await site.stop('n1');
  await awaitProblems(site, 'n2', [`offline ${site.address('n1')}`]);
});

test('a member that cannot apply its log is named, and so is one that has lost its files, seen from itself', async () => {
  const site = await open({ electionTimer: 2000 });
  await site.ctl('nb', 'ls-add', 'marked');
  await awaitProblems(site, 'n2', []);
  await site.stop('n3');
  const spoilt = readFileSync(site.file('n3', 'nb'), 'utf8').replace(
    /^OVSDB.*\n(.*"marked".*\n)/m,
    (_, line: string) => {
      const record = line.replace('"marked"', '1');
      return `OVSDB CLUSTER ${record.length} ${createHash('sha1').update(record).digest('hex')}\n${record}`;
    },
  );
  writeFileSync(site.file('n3', 'nb'), spoilt);
  await site.start('n3');
  await site.awaitConnected('n3');
  expect(await awaitProblems(site, 'n2', ['inconsistent n3'])).toMatchObject({ converged: false });

  await site.stop('n3');
  const options = (['nb', 'sb'] as const).flatMap((key) => {
    rmSync(site.file('n3', key));
    return [`--db-${key}-cluster-local-addr=$OWN`, `--db-${key}-cluster-remote-addr=${site.address('n1')}`];
  });
  mkdirSync(join(site.folder, 'n3/etc/default'));
  writeFileSync(join(site.folder, 'n3/etc/default/ovn-central'), `OVN_CTL_OPTS="${options.join(' ')}"\n`);
  const { members } = await awaitProblems(site, 'n3', ['no-file n3', 'no-file n3']);
  expect(members.map(({ node }) => node)).toEqual(site.nodes);
  expect((await chooseBackend({})).name).toBe('raft');
});
