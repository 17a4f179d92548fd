import { dirname, join } from 'node:path';
import { startCompanion } from '../../member/actions/daemons/companion';
import { control, setListeners, writeConnections, writeNotes } from '../../member/actions/daemons/servers';
import { forDatabases, type Member } from '../../member/actions/member';
import { observeLocal } from '../../member/actions/observe/local';
import { agentSocket } from '../../member/ports/remotes';
import { parseVersion } from '../../member/rules/report';
import { judgeHealth } from '../../lib/protocol/health';
import type { Local } from '../../lib/protocol/observed';
import { positionOf } from '../../lib/protocol/positions';
import { openTerm } from '../../member/rules/promotion';
import { hashSchemaSet } from '../../lib/protocol/schema-move';
import type { DatabaseSpec } from '../../lib/protocol/spec';
import { withControl } from '../../lib/ovsdb/control';
import type { NodeAnswer } from '../../../schemas/adoption';
import { addHelper, removeHelper } from './helper';
import { adoptDaemons, findOwner } from './stock-daemons';

/** A listener from the command line would stay open after a demote. One that a row names too keeps its sessions. */
function closeStaticListeners(member: Member, database: DatabaseSpec): Promise<void> {
  return control(member, database, async (server) => {
    const listeners = (await server.remotes()).filter((remote) => /^p(tcp|ssl):/.test(remote));
    await server.setRemotes(listeners, false);
  });
}

/** The package may have been replaced since the companion started. A busy one is not waited for. */
async function askCompanionVersion(
  { spec: { companion }, deadline }: Member,
  local: Local,
): Promise<string | undefined> {
  if (!companion) return undefined;
  const socket = join(
    dirname(companion.pidfile),
    `${companion.program}.${findOwner(companion.pidfile) ?? 0}.ctl`,
  );
  return withControl(socket, deadline.within(2000), (daemon) => daemon.version()).then(
    parseVersion,
    () => local.installed.northd,
  );
}

/** Turns a serving master into what Baton's promote would have left, and restarts nothing. */
export async function takeOver(member: Member): Promise<Omit<NodeAnswer, 'format'>> {
  await forDatabases(member, 'all', (database) =>
    control(member, database, async (server) => {
      if (!(await server.syncStatus(database.name)).writable)
        throw new Error(`${database.name} is read-only`);
    }),
  );
  adoptDaemons(member);
  await forDatabases(member, 'all', async (database) => {
    await control(member, database, (server) => server.setRemotes([`punix:${agentSocket(database)}`], true));
    // One that an earlier run left may have other ports in it.
    await removeHelper(member, database);
    await addHelper(member, database);
  });
  await writeConnections(member);
  await setListeners(member, ['local', 'clients'], true);
  await forDatabases(member, 'all', (database) => closeStaticListeners(member, database));
  await startCompanion(member);

  const local = await observeLocal(member);
  const { databases } = local;
  const { floor } = await member.store.read(member.deadline);
  const newTerm = {
    term: Math.max(floor?.term ?? 1, ...databases.map(({ copy }) => (positionOf(copy)?.term ?? 0) + 1)),
    tag: member.randomHex(4),
    newHistory: member.randomHex(8),
    schemaSets: [hashSchemaSet(databases, 'live')],
  };
  const companion = await askCompanionVersion(member, local);
  const records = new Map(
    databases.map((database) => [database.key, openTerm(database, databases, newTerm)]),
  );
  await writeNotes(member, databases, ({ key }) => {
    const record = records.get(key);
    return record && { format: 1, record, followers: [], companion };
  });
  await setListeners(member, ['peer'], true);

  const health = judgeHealth(await observeLocal(member));
  if (health.state !== 'master') throw new Error('why' in health ? health.why : `it is ${health.state}`);
  return { positions: Object.fromEntries([...records].map(([key, { at }]) => [key, at])) };
}
