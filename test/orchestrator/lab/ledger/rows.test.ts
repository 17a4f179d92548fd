import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa, execaSync } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Deadline } from '../../../../agents/lib/system/deadline';
import { withSession } from '../../../../agents/lib/ovsdb/json-rpc';
import { transact } from '../../../../agents/lib/ovsdb/transact';
import { type LedgerDatabase, OVN_LEDGER } from '../../../../orchestrator/lab/ledger/databases';
import { auditWrites } from '../../../../orchestrator/lab/ledger/decide/audit';
import {
  chooseWrite,
  NEW_WRITER,
  noteOutcome,
  type SentWrite,
} from '../../../../orchestrator/lab/ledger/decide/writes';
import { readCopy } from '../../../../orchestrator/lab/ledger/read-copy';
import { findLedger, formatWrite } from '../../../../orchestrator/lab/ledger/rows';
import { OVN_IC_LEDGER } from './ic-databases';

const RELEASES = join(import.meta.dirname, '../../../../../shared/ovn-schemas');
const canRun = existsSync(RELEASES) && !execaSync('ovsdb-server', ['--version'], { reject: false }).failed;

async function serve(schemaFile: string) {
  const folder = mkdtempSync(join(tmpdir(), 'ledger-'));
  const [file, path] = [join(folder, 'db'), join(folder, 'sock')];
  await execa('ovsdb-tool', ['create', file, schemaFile]);
  const server = execa('ovsdb-server', [file, `--remote=punix:${path}`, `--unixctl=${folder}/ctl`], {
    reject: false,
  });
  onTestFinished(async () => {
    server.kill();
    await server;
    rmSync(folder, { recursive: true });
  });
  // The control socket is made after the database's listens.
  await Deadline.after(10_000).until(() => existsSync(`${folder}/ctl`) && existsSync(path));
  return { path };
}

async function expectDroppedWriteToShow(database: LedgerDatabase, schemaFile: string) {
  const endpoint = await serve(schemaFile);
  const deadline = Deadline.after(20_000);
  const writes: SentWrite[] = [];
  await withSession(endpoint, deadline, async (session) => {
    for (let state = NEW_WRITER; state.next <= 90;) {
      const write = chooseWrite(state);
      if (write.number !== 2)
        await transact(session, database.name, formatWrite(database, 'c0de', write), deadline);
      writes.push({ ...write, outcome: 'acknowledged', at: 0 });
      state = noteOutcome(state, write, 'acknowledged');
    }
  });
  const copy = await readCopy(endpoint, database.name);
  expect(writes.map(({ kind }) => kind)).toContain('delete');
  const { losses } = auditWrites(writes, findLedger(database, 'c0de', copy));
  expect(losses, schemaFile).toEqual({ insert: 0, update: 1, delete: 0, damaged: 0 });
  expect(findLedger(database, 'beef', copy).receipts.size).toBe(0);
}

describe.skipIf(!canRun)('on a real ovsdb-server with the schemas in ../shared/ovn-schemas', () => {
  test.each(Object.values(OVN_LEDGER))(
    'every $title takes the writes, and a dropped one shows',
    async (database) => {
      const releases = readdirSync(RELEASES).filter((entry) => /^\d/.test(entry));
      expect(releases).not.toEqual([]);
      for (const release of releases)
        await expectDroppedWriteToShow(database, join(RELEASES, release, `ovn-${database.key}.ovsschema`));
    },
  );
});

describe.skipIf(!existsSync('/usr/share/ovn/ovn-ic-nb.ovsschema'))('with the schemas of ovn-ic-db', () => {
  test.each(Object.entries(OVN_IC_LEDGER))('%s takes entries and receipts in one table', (key, database) =>
    expectDroppedWriteToShow(database, `/usr/share/ovn/ovn-ic-${key}.ovsschema`),
  );
});
