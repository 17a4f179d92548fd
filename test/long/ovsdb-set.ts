import { dirname } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import type { LedgerDatabase } from '../../orchestrator/lab/ledger/databases';
import { startLedger } from '../../orchestrator/lab/ledger/ledger';
import { Status } from '../../schemas/status';
import { eventually, sh } from '../cluster/steps';

/** As docs/guide/ovsdb-set.md has it, in one change. */
export function createSet(lab: Lab, id: string, parameters: Record<string, string>) {
  const words = Object.entries(parameters).map(([name, value]) => `'${name}=${value}'`);
  return sh(
    lab,
    'n1',
    `cd /tmp; pcs cluster cib old.xml; cp old.xml new.xml
    pcs -f new.xml resource create ${id} ocf:baton:ovsdb-set ${words.join(' ')} promotable notify=true
    pcs -f new.xml resource create ${id}-vip ocf:heartbeat:IPaddr2 ip=${parameters.master_ip} cidr_netmask=24
    pcs -f new.xml constraint order promote ${id}-clone then ${id}-vip
    pcs -f new.xml constraint colocation add ${id}-vip with Promoted ${id}-clone score=INFINITY
    pcs cluster cib-push new.xml diff-against=old.xml`,
  );
}

export const writeEverywhere = (lab: Lab, file: string, input: string, machines = lab.nodes) =>
  Promise.all(
    machines.map((machine) =>
      lab.exec(machine, ['sh', '-ec', `mkdir -p ${dirname(file)}; cat >${file}`], { input }),
    ),
  );

export async function statusOf(lab: Lab, id: string) {
  const node = lab.nodes.find((each) => lab.isOn(each))!;
  const { stdout, stderr } = await lab.exec(node, ['baton', 'status', '--json', '--resource', id], {
    reject: false,
  });
  expect(stdout, stderr).not.toBe('');
  return Status.parse(JSON.parse(stdout));
}

/** Waits for a master with the VIP, and for the member of every other node that is on to be in sync. */
export function serving(lab: Lab, id: string) {
  return eventually(async () => {
    const state = await statusOf(lab, id);
    const on = lab.nodes.filter((node) => lab.isOn(node));
    const well = state.members.filter(({ node, sync }) => node === state.vip?.node || sync === 'in-sync');
    const problems = `${id}: ${JSON.stringify(state.problems)}`;
    expect(
      well.map(({ node }) => node),
      problems,
    ).toEqual(on);
    expect(state.converged, problems).toBe(on.length === lab.nodes.length);
    expect(state.master).toBe(state.vip?.node);
    return { ...state, master: state.master! };
  }, 90_000);
}

export async function ledgerOn(lab: Lab, { master_ip: address }, ...databases: LedgerDatabase[]) {
  const ledger = await startLedger(lab, { address, databases });
  onTestFinished(() => ledger.stop());
  await ledger.progress();
  return ledger;
}
