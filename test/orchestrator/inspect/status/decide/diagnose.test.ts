import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { diagnose } from '../../../../../orchestrator/inspect/status/decide/diagnose';
import type { MendFacts } from '../../../../../schemas/mend-facts';
import { INFINITY, type Observed } from '../../../../../schemas/observed';
import { Status } from '../../../../../schemas/status';
import { buildCluster, buildFloor, HEALTHY } from '../../../observed';

const manual = readFileSync(new URL('../../../../../docs/reference/status.md', import.meta.url), 'utf8');
const LOG = `ssh n3 "grep -F '(ovn)[' /var/log/pacemaker/pacemaker.log | tail -n 10"`;
const withThird = (n3: string, changes?: Partial<Observed>) => buildCluster({ ...HEALTHY, n3 }, changes);

test('a healthy cluster is converged, with nothing to say', () => {
  const status = diagnose(buildCluster());
  expect(status).toMatchObject({ health: 'healthy', converged: true, master: 'n1', problems: [], notes: [] });
  expect(Status.parse(JSON.parse(JSON.stringify(status)))).toEqual(status);
});

test.each([
  ['offline', withThird('offline'), 'ssh n3 pcs cluster start'],
  ['standby', withThird('stopped standby'), 'pcs node unstandby n3'],
  ['stopped', withThird('stopped'), 'crm_resource --why --resource ovn-clone --node n3'],
  ['in-transition', withThird('stopped start'), null],
  ['syncing', withThird('syncing'), null],
  ['active', withThird('active'), null],
  ['detached', withThird('detached'), LOG],
  ['failed', withThird('failed'), LOG],
  [
    'banned',
    withThird('stopped', { placements: [{ id: 'cli-ban', node: 'n3', score: -INFINITY, on: 'member' }] }),
    'pcs constraint delete cli-ban',
  ],
  [
    'kept-out',
    withThird('stopped', { constraints: [{ id: 'out', kind: 'keep-out', node: 'n3' }] }),
    'baton update --abort',
  ],
  [
    'hand-over',
    withThird('in-sync', { constraints: [{ id: 'from', kind: 'hand-over-from', node: 'n3' }] }),
    'pcs constraint delete from',
  ],
  [
    'failed-action',
    withThird('in-sync', { failures: [{ key: '', node: 'n3', action: 'monitor', reason: 'x' }] }),
    'pcs resource cleanup ovn node=n3',
  ],
  [
    'vip-astray',
    withThird('in-sync', { vip: { id: 'vip', address: '192.0.2.10' } }),
    'crm_resource --why --resource vip',
  ],
  ['no-quorum', withThird('in-sync', { quorum: false }), 'corosync-quorumtool -s'],
])('%s is the one problem, with its mend, and is in the manual', (code, cluster, mend) => {
  expect(diagnose(cluster)).toMatchObject({
    health: 'degraded',
    converged: false,
    problems: [{ code, mend }],
  });
  expect(manual).toContain(`\`${code}\``);
});

test("a backup with newer schemas installed is a note, but the master's problems degrade", () => {
  const cluster = withThird('in-sync new');
  expect(diagnose(cluster)).toMatchObject({
    health: 'healthy',
    notes: [{ code: 'schema-pending', node: 'n3' }],
  });
  cluster.members[0]!.report!.problems.push({ code: 'schema-skew', why: 'they differ' });
  expect(diagnose(cluster)).toMatchObject({
    health: 'degraded',
    converged: true,
    problems: [{ code: 'schema-skew', node: 'n1' }],
  });
});

test('without a master it says for whom the cluster waits', () => {
  const floor = buildFloor('1.1', 'n1');
  const { health, problems } = diagnose(buildCluster({ n1: 'offline', n2: 'parked unfit' }, { floor }));
  expect(health).toBe('no-master');
  expect(problems.map(({ code }) => code)).toEqual(['no-master', 'offline', 'below-floor']);
  expect(problems[0]!.why).toMatch(/the newest copy, on n1.*baton salvage/);
});

const held = { floor: buildFloor('1.1', 'n1') };
const masterBan = { id: 'ban', node: 'n2', score: -INFINITY, on: 'master' } as const;
const mendFacts: MendFacts = {
  blocking: [{ name: 'is-managed', scope: 'resource', owner: 'ovn-clone' }],
  promoted: 'Promoted',
  ambiguous: false,
};
const keepOut = { id: 'out', kind: 'keep-out', node: 'n1' } as const;

test.each<[string, string, Partial<Observed>, string, string]>([
  ['offline', 'parked unfit', held, 'newest copy, on n1', 'ssh n1 pcs cluster start'],
  ['stopped standby', 'parked unfit', held, 'newest copy, on n1', 'pcs node unstandby n1'],
  ['stopped', 'parked unfit', { ...held, constraints: [keepOut] }, 'on n1', 'pcs constraint delete out'],
  ['offline', 'parked unfit', {}, 'n1 to start and say', 'ssh n1 pcs cluster start'],
  ['offline', 'parked unfit', { floor: buildFloor('1.1', 'gone') }, 'any more', 'baton salvage'],
  ['parked unfit', 'parked unfit', held, 'any more', 'baton salvage'],
  ['parked unfit', 'parked unfit', {}, 'cannot be ranked', 'baton salvage'],
  ['offline', 'parked', { ...held, placements: [masterBan] }, 'ban keeps', 'pcs constraint delete ban'],
  [
    'offline',
    'parked',
    { ...held, managed: false, mendFacts },
    'does not manage',
    'pcs resource manage ovn-clone',
  ],
  ['offline', 'parked', { ...held, quorum: false }, 'no quorum', 'ssh n1 pcs cluster start'],
  ['stopped', 'stopped', { ...held, disabled: true }, 'is disabled', 'pcs resource enable ovn-clone'],
])('a wait with n1 %s and n2 %s names its cause and its end (%#)', (n1, n2, changes, why, mend) => {
  expect(diagnose(buildCluster({ n1, n2 }, changes)).problems[0]).toMatchObject({
    code: 'no-master',
    why: expect.stringContaining(why),
    mend: expect.stringContaining(mend),
  });
});

test.for([
  [['/var/lib/ovn'], 'ssh n3 "df -h /var/lib/ovn; du -ah /var/lib/ovn | sort -h | tail -n 8"'],
  [
    ['/srv/a', '/srv/b; c'],
    `ssh n3 "df -h /srv/a '/srv/b; c'; du -ah /srv/a '/srv/b; c' | sort -h | tail -n 8"`,
  ],
  [['/$a'], `ssh n3 'df -h '\\''/$a'\\''; du -ah '\\''/$a'\\'' | sort -h | tail -n 8'`],
  [undefined, 'ssh n3 df -h'],
])('a full disk is found once, with its mend for %j', ([dataFolders, mend]) => {
  const cluster = { ...withThird('detached'), dataFolders };
  const full = { code: 'disk-full', why: 'it is full' };
  Object.assign(cluster.members[2]!.report!, { unfit: full, problems: [full] });
  expect(diagnose(cluster).problems).toMatchObject([{ code: 'detached' }, { code: 'disk-full', mend }]);
});

test('a master with no northd is degraded, and the mend has Baton run one', () => {
  const cluster = buildCluster();
  cluster.members[0]!.report!.problems.push({ code: 'no-northd', why: 'none is connected' });
  const mend = 'crm_resource --resource ovn --set-parameter manage_northd --parameter-value yes';
  expect(diagnose(cluster)).toMatchObject({ health: 'degraded', problems: [{ code: 'no-northd', mend }] });
  expect(manual).toContain('`no-northd`');
});

test('a pending salvage is shown', () => {
  const floor = { ...held.floor, salvage: { node: 'n2', by: 'ada', positions: {} } };
  expect(diagnose(buildCluster({ n1: 'offline', n2: 'parked' }, { floor })).problems[1]).toMatchObject({
    code: 'salvage-pending',
    node: 'n2',
    why: expect.stringContaining('ada'),
  });
});

test.each([
  ['monitor', '120s', true],
  ['monitor', undefined, false],
  ['stop', '120s', false],
])('a failed %s with failure-timeout %s expires by itself: %s', (action, timeout, expires) => {
  const cluster = withThird('in-sync', { failures: [{ key: '', node: 'n3', action, reason: 'x' }] });
  expect(diagnose(cluster, timeout).problems[0]!.why.includes('by itself, 120s')).toBe(expires);
});

test('two promoted members are no master', () => {
  expect(diagnose(withThird('master'))).toMatchObject({
    health: 'no-master',
    master: null,
    problems: [{ code: 'several-masters' }],
  });
});

test("a failed member's last report is not shown as running", () => {
  expect(diagnose(withThird('failed')).members[2]).toMatchObject({
    running: { ovs: null },
    databases: { nb: { live: null } },
  });
});

test('a master with no report is not converged', () => {
  const cluster = buildCluster({ n1: 'master' });
  delete cluster.members[0]!.report;
  expect(diagnose(cluster)).toMatchObject({ converged: false, problems: [{ code: 'no-report' }] });
});

test('maintenance that baton adopt has left is put down to it', () => {
  const { problems } = diagnose({ ...buildCluster(), managed: false }, undefined, { adoption: 'unfinished' });
  expect(problems).toMatchObject([{ code: 'adoption-unfinished', mend: 'baton adopt' }]);
});
