import { control } from '../../member/actions/daemons/servers';
import type { Member } from '../../member/actions/member';
import { remoteFor } from '../../member/ports/remotes';
import { writeHelperFile } from '../../member/ports/servers';
import type { DatabaseSpec } from '../../lib/protocol/spec';
import { NOWHERE } from '../../lib/ovsdb/control';
import { HELPER_NAME, HELPER_TABLES } from '../../lib/ovsdb/helper-database';
import { withSession } from '../../lib/ovsdb/json-rpc';

// The helper database, in a server that goes on running. Adding or removing one makes the server drop those
// clients that have not asked to be told of such changes. They reconnect at once.

function command(
  { deadline }: Member,
  database: DatabaseSpec,
  name: string,
  ...words: string[]
): Promise<unknown> {
  return withSession({ path: database.controlSocket }, deadline, (session) =>
    session.call(`ovsdb-server/${name}`, words, deadline),
  );
}

export async function removeHelper(member: Member, database: DatabaseSpec): Promise<void> {
  await control(member, database, (server) => server.setRemotes([remoteFor('peer', database)], false));
  const names = String(await command(member, database, 'list-dbs')).split('\n');
  if (names.includes(HELPER_NAME)) await command(member, database, 'remove-db', HELPER_NAME);
}

/** The server must be writable. */
export async function addHelper(member: Member, database: DatabaseSpec): Promise<void> {
  await command(member, database, 'set-sync-exclude-tables', HELPER_TABLES.join(','));
  // From OVS 3.3 on, a database that is added follows the last source, even on a master.
  await command(member, database, 'set-active-ovsdb-server', NOWHERE);
  await command(member, database, 'add-db', await writeHelperFile(member, database));
  await control(member, database, (server) => server.makeWritable());
}
