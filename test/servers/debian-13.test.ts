import { expect, test } from 'vitest';
import { converged, expectNothingLost, ledgerForTest, sh, formatPause } from '../cluster/steps';
import { expectExit } from '../cluster/updating';
import { offerDebian } from './apt';
import { deployedServers, expectNoFinding, expectNorthd, onAll } from './servers';

const UPGRADE =
  'DEBIAN_FRONTEND=noninteractive apt-get full-upgrade -y -o Dpkg::Options::=--force-confold && systemctl reboot';

const minutes = 60_000;

test(
  'apt takes Debian 12 to 13, and so OVN 23.03 to 25.03 and Pacemaker 2.1 to 3.0',
  { timeout: 35 * minutes },
  async () => {
    const { lab } = await deployedServers();
    await offerDebian(lab, 'trixie', ['full-upgrade']);
    const ledger = await ledgerForTest(lab);

    const update = ['baton', 'update', '--via', 'n1', '--reboot', '--yes', '--run', UPGRADE];
    const onLine = (line: string) => console.log(line);
    await expectExit(lab.exec('hub', update, { reject: false, timeout: 25 * minutes, onLine }), 0);

    const { members, master } = await converged(lab);
    for (const { running, databases } of members) {
      expect(running.ovs).toMatch(/^3\.5\./);
      for (const { live, installed } of Object.values(databases)) expect(live).toEqual(installed);
    }
    expect(await sh(lab, master, 'ovn-appctl -t ovn-northd version')).toContain('ovn-northd 25.03.');
    await onAll(
      lab,
      'grep "^13" /etc/debian_version; pacemakerd --version | grep "^Pacemaker 3"; ! dpkg --audit | grep .',
    );
    await expectNorthd(lab);
    const { acknowledged, ...report } = await expectNothingLost(ledger);
    console.log(`${acknowledged} acknowledged, none lost, ${formatPause(report)}`);
    await expectNoFinding(lab);
  },
);
