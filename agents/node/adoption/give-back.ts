import { rmSync } from 'node:fs';
import { runFile } from '../../lib/system/run-folder';
import { OWN_KEY, SEEN_KEY, TUNED_KEY } from '../../lib/ovsdb/decide/connection-rows';
import { control } from '../../member/actions/daemons/servers';
import { forDatabases, type Member } from '../../member/actions/member';
import { agentSocket } from '../../member/ports/remotes';
import { withSession } from '../../lib/ovsdb/json-rpc';
import { type Operation, transact } from '../../lib/ovsdb/transact';
import { POSITION_KEY } from '../../../schemas/position';
import { removeHelper } from './helper';

const erasing = (table: string, ...keys: string[]): Operation => ({
  op: 'mutate',
  table,
  where: [],
  mutations: [['external_ids', 'delete', ['set', keys]]],
});

/**
 * Takes all that is Baton's out of a serving master, and restarts nothing. The position goes too: under the
 * stock agent it would stand still, and make a stale copy look as good as any other.
 */
export async function giveBack(member: Member): Promise<void> {
  const { deadline } = member;
  await forDatabases(member, 'all', async (database) => {
    await removeHelper(member, database);
    const operations = [
      erasing(database.globalTable, POSITION_KEY, SEEN_KEY),
      erasing('Connection', OWN_KEY, TUNED_KEY),
      { op: 'commit', durable: true },
    ];
    await withSession({ path: database.socket }, deadline, (session) =>
      transact(session, database.name, operations, deadline),
    );
    await control(member, database, (server) => server.setRemotes([`punix:${agentSocket(database)}`], false));
  });
  rmSync(runFile(member, ''), { recursive: true, force: true });
}
