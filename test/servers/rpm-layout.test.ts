import { describe, expect, test } from 'vitest';
import { setUpStock } from '../../orchestrator/demo/stock';
import type { Lab } from '../../orchestrator/lab/lab';
import { blocksOf, runBlocks } from '../cluster/runbook';
import {
  CLONE,
  converged,
  eventually,
  expectNoFailedAction,
  expectNothingLost,
  ledgerForTest,
  sh,
} from '../cluster/steps';
import { baton, expectExit } from '../cluster/updating';
import { adopt, stockServing } from '../long/adopting';
import { fetchRhelFolder, layOutAsRpm, RPM_UNITS } from './rpm-layout';
import { onAll, serversWithBaton } from './servers';

const nbctl = (lab: Lab, words: string) =>
  sh(lab, 'hub', `ovn-nbctl --db=tcp:${lab.vip}:6641 --timeout=30 ${words}`);
const listSwitches = (lab: Lab) => nbctl(lab, '--bare --columns=name list Logical_Switch');

/** The database files that each node's servers have open. */
const listServed = (lab: Lab) =>
  onAll(
    lab,
    `for key in nb sb; do readlink /proc/$(cat /run/ovn/ovn\${key}_db.pid)/fd/* | grep "/ovn\${key}_db.db$"; done`,
  );
const inFolder = (lab: Lab, folder: string) =>
  lab.nodes.map(() => `${folder}/ovnnb_db.db\n${folder}/ovnsb_db.db`);

describe.skipIf(!(await fetchRhelFolder()))(
  "with OVN's rhel/ units (needs Debian's source package of ovn)",
  () => {
    test("setup serves the units' data, and refuses a node that has two copies", async () => {
      const lab = await serversWithBaton();
      await layOutAsRpm(lab);
      await sh(
        lab,
        'n1',
        'systemctl start ovn-northd; ovn-nbctl --wait=sb --timeout=30 ls-add from-the-units',
      );
      expect(await sh(lab, 'n1', 'ps -o user:20= $(cat /run/ovn/ovnnb_db.pid)')).toBe('openvswitch');
      await sh(
        lab,
        'n3',
        'systemctl start ovn-db@nb; ovsdb-tool create /etc/ovn/ovnnb_db.db /usr/share/ovn/ovn-nb.ovsschema',
      );
      await onAll(lab, `systemctl stop ${RPM_UNITS}; systemctl mask ${RPM_UNITS}`);

      await runBlocks(lab, blocksOf('deploy.md', '2. Create the resource'));
      await eventually(async () =>
        expect((await baton(lab, 'n1', 'status --json')).stdout).toContain(
          '/etc/ovn/ovnnb_db.db and /var/lib/ovn/ovnnb_db.db are different files of one database',
        ),
      );
      await sh(lab, 'n3', `mv /etc/ovn/ovnnb_db.db /var/tmp; crm_resource --cleanup -r ${CLONE}`);
      await converged(lab);
      expect(await listSwitches(lab)).toBe('from-the-units');
      expect(await listServed(lab)).toEqual(inFolder(lab, '/var/lib/ovn'));

      await expectExit(baton(lab, 'n2', 'snapshot create'), 0);
      await nbctl(lab, '--wait=sb ls-add after-the-snapshot');
      await expectExit(baton(lab, 'n2', 'snapshot restore latest --yes'), 0);
      await converged(lab);
      expect(await listSwitches(lab)).toBe('from-the-units');
      expect(await listServed(lab)).toEqual(inFolder(lab, '/var/lib/ovn'));
      expect(await onAll(lab, 'find /etc/ovn -type f -name "*.db"')).toEqual(['', '', '']);
      expect(JSON.parse((await baton(lab, 'n2', 'doctor --json')).stdout).passed).toContain('disk');
    });

    test('a stock cluster keeps its files in /etc/ovn, whatever the units once left', async () => {
      const lab = await serversWithBaton();
      await layOutAsRpm(lab);
      await onAll(
        lab,
        `systemctl start ovn-northd; ovn-nbctl ls-add stale; systemctl stop ovn-northd; systemctl mask ${RPM_UNITS}`,
      );
      await setUpStock(lab);
      await stockServing(lab);
      await nbctl(lab, 'ls-add under-the-stock-agent');
      expect(await listServed(lab)).toEqual(inFolder(lab, '/etc/ovn'));

      await adopt(lab, 'n1');
      await converged(lab);
      const ledger = await ledgerForTest(lab);
      await expectExit(baton(lab, 'n1', 'restart --yes'), 0);
      expect(await listServed(lab)).toEqual(inFolder(lab, '/etc/ovn'));
      expect(await listSwitches(lab)).toContain('under-the-stock-agent');
      await expectNothingLost(ledger);
      await expectNoFailedAction(lab);
    });
  },
);
