import { existsSync } from 'node:fs';
import { flush } from '../../lib/system/files';
import { park } from '../../member/actions/daemons/servers';
import { forDatabases, type Member } from '../../member/actions/member';
import { ConnectionError } from '../../lib/ovsdb/json-rpc';
import { endProcesses, findDaemons } from '../../lib/system/daemons';
import { adoptDaemons } from './stock-daemons';

/** Stops a member that is not the master, whichever agent started it, and leaves its files whole. */
export async function standDown(member: Member): Promise<void> {
  adoptDaemons(member);
  // Once it has answered this, a server is not between a wipe and its refill, and begins no other.
  await forDatabases(member, 'all', (database) =>
    park(member, database).catch((error: unknown) => {
      if (!(error instanceof ConnectionError)) throw error;
    }),
  );
  await endProcesses(findDaemons(member.invocation.resource), member.deadline);
  for (const { file } of member.spec.databases.filter((each) => existsSync(each.file))) flush(file);
}
