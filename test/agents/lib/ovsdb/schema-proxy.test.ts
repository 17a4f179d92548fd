import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { NOWHERE, withControl } from '../../../../agents/lib/ovsdb/control';
import { formatDatabaseFile } from '../../../../agents/lib/ovsdb/database-file';
import { formatHelperFile, HELPER_TABLES } from '../../../../agents/lib/ovsdb/helper-database';
import { withSession } from '../../../../agents/lib/ovsdb/json-rpc';
import { isProxyOpen, startSchemaProxy } from '../../../../agents/lib/ovsdb/schema-proxy';
import { transact } from '../../../../agents/lib/ovsdb/transact';
import { Deadline } from '../../../../agents/lib/system/deadline';
import { intersectSchemas } from '../../../../schemas/common-schema';
import { formatJson, parseJson } from '../../../../schemas/json';
import { reduceSchema } from '../../../../schemas/ovsdb-schema';
import { hasDebian13, onDebian13 } from '../../../long/systems';
import { tool } from '../../../orchestrator/snapshots/databases';
import {
  buildSchema,
  folderForTest,
  HAS_OVSDB,
  id,
  ref,
  serve,
} from '../../../orchestrator/snapshots/rehearsal/databases';
import { hasReleases, releaseFolder, releaseSteps } from '../../../shared-data';

const soon = () => Deadline.after(20_000);
const eventually = <T>(check: () => T) => vi.waitFor(check, { timeout: 20_000, interval: 20 });

/** One row in each table, with a value in each column, which `next` allows too. */
function fillTables(old, next) {
  const [{ tables }, { tables: newer }] = [reduceSchema(old), reduceSchema(next)];
  const numberOf = (table) => Object.keys(tables).indexOf(table) + 1;
  const pick = (base, later) => {
    if (base.enum) return parseJson(base.enum.find((each) => later?.enum?.includes(each) ?? true));
    if (base.type === 'uuid') return ref(base.refTable ? numberOf(base.refTable) : 999);
    return { string: 'text', boolean: true }[base.type] ?? Math.max(1, base.min ?? 1, later?.min ?? 1);
  };
  const rows = Object.entries(tables).map(([table, { columns }]) => {
    const row = Object.entries(columns).flatMap(([name, { key, value, ephemeral }]) => {
      const later = newer[table]?.columns[name];
      const first = pick(key, later?.key);
      return ephemeral ? [] : [[name, value ? ['map', [[first, pick(value, later?.value)]]] : first]];
    });
    return [table, { [id(numberOf(table))]: Object.fromEntries(row) }];
  });
  return Object.fromEntries(rows);
}

function readRows(file) {
  tool('compact', file, `${file}.compacted`);
  const record = readFileSync(`${file}.compacted`, 'utf8').trim().split('\n').at(-1)!;
  return Object.entries(parseJson(record) as object)
    .filter(([table]) => !table.startsWith('_'))
    .sort();
}

interface Options {
  meanwhile?: (endpoint, isCopied: () => boolean) => Promise<number>;
  command?: string[];
}

/** A server on `next`, which follows one on `old` through the proxy. */
async function follow(old, next, rows, { meanwhile, command = ['ovsdb-server'] }: Options = {}) {
  const folder = folderForTest();
  const [source, file, schema, path, socket] = ['old.db', 'new.db', 'new.ovsschema', 'proxy', 'new.ctl'].map(
    (name) => join(folder, name),
  );
  writeFileSync(source, formatDatabaseFile(old, rows));
  writeFileSync(schema, formatJson(next));
  tool('create', file, schema);
  const helpers = ['old', 'new'].map((node) => {
    const identity = { node, resource: 'test', address: '127.0.0.1', baton: '0' };
    const text = formatHelperFile(identity, { target: 'punix:unused', probeMilliseconds: 0 }, undefined);
    writeFileSync(join(folder, `${node}-helper.db`), text);
    return join(folder, `${node}-helper.db`);
  });
  const endpoint = { path: await serve(folder, helpers[0], source) };
  const onEnd = vi.fn();
  const writing = meanwhile?.(endpoint, () => readFileSync(file, 'utf8').includes('"first"'));
  const replaceSchema = (served) => intersectSchemas(served, next);
  await startSchemaProxy({ path, source: endpoint, database: old.name, replaceSchema, onEnd });
  const isOpen = () => isProxyOpen(path, 20_000);
  expect(await isOpen()).toBe(true);

  const options = [
    `--sync-from=${NOWHERE}`,
    `--sync-exclude-tables=${HELPER_TABLES.join()}`,
    `--unixctl=${socket}`,
  ];
  const server = spawn(command[0], [...command.slice(1), ...options, helpers[1], file], { stdio: 'ignore' });
  const ended = once(server, 'close');
  onTestFinished(async () => {
    server.kill();
    await ended;
  });
  await eventually(() => withControl(socket, soon(), (control) => control.follow(`unix:${path}`, 60_000)));
  return {
    onEnd,
    isOpen,
    folder,
    writing,
    holds: (text) => readFileSync(file, 'utf8').includes(text),
    write: (...operations) =>
      withSession(endpoint, soon(), (session) => transact(session, old.name, operations, soon())),
    status: () => withControl(socket, soon(), (control) => control.syncStatus(old.name)),
    expectConverted() {
      tool('compact', source, `${source}.compacted`);
      tool('convert', `${source}.compacted`, schema, `${source}.converted`);
      const converted = readRows(`${source}.converted`);
      expect(readRows(file)).toEqual(converted);
      return converted.length;
    },
  };
}

const item = (columns) => buildSchema({ Item: { isRoot: true, columns } });
const oneOf = (...members) => ({ type: { key: { type: 'string', enum: ['set', members] } } });
const SERVERS = [
  ["the host's server", () => ['ovsdb-server']] as const,
  ...(hasDebian13 ? [['OVS 3.5', onDebian13] as const] : []),
];
const SLOT = { type: { key: { type: 'integer', minInteger: 0, maxInteger: 40 } } };
const PART = { type: { key: { type: 'uuid', refTable: 'Part' }, min: 0, max: 1 } };
const insert = (row) => ({ op: 'insert', table: 'Item', row });

describe.skipIf(!HAS_OVSDB)('the proxy', () => {
  const old = item({ kind: oneOf('a', 'b'), dropped: { type: 'string' }, name: { type: 'string' } });
  const next = item({ kind: oneOf('a', 'c'), added: { type: 'integer' }, name: { type: 'string' } });
  const rows = { Item: { [id(1)]: { kind: 'a', dropped: 'x', name: 'first' } } };

  test.for(SERVERS)(
    'carries rows and later writes, until the new schema cannot hold one: %s',
    async ([, command]) => {
      const follower = await follow(old, next, rows, { command: command() });
      await eventually(() => expect(follower.holds('first')).toBe(true));
      const long = 'é'.repeat(500_000);
      await follower.write(insert({ kind: 'a', name: long }), insert({ kind: 'a', name: 'last' }));
      await eventually(() => expect(follower.holds('last') && follower.holds(long)).toBe(true));
      expect(follower.expectConverted()).toBe(1);
      expect([await follower.isOpen(), follower.onEnd.mock.calls]).toEqual([true, []]);

      await follower.write(insert({ kind: 'b' }));
      await eventually(() => expect(follower.onEnd).toHaveBeenCalledOnce());
      expect([await follower.isOpen(), await follower.status()]).toEqual([false, { writable: true }]);
    },
  );

  test.for(SERVERS)(
    'ends with its stream, so that the follower never wipes itself: %s',
    async ([, command]) => {
      const follower = await follow(old, next, rows, { command: command() });
      await eventually(() => expect(follower.holds('first')).toBe(true));
      await withSession({ path: join(follower.folder, 'db.ctl') }, soon(), (session) =>
        session.call('ovsdb-server/reconnect', [], soon()),
      );
      await eventually(() => expect(follower.onEnd).toHaveBeenCalledOnce());
      expect([await follower.isOpen(), await follower.status()]).toMatchObject([false, { writable: false }]);
    },
  );

  test('a copy that is taken in batches while rows come, change and go ends with the same rows', async () => {
    const tables = buildSchema({
      Item: {
        isRoot: true,
        indexes: [['name']],
        columns: { name: { type: 'string' }, part: PART, slot: SLOT },
      },
      Part: { columns: { size: { type: 'integer' } } },
    });
    const numbers = Array.from({ length: 4000 }, (_, at) => at + 1);
    const many = {
      Item: Object.fromEntries(
        numbers.map((at) => [id(at), { name: `${at}`, part: ref(at + 10_000), slot: at % 41 }]),
      ),
      Part: Object.fromEntries(numbers.map((at) => [id(at + 10_000), { size: 2n ** 62n + BigInt(at) }])),
    };
    many.Item[id(4000)].name = 'first';
    const where = (at) => [['_uuid', '==', ref(at)]];
    // Each swaps two names, which the index would refuse in a copy that had only one of the changes.
    const change = (at: number) => [
      { op: 'update', table: 'Item', where: where(at), row: { name: `${3999 - at}` } },
      { op: 'update', table: 'Item', where: where(3999 - at), row: { name: `${at}`, slot: (at * 7) % 41 } },
      { op: 'delete', table: 'Item', where: where(at + 1) },
      { op: 'insert', table: 'Part', 'uuid-name': 'part', row: { size: at } },
      insert({ name: `new ${at}`, part: ['named-uuid', 'part'] }),
    ];
    const write = (endpoint, isCopied) =>
      withSession(endpoint, soon(), async (session) => {
        let at = 1;
        for (; at < 1990 && !isCopied(); at += 2) await transact(session, 'Test', change(at), soon());
        await transact(session, 'Test', [insert({ name: 'last' })], soon());
        return at;
      });
    const follower = await follow(tables, tables, many, { meanwhile: write });
    expect(await follower.writing).toBeGreaterThan(1);
    await eventually(() => expect(follower.holds('"last"')).toBe(true));
    expect(follower.expectConverted()).toBe(2);
    expect(follower.onEnd).not.toHaveBeenCalled();
  });

  test('sends no row if the schema cannot be replaced', async () => {
    const follower = await follow(old, item({ other: { type: 'string' } }), rows);
    await eventually(() => expect(follower.onEnd).toHaveBeenCalledOnce());
    expect(String(follower.onEnd.mock.calls[0])).toContain('Item keeps none of its columns');
    expect(follower.holds('first')).toBe(false);
  });

  describe.skipIf(!hasReleases)("with OVN's real schemas (needs ../shared)", () => {
    const read = (release, key) =>
      parseJson(readFileSync(join(releaseFolder(release), `ovn-${key}.ovsschema`), 'utf8'));
    const steps = releaseSteps().flatMap((step) => ['nb', 'sb'].map((key) => [key, ...step]));

    test.for(steps)('gives the rows that ovsdb-tool convert gives: %s, %s to %s', async ([key, from, to]) => {
      const [before, after] = [read(from, key), read(to, key)];
      const follower = await follow(before, after, fillTables(before, after));
      await eventually(() => expect(follower.holds('"text"')).toBe(true));
      expect(follower.expectConverted()).toBeGreaterThan(10);
    });
  });
});
