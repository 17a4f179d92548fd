import { expect, test } from 'vitest';
import { splitAnswers } from '../../../../orchestrator/core/decide/answers';
import type { CheckInput } from '../../../../orchestrator/inspect/doctor/decide/check';
import { checkSelinux } from '../../../../orchestrator/inspect/doctor/decide/selinux';
import { readSelinux } from '../../../../orchestrator/inspect/doctor/selinux';
import { spellMend } from '../../../../orchestrator/inspect/doctor/spell-mend';

const RED_HAT = `selinux:enforcing
selinux-port:openvswitch_port_t             tcp      6634
selinux-port:ovsdb_port_t                   tcp      6641, 6642, 6640
selinux-port:http_port_t                    tcp      6644, 80, 443
selinux-port:unreserved_port_t              tcp      61000-65535, 1024-32767
selinux-port:syslogd_port_t                 udp      6643
selinux-run:/var/run
selinux-ovs:system_u:object_r:openvswitch_var_run_t:s0
selinux-baton:system_u:object_r:var_run_t:s0`;

function runChecks(said: string) {
  const facts = { selinux: readSelinux(splitAnswers(said)) };
  const databases = [6641, 6642].map((clientPort) => ({ clientPort, peerPort: clientPort + 2 }));
  const seen = { spec: { databases }, visits: [{ node: 'n1', facts }] } as unknown as CheckInput;
  return checkSelinux(seen).map((each) => (each.kind === 'finding' ? spellMend(each.mend!, {}) : each.why));
}

test('a node that does not enforce has no finding', () => {
  expect(runChecks('')).toEqual([]);
});

test('the peer ports and the run folder get the labels of Open vSwitch', () => {
  expect(runChecks(RED_HAT)).toEqual([
    'ssh n1 semanage port --add --type openvswitch_port_t --proto tcp 6643 && ssh n1 semanage port --modify --type openvswitch_port_t --proto tcp 6644',
    expect.stringMatching(
      /fcontext --add --type openvswitch_var_run_t '\/var\/run\/baton\(\/\.\*\)\?'.*tmpfiles.*restorecon/,
    ),
  ]);
});

test('once labelled there is none, but a label that no boot applies is not enough', () => {
  const labelled = RED_HAT.replace('6634', '6644, 6643, 6634').replace(
    ':var_run_t',
    ':openvswitch_var_run_t',
  );
  expect(runChecks(`${labelled}\nselinux-tmpfiles:yes`)).toEqual([]);
  expect(runChecks(labelled)).toEqual([expect.stringMatching(/^ssh n1 "sh -c .*tmpfiles/)]);
});

test('without the tools, it says that it could not check', () => {
  expect(runChecks('selinux:enforcing\nselinux-ovs:')).toEqual([
    expect.stringContaining('semanage is missing'),
    expect.stringContaining('no type'),
  ]);
});
