import { expect, onTestFinished } from 'vitest';
import { parseCib } from '../../agents/lib/cib/cib';
import { readMigration } from '../../orchestrator/backends/pacemaker/migration';
import type { Lab } from '../../orchestrator/lab/lab';
import { OVN_LEDGER } from '../../orchestrator/lab/ledger/databases';
import { startLedger } from '../../orchestrator/lab/ledger/ledger';
import { readCopy } from '../../orchestrator/lab/ledger/read-copy';
import { MigrateResult } from '../../schemas/migration';
import { converged, eventually, sh } from './steps';

export async function migrate(lab: Lab, node: string, to: string, ...options: string[]) {
  const argv = ['baton', 'migrate', '--to', to, '--yes', '--json', '--timeout=60s', ...options];
  const { stdout } = await lab.exec(node, argv);
  return MigrateResult.parse(JSON.parse(stdout));
}

export async function expectBackend(lab: Lab, backend: string) {
  expect(await converged(lab, 30_000)).toMatchObject({ backend, problems: [] });
}

export const readRecordOf = async (lab: Lab, node = 'n2') =>
  readMigration(parseCib(await sh(lab, node, 'cibadmin --query')));

/** As a client that insists on the leader, and waits for northd. */
export const addSwitch = (lab: Lab, remote = `tcp:${lab.vip}:6641`, ...options: string[]) =>
  lab.exec('hub', ['ovn-nbctl', ...options, `--db=${remote}`, '--timeout=30', '--wait=sb', 'ls-add']);

/** Every row of a node's two databases, less the global rows and the listeners, of which only the UUIDs stay. */
export async function readRows(lab: Lab, node: string) {
  const rows = new Map<string, unknown>();
  for (const { key, name, socket } of Object.values(OVN_LEDGER)) {
    const { tables } = await readCopy({ path: `${lab.locate(node)}/root${socket}` }, name);
    for (const [table, held] of tables) {
      // northd writes these anew for each new switch.
      if (['Logical_Flow', 'Logical_DP_Group'].includes(table)) continue;
      for (const [uuid, row] of held)
        rows.set(`${key} ${table} ${uuid}`, /_Global$|^Connection$/.test(table) ? undefined : row);
    }
  }
  return rows;
}

/** A ledger whose writers insist on a leader. */
export async function ledgerAt(lab: Lab, address: string | string[]) {
  const ledger = await startLedger(lab, { address, leaderOnly: true });
  onTestFinished(() => ledger.stop());
  return ledger;
}

export const findVipNode = async (lab: Lab, witness = 'n1') =>
  /running on: (\S+)/.exec(await sh(lab, witness, 'crm_resource --resource ovndb_servers-vip --locate'))![1]!;

/** Gives a RAFT lab a Pacemaker cluster with fencing, and no resource. */
export async function startPacemaker(lab: Lab) {
  for (const unit of ['corosync', 'pacemaker'])
    await Promise.all(lab.nodes.map((node) => sh(lab, node, `systemctl enable --now ${unit}`)));
  await eventually(async () => expect(await sh(lab, 'n1', 'crm_mon -1')).toMatch(/Online: \[ n1 n2 n3 \]/));
}
