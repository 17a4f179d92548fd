import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Deadline } from '../../../../agents/lib/system/deadline';
import { type Control, NOWHERE, withControl } from '../../../../agents/lib/ovsdb/control';
import { formatDatabaseFile } from '../../../../agents/lib/ovsdb/database-file';
import { formatHelperFile, HELPER_TABLES } from '../../../../agents/lib/ovsdb/helper-database';
import { withSession } from '../../../../agents/lib/ovsdb/json-rpc';
import { hasDebian13, onDebian13 } from '../../../long/systems';
import {
  buildSchema,
  folderForTest,
  HAS_OVSDB,
  id,
} from '../../../orchestrator/snapshots/rehearsal/databases';

/** A parked server, as the agent starts it, whose one row holds `name`. */
async function startServer([program, ...words]: string[], name: string) {
  const folder = folderForTest();
  const [helper, file, path, socket] = ['helper.db', 'test.db', 'db.sock', 'db.ctl'].map((each) =>
    join(folder, each),
  );
  const identity = { node: name, resource: 'test', address: '127.0.0.1', baton: '0' };
  writeFileSync(
    helper,
    formatHelperFile(identity, { target: 'punix:unused', probeMilliseconds: 0 }, undefined),
  );
  writeFileSync(
    file,
    formatDatabaseFile(buildSchema({}), { Global: { [id(0)]: { external_ids: ['map', [['of', name]]] } } }),
  );
  const options = [`--remote=punix:${path}`, `--unixctl=${socket}`, `--sync-from=${NOWHERE}`];
  const server = spawn(
    program,
    [...words, ...options, `--sync-exclude-tables=${HELPER_TABLES.join()}`, helper, file],
    { stdio: 'ignore' },
  );
  const ended = once(server, 'close');
  onTestFinished(async () => {
    server.kill('SIGKILL');
    await ended;
  });
  const soon = () => Deadline.after(20_000);
  const control = <T>(use: (control: Control) => Promise<T>) => withControl(socket, soon(), use);
  const transact = async (operation) =>
    JSON.stringify(
      await withSession({ path }, soon(), (session) =>
        session.call('transact', ['Test', { table: 'Global', ...operation }], soon()),
      ),
    );
  const read = () => transact({ op: 'select', where: [] });
  await vi.waitFor(() => Promise.all([control((each) => each.version()), read()]), 20_000);
  return { target: `unix:${path}`, control, transact, read };
}

describe.for([
  { name: "the host's ovsdb-server", there: HAS_OVSDB, command: () => ['ovsdb-server'] },
  { name: 'OVS 3.5 (needs scripts/debian-system.mjs)', there: hasDebian13, command: onDebian13 },
])('$name', ({ there, command }) => {
  test.skipIf(!there)(
    'moves from source to source, parks, and follows again after it was writable',
    async () => {
      const [backup, ...sources] = await Promise.all(
        ['own', 'a', 'b'].map((name) => startServer(command(), name)),
      );
      for (const [at, name] of ['a', 'b'].entries()) {
        await backup.control((server) => server.follow(sources[at].target, 5000));
        await vi.waitFor(async () => expect(await backup.read()).toContain(`["of","${name}"]`), 20_000);
      }
      await backup.control((server) => server.makeWritable());
      expect(await backup.control((server) => server.syncStatus('Test'))).toEqual({ writable: true });
      await backup.control((server) => server.follow(NOWHERE, 0));
      expect(await backup.control((server) => server.syncStatus('Test'))).toEqual({
        writable: false,
        target: NOWHERE,
      });
      expect(await backup.read()).toContain('["of","b"]');
    },
  );

  test.skipIf(!there)('takes no write while it is moved', async () => {
    const backup = await startServer(command(), 'own');
    let moving = true;
    const answers = new Set<string>();
    const write = async () => {
      for (let count = 0; moving && count < 20_000; count++)
        answers.add(await backup.transact({ op: 'insert', row: {} }));
    };
    const writers = [write(), write(), write()];
    for (let count = 0; count < 100; count++)
      await backup.control((server) => server.follow(`${NOWHERE}-${count}`, 0));
    moving = false;
    await Promise.all(writers);
    expect([...answers]).toEqual([expect.stringContaining('not allowed')]);
  });
});
