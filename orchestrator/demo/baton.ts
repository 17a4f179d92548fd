// The update on Baton's agent, through the same commands that an operator would type.
import { Deadline } from '../../agents/lib/system/deadline';
import type { Lab } from '../lab/lab';
import type { Scenario } from './scenario';

function awaitConverged(lab: Lab, within: number): Promise<boolean> {
  const isConverged = async (): Promise<boolean> =>
    !(await lab.exec('n1', ['baton', 'status'], { reject: false })).failed;
  return Deadline.after(within).until(isConverged, 500);
}

export const BATON_SCENARIO: Scenario = {
  agent: 'ocf:baton:ovndb-servers',
  async setUp({ lab, show }) {
    const vip = ['--master-ip', lab.vip, '--cidr-netmask', String(lab.prefixLength)];
    if (!(await show('n1', ['baton', 'setup', ...vip, '--manage-northd', '--yes']))) {
      throw new Error('baton setup failed');
    }
    await awaitConverged(lab, 90_000);
    if (!(await show('n1', ['baton', 'status']))) throw new Error('the new cluster did not converge');
  },
  update: ({ show }, install) => show('n1', ['baton', 'update', '--run', install, '--yes']),
  showStatus: ({ show }) => show('n1', ['baton', 'status']),
};
