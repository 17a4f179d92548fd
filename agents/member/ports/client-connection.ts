import type { Problem } from '../../../schemas/member-report';
import type { Row } from '../../../schemas/datum';
import {
  type ConnectionRow,
  type ConnectionTable,
  explainConflict,
  planConnectionRows,
  SEEN_KEY,
} from '../../lib/ovsdb/decide/connection-rows';
import type { JsonRpc } from '../../lib/ovsdb/json-rpc';
import { listenTarget } from '../../lib/ovsdb/targets';
import { type Operation, readMap, readSet, transact } from '../../lib/ovsdb/transact';
import { type DatabaseSpec, type MemberSpec, positionColumnOf } from '../../lib/protocol/spec';
import type { Deadline } from '../../lib/system/deadline';

export function readConnectionRow(row: Row): ConnectionRow {
  const [probe] = readSet(row.inactivity_probe);
  return {
    uuid: row._uuid,
    target: String(row.target),
    probe: typeof probe === 'number' ? probe : undefined,
    role: typeof row.role === 'string' ? row.role : '',
    hasOptions:
      row.read_only === true || (row.other_config !== undefined && readMap(row.other_config).size > 0),
    ids: readMap(row.external_ids),
  };
}

async function readTable(
  session: JsonRpc,
  database: DatabaseSpec,
  deadline: Deadline,
): Promise<ConnectionTable> {
  const { name, globalTable } = database;
  const column = positionColumnOf(database);
  const selects = [
    { op: 'select', table: 'Connection', where: [] },
    { op: 'select', table: globalTable, where: [], columns: [column] },
  ];
  const [connections, global] = await transact(session, name, selects, deadline);
  const isNew = !global?.rows?.some((row) => readMap(row[column]).has(SEEN_KEY));
  return { globalTable, rows: (connections?.rows ?? []).map(readConnectionRow), isNew };
}

/** What would make the Connection table as the parameters ask, and what no change of Baton's can mend. */
export async function inspectConnection(
  session: JsonRpc,
  spec: MemberSpec,
  database: DatabaseSpec,
  deadline: Deadline,
): Promise<{ operations: Operation[]; problems: Problem[] }> {
  if (database.listensThroughHelper) return { operations: [], problems: [] };
  const { clientAddress, clientProbeMilliseconds: probeMilliseconds } = spec;
  const wanted = {
    target: listenTarget(clientAddress, database.clientPort, database.tls),
    probeMilliseconds,
  };
  const table = await readTable(session, database, deadline);
  const operations = planConnectionRows(table, wanted);
  if (table.isNew) {
    const mutations = [[positionColumnOf(database), 'insert', ['map', [[SEEN_KEY, 'managed']]]]];
    operations.push({ op: 'mutate', table: table.globalTable, where: [], mutations });
  }
  const why = explainConflict(table, wanted);
  return { operations, problems: why ? [{ code: 'listener-conflict', why: `${database.key}: ${why}` }] : [] };
}

export async function writeConnection(
  session: JsonRpc,
  spec: MemberSpec,
  database: DatabaseSpec,
  deadline: Deadline,
): Promise<void> {
  const { operations } = await inspectConnection(session, spec, database, deadline);
  if (operations.length > 0) await transact(session, database.name, operations, deadline);
}
