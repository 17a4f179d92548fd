import { randomUUID } from 'node:crypto';
import { formatDatabaseFile } from './database-file';

// Only a row can give a listener its inactivity probe. Where the data has no table for that row, one more
// database in the same server holds it. Like the peers' helper, it is never replicated, and is written
// anew at each start.

const NAME = 'Baton_Clients';

/** Frozen: members of every Baton version must find the same schema on each other. */
const SCHEMA = {
  name: NAME,
  version: '1.0.0',
  tables: {
    Clients: {
      isRoot: true,
      maxRows: 1,
      columns: { listener: { type: { key: { type: 'uuid', refTable: 'Listener' } } } },
    },
    Listener: {
      columns: {
        target: { type: 'string' },
        inactivity_probe: { type: 'integer' },
        is_connected: { type: 'boolean', ephemeral: true },
        status: { type: { key: 'string', value: 'string', min: 0, max: 'unlimited' }, ephemeral: true },
      },
    },
  },
};

export const CLIENT_REMOTE = `db:${NAME},Clients,listener`;

export const CLIENT_HELPER_TABLES = Object.keys(SCHEMA.tables).map((table) => `${NAME}:${table}`);

export function formatClientHelperFile(target: string, probeMilliseconds: number): Buffer {
  const id = randomUUID();
  return formatDatabaseFile(SCHEMA, {
    Clients: { [randomUUID()]: { listener: ['uuid', id] } },
    Listener: { [id]: { target, inactivity_probe: probeMilliseconds } },
  });
}
