import { expect, test } from 'vitest';
import { run, runOn } from '../../../../orchestrator/inspect/doctor/decide/mend';
import { spellMend } from '../../../../orchestrator/inspect/doctor/spell-mend';

const ADMIN = { sshUser: 'admin', sudo: true };

test.each([
  [run('crm_resource', '--wait'), {}, 'ssh n1 /usr/sbin/crm_resource --wait'],
  [run('pcs', 'status', 'a b'), ADMIN, `ssh -l admin n1 "sudo pcs status 'a b'"`],
  [run('baton', 'switchover'), ADMIN, 'baton switchover --via n1 --ssh-user admin --sudo'],
  [run('ansible-playbook', 'baton.ha.install'), ADMIN, 'ansible-playbook baton.ha.install'],
  [runOn('n2', 'baton', 'install-agents'), ADMIN, 'ssh -l admin n2 sudo baton install-agents'],
])('outside the cluster, a mend is for where the operator is: %$', (mend, login, line) => {
  expect(spellMend(mend, login, 'n1')).toBe(line);
});
