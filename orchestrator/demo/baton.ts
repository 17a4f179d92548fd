// Baton's update, through the same commands that an operator would type.
import { Deadline } from '../../agents/lib/system/deadline';
import type { Scenario, Terminal } from './scenario';

async function showConverged({ lab, show }: Terminal): Promise<void> {
  const isConverged = async (): Promise<boolean> =>
    !(await lab.exec('n1', ['baton', 'status'], { reject: false })).failed;
  await Deadline.after(90_000).until(isConverged, 500);
  if (!(await show('n1', ['baton', 'status']))) throw new Error('the new cluster did not converge');
}

export const BATON_SCENARIO: Scenario = {
  heading: 'Deploying ocf:baton:ovndb-servers',
  async setUp(terminal) {
    const { lab, show } = terminal;
    const vip = ['--master-ip', lab.vip, '--cidr-netmask', String(lab.prefixLength)];
    if (!(await show('n1', ['baton', 'setup', ...vip, '--manage-northd', '--yes']))) {
      throw new Error('baton setup failed');
    }
    await showConverged(terminal);
  },
  update: ({ show }, install) => show('n1', ['baton', 'update', '--run', install, '--yes']),
  showStatus: ({ show }) => show('n1', ['baton', 'status']),
};

/** The lab has set the cluster up, as a site would have. */
export const RAFT_SCENARIO: Scenario = {
  ...BATON_SCENARIO,
  heading: 'Finding the cluster',
  setUp: showConverged,
};
