import { Deadline } from '../../../agents/lib/system/deadline';
import { type Endpoint, withSession } from '../../../agents/lib/ovsdb/json-rpc';
import { transact } from '../../../agents/lib/ovsdb/transact';
import { identifySchema, reduceSchema } from '../../../schemas/ovsdb-schema';
import type { Copy } from './decide/compare';
import { readUuid } from './rows';
import { readStanding } from './standing';

/** Three servers may each have 200,000 flows to give, on two cores. */
const COPY_LIMIT = 120_000;

/** Reads all of a database in one transaction. */
export function readCopy(endpoint: Endpoint, database: string): Promise<Copy> {
  const deadline = Deadline.after(20_000);
  return withSession(endpoint, deadline, async (session) => {
    const schema = reduceSchema(await session.call('get_schema', [database], deadline));
    const selects = Object.entries(schema.tables).map(([table, { columns }]) => ({
      op: 'select',
      table,
      where: [],
      columns: ['_uuid', ...Object.keys(columns).filter((name) => !columns[name]?.ephemeral)],
    }));
    const copied = Deadline.after(COPY_LIMIT);
    const results = await transact(session, database, selects, copied);
    const tables: Copy['tables'] = new Map();
    for (const [at, { table, columns }] of selects.entries()) {
      // A server gives a row's columns in no fixed order.
      const rows = (results[at]?.rows ?? []).map(
        (row) => [readUuid(row._uuid), Object.fromEntries(columns.map((name) => [name, row[name]]))] as const,
      );
      tables.set(table, new Map(rows));
    }
    const { clustered, connected, leader } = await readStanding(session, database, copied);
    return { schema: identifySchema(schema), tables, leads: clustered && connected && leader };
  });
}
