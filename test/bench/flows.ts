import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { Deadline } from '../../agents/lib/system/deadline';
import { formatDatabaseFile } from '../../agents/lib/ovsdb/database-file';
import { withSession } from '../../agents/lib/ovsdb/json-rpc';
import { OVN_DATABASES } from '../../agents/lib/ovsdb/ovn-layout';
import { transact } from '../../agents/lib/ovsdb/transact';
import type { Lab } from '../../orchestrator/lab/lab';
import { findLeader } from '../../orchestrator/lab/raft';
import { parseJson } from '../../schemas/json';

const FLOWS_PER_DATAPATH = 200;
const ROWS_PER_TRANSACTION = 5000;

function buildRows(count: number) {
  const rows = { Datapath_Binding: {}, Logical_Flow: {} };
  let datapath = '';
  for (let at = 0; at < count; at++) {
    if (at % FLOWS_PER_DATAPATH === 0) {
      datapath = randomUUID();
      rows.Datapath_Binding[datapath] = { tunnel_key: 1 + at / FLOWS_PER_DATAPATH };
    }
    rows.Logical_Flow[randomUUID()] = {
      logical_datapath: ['uuid', datapath],
      pipeline: at % 2 ? 'ingress' : 'egress',
      table_id: 1 + (at % 24),
      priority: 50 + (at % 100),
      match: `inport == "port-${at}" && ip4.dst == 198.51.100.${at % 250}`,
      actions: 'next;',
      external_ids: ['map', [['stage-name', 'ls_in_acl']]],
    };
  }
  return rows;
}

/** Gives `nodes` a Southbound file with `count` logical flows, and says how large it is. */
export function plantFlows(lab: Lab, nodes: string[], count: number): number {
  const schema = parseJson(readFileSync(lab.diskPath('n1', '/usr/share/ovn/ovn-sb.ovsschema'), 'utf8'));
  const file = formatDatabaseFile(schema, { SB_Global: { [randomUUID()]: {} }, ...buildRows(count) });
  for (const node of nodes) writeFileSync(lab.diskPath(node, '/var/lib/ovn/ovnsb_db.db'), file);
  return file.length;
}

/** Replaces the flows of a running `master` with `count` new ones. */
export function replaceFlows(lab: Lab, master: string, count: number): Promise<void> {
  const tables = Object.entries(buildRows(count));
  const operations = [
    ...tables.map(([table]) => ({ op: 'delete', table, where: [] })),
    ...tables.flatMap(([table, rows]) =>
      Object.entries(rows).map(([uuid, row]) => ({ op: 'insert', table, uuid, row })),
    ),
  ];
  const deadline = Deadline.after(300_000);
  return withSession(
    { path: `${lab.locate(master)}/root/run/ovn/ovnsb_db.sock` },
    deadline,
    async (session) => {
      while (operations.length > 0)
        await transact(session, 'OVN_Southbound', operations.splice(0, ROWS_PER_TRANSACTION), deadline);
    },
  );
}

/** With the default timer, a leader would lose its place while it gives a joining member so large a copy. */
export const LARGE_RAFT = {
  raft: true,
  northd: false,
  electionTimer: 10_000,
  prepare: (lab: Lab) => void plantFlows(lab, ['n1'], 200_000),
};

export async function useDefaultTimer(lab: Lab) {
  for (const { key, name } of OVN_DATABASES) {
    const change = ['-t', `/run/ovn/ovn${key}_db.ctl`, 'cluster/change-election-timer', name, '1000'];
    await lab.exec((await findLeader(lab, key))!, ['ovs-appctl', ...change]);
  }
}
