import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import {
  dropPrevious,
  keepAsPrevious,
  setAsideSuspect,
} from '../../../agents/member/actions/files/database-files';
import { observeSuspects } from '../../../agents/member/actions/files/suspects';
import type { Member } from '../../../agents/member/actions/member';
import { searchLostWrites } from '../../../agents/member/actions/watcher/lost-writes';
import { openHost, SYSTEM } from '../../../agents/member/open-member';
import { systemStorage } from '../../../agents/member/ports/files';
import { runFile } from '../../../agents/lib/system/run-folder';
import type { Observed } from '../../../agents/lib/protocol/observed';
import type { DatabaseSpec } from '../../../agents/lib/protocol/spec';
import { callWatcher } from '../../../agents/ocf/watcher';
import { formatDatabaseFile } from '../../../agents/lib/ovsdb/database-file';
import { POSITION_KEY } from '../../../schemas/position';
import { folderForTest, id } from '../../orchestrator/snapshots/rehearsal/databases';
import { PLACE, SCHEMA } from '../../orchestrator/snapshots/databases';
import { backup, master, placed, serving } from './rules/build';

// There is no watcher here to wake.
vi.mock('../../../agents/ocf/watcher', async (importOriginal) => ({
  ...(await importOriginal<object>()),
  callWatcher: vi.fn(() => Promise.resolve()),
}));

const search = searchLostWrites();
const [OLD, NEW] = [placed('1.0'), placed('2.0', { forks: ['1.0'] })];
const at = ({ record }) => ({
  Global: { [id(0)]: { external_ids: ['map', [[POSITION_KEY, JSON.stringify(record)]]] } },
});
const insert = (number: number) => ({ Item: { [id(number)]: { name: `item-${number}` } } });
const SHARED = [at(OLD), insert(1)];
const SUCCESSOR = formatDatabaseFile(SCHEMA, ...SHARED, at(NEW), { Item: { [id(1)]: null } });

function buildMember(node: string) {
  const folder = folderForTest();
  const databases = ['nb', 'sb'].map(
    (key) => ({ ...PLACE, key, file: join(folder, `${key}.db`) }) as DatabaseSpec,
  );
  const member = {
    spec: { databases, vip: '192.0.2.10', clientAddress: '0.0.0.0' },
    store: { node },
    storage: systemStorage,
    ...openHost({ invocation: { resource: 'ovn' }, log: { info: vi.fn(), warn: vi.fn() } } as never),
  } as unknown as Member;
  vi.stubEnv('BATON_RUNDIR', folder);
  mkdirSync(dirname(runFile(member, 'events')), { recursive: true });
  return { member, databases, shelf: join(folder, 'baton/set-aside') };
}

async function searchToEnd(member: Member, observed: Observed) {
  vi.mocked(callWatcher).mockClear();
  await vi.waitFor(() => {
    search.resume(member, observed, { kind: 'rest', code: 'in-sync', why: '' });
    expect(callWatcher).toHaveBeenCalled();
  }, 20_000);
  expect(member.log.warn).not.toHaveBeenCalled();
}

/** The old master has copied from its successor, which has told of its fork. Its Northbound had `more`. */
async function failOver(more: object[]) {
  const next = buildMember('next');
  for (const { file } of next.databases) writeFileSync(file, SUCCESSOR);
  const promoted = serving('2.0', []);
  for (const database of promoted.databases) database.note!.record = NEW.record;
  await searchToEnd(next.member, promoted);
  const peer = master('next', NEW);
  for (const each of next.databases)
    peer.report!.databases[each.key] = { peerPort: 1, ...observeSuspects(SYSTEM, each) };

  const old = buildMember('me');
  for (const database of old.databases) {
    writeFileSync(
      database.file,
      formatDatabaseFile(SCHEMA, ...SHARED, ...(database.key === 'nb' ? more : [])),
    );
    keepAsPrevious(SYSTEM, database, OLD);
    writeFileSync(`${database.file}.next`, SUCCESSOR);
    renameSync(`${database.file}.next`, database.file);
    dropPrevious(SYSTEM, database, true, OLD);
  }
  return { ...old, observed: backup({ copy: NEW }, { peers: [peer] }) };
}

test('files that hold nothing more go, and the history does not tell of them', async () => {
  const { member, observed, shelf } = await failOver([]);
  await searchToEnd(member, observed);
  expect(readdirSync(shelf)).toEqual([]);
  expect(existsSync(runFile(member, 'events'))).toBe(false);
});

test('a set with a lost write stays whole, and the history names it', async () => {
  const { member, databases, observed, shelf } = await failOver([insert(2)]);
  await searchToEnd(member, observed);
  expect(readdirSync(shelf)).toHaveLength(2);
  const [nb, sb] = databases.map((each) => observeSuspects(SYSTEM, each).suspects![0]!);
  expect([nb, sb]).toMatchObject([{ holds: 'lost', rows: { Item: 1 } }, { holds: 'nothing' }]);
  expect(JSON.parse(readFileSync(runFile(member, 'events'), 'utf8'))).toMatchObject({
    what: 'lost-writes',
    why: expect.stringMatching(/of nb .*Item 1$/),
    result: `kept ${nb!.stamp}-set-aside-me`,
  });
});

test('later files of the same term that hold nothing more go, and so hide no lost write', async () => {
  const { member, databases, observed, shelf } = await failOver([insert(2)]);
  const kept = readdirSync(shelf);
  for (let later = 1; later <= 11; later++) {
    for (const database of databases) {
      const wiped = `${database.file}.wiped-${later}`;
      writeFileSync(wiped, formatDatabaseFile(SCHEMA, ...SHARED));
      setAsideSuspect(SYSTEM, database, wiped, OLD, new Date(Date.now() + later * 1000));
    }
  }
  await searchToEnd(member, observed);
  expect(observeSuspects(SYSTEM, databases[0]!).suspects).toMatchObject([{ holds: 'lost' }]);
  expect(readdirSync(shelf)).toEqual(kept);
});

test('a search that a hand-over cancels judges nothing, and the next one does', async () => {
  const { member, databases, observed } = await failOver([insert(2)]);
  search.resume(member, observed, { kind: 'rest', code: 'in-sync', why: '' });
  search.cancel();
  await searchToEnd(member, observed);
  expect(observeSuspects(SYSTEM, databases[0]!).suspects).toMatchObject([{ holds: 'lost' }]);
});
