import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa, execaSync } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Deadline } from '../../../../agents/deadline';
import { OVN_DATABASES } from '../../../../agents/ovndb-layout';
import { withSession } from '../../../../agents/ovsdb/json-rpc';
import { transact } from '../../../../agents/ovsdb/transact';
import { auditWrites } from '../../../../orchestrator/lab/ledger/decide/audit';
import {
  chooseWrite,
  NEW_BOOK,
  noteOutcome,
  type SentWrite,
} from '../../../../orchestrator/lab/ledger/decide/writes';
import { readCopy } from '../../../../orchestrator/lab/ledger/read-copy';
import { findLedger, formatWrite, SHAPES } from '../../../../orchestrator/lab/ledger/rows';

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

describe.skipIf(!canRun)('on a real ovsdb-server with the schemas in ../shared/ovn-schemas', () => {
  test.each(OVN_DATABASES)(
    'every $title takes the writes, and a dropped one shows',
    async ({ key, name }) => {
      const releases = readdirSync(RELEASES).filter((entry) => /^\d/.test(entry));
      expect(releases).not.toEqual([]);
      for (const release of releases) {
        const endpoint = await serve(join(RELEASES, release, `ovn-${key}.ovsschema`));
        const deadline = Deadline.after(20_000);
        const writes: SentWrite[] = [];
        await withSession(endpoint, deadline, async (session) => {
          for (let book = NEW_BOOK; book.next <= 90;) {
            const write = chooseWrite(book);
            if (write.number !== 2)
              await transact(session, name, formatWrite(SHAPES[key], 'c0de', write), deadline);
            writes.push({ ...write, outcome: 'acknowledged', at: 0 });
            book = noteOutcome(book, write, 'acknowledged');
          }
        });
        const copy = await readCopy(endpoint, name);
        expect(writes.map(({ kind }) => kind)).toContain('delete');
        const { losses } = auditWrites(writes, findLedger(SHAPES[key], 'c0de', copy));
        expect(losses, release).toEqual({ insert: 0, update: 1, delete: 0, damaged: 0 });
        expect(findLedger(SHAPES[key], 'beef', copy).receipts.size).toBe(0);
      }
    },
  );
});
