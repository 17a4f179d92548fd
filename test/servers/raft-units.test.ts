import { describe, expect, test } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { awaitRaft, findLeader } from '../../orchestrator/lab/raft';
import { awaitProblems, examine, run } from '../cluster/raft';
import { eventually, sh } from '../cluster/steps';
import { fetchRhelFolder, layOutAsRpm } from './rpm-layout';
import { onAll, serversWithBaton } from './servers';

const listPids = (lab: Lab) =>
  onAll(lab, 'cat /run/ovn/ovnnb_db.pid /run/ovn/ovnsb_db.pid /run/ovn/ovn-northd.pid');

/** Every daemon is a new one, in a unit that systemd has not had to restart, and no server got a signal. */
async function expectCleanRestart(lab: Lab, units: string) {
  await awaitProblems(lab, 'n2', []);
  await onAll(lab, 'truncate -s 0 /var/log/ovn/ovsdb-server-*.log');
  const before = (await listPids(lab)).map((each) => each.split('\n'));
  const { exitCode, stdout, stderr } = await run(lab, 'n2', 'baton restart --yes --sync-timeout 40s');
  expect(exitCode, stdout + stderr).toBe(0);
  const after = await eventually(() => listPids(lab), 10_000);
  expect(after.flatMap((pids, at) => pids.split('\n').filter((pid) => before[at]?.includes(pid)))).toEqual(
    [],
  );
  for (const node of lab.nodes) {
    expect(await sh(lab, node, 'grep -h "signal" /var/log/ovn/ovsdb-server-*.log || :')).toBe('');
    const shown = await sh(lab, node, `systemctl show --property=ActiveState,NRestarts ${units} | sort -u`);
    expect(shown.trim()).toBe('ActiveState=active\nNRestarts=0');
  }
}

test("Debian's units: a leader that is silent for longer than ovn-ctl waits still leaves by exit", async () => {
  const lab = await serversWithBaton({ raft: true, electionTimer: 20_000 });
  expect(await examine(lab, 'n2')).toMatchObject({ found: ['would-found n1'], unchecked: [] });
  const leader = (await findLeader(lab, 'sb')) ?? 'n1';
  // It stalls as soon as Baton has recorded that it is to stop.
  const stall = `sb=$(cat /run/ovn/ovnsb_db.pid)
    until ovn-nbctl --no-leader-only get NB_Global . external_ids | grep -q 'kept-out"="[^,]*${leader}'; do sleep 0.02; done
    kill -STOP $sb; touch /run/stalled; sleep 8; kill -CONT $sb`;
  await lab.exec(leader, [
    'systemd-run',
    '--quiet',
    'timeout',
    '120',
    'sh',
    '-c',
    stall.replaceAll('$', '$$$$'),
  ]);
  await expectCleanRestart(lab, 'ovn-ovsdb-server-nb ovn-ovsdb-server-sb ovn-northd');
  await sh(lab, leader, 'test -e /run/stalled; grep -aq "transfer leadership" /var/lib/ovn/ovnsb_db.db');

  await sh(lab, 'n3', 'systemctl disable ovn-central');
  const { found, findings } = await examine(lab, 'n2');
  expect(found).toEqual(['would-found n1', 'not-enabled n3']);
  await sh(lab, 'n2', findings.map(({ mend }) => mend).join(' && '));
  expect((await examine(lab, 'n2')).found).toEqual([]);
});

describe.skipIf(!(await fetchRhelFolder()))(
  "with OVN's rhel/ units (needs Debian's source package of ovn)",
  () => {
    test("members are restarted through northd's unit, and through one for each database", async () => {
      const lab = await serversWithBaton({ raft: true });
      await layOutAsRpm(lab);
      const configure = `. /etc/default/ovn-central; rm /etc/default/ovn-central
      echo "OVN_NORTHD_OPTS=\\"$OVN_CTL_OPTS\\"" >>/etc/sysconfig/ovn; systemctl enable --now ovn-northd`;
      for (const node of lab.nodes) await sh(lab, node, configure);
      await awaitRaft(lab);
      await expectCleanRestart(lab, 'ovn-northd');

      const split = `systemctl stop ovn-northd; . /etc/sysconfig/ovn
      printf 'ovn_%s_opts="%s"\\n' nb "$OVN_NORTHD_OPTS" sb "$OVN_NORTHD_OPTS" >>/etc/sysconfig/ovn
      sed -i 's/^OVN_NORTHD_OPTS="/&--ovn-manage-ovsdb=no /' /etc/sysconfig/ovn
      systemctl enable --now ovn-db@nb ovn-db@sb ovn-northd`;
      for (const node of lab.nodes) await sh(lab, node, split);
      await expectCleanRestart(lab, 'ovn-db@nb ovn-db@sb ovn-northd');
      expect(await examine(lab, 'n2')).toMatchObject({ found: ['would-found n1'], unchecked: [] });
    });
  },
);
