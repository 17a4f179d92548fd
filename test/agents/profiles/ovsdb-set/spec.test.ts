import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import {
  isConverting,
  markConverting,
  archiveFile,
} from '../../../../agents/member/actions/files/database-files';
import { SYSTEM } from '../../../../agents/member/open-member';
import { specifyOvn } from '../../../../agents/profiles/ovndb-servers/spec';
import { specifySet } from '../../../../agents/profiles/ovsdb-set/spec';
import { OvndbParameters } from '../../../../schemas/ovndb-parameters';
import { OvsdbSetParameters } from '../../../../schemas/ovsdb-set-parameters';
import { IC_PARAMETERS, INVENTORY_PARAMETERS } from './inventory';

const specify = (typed: object, id = 'set') => specifySet(OvsdbSetParameters.parse(typed), id);

function makeFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'baton-test-'));
  onTestFinished(() => {
    vi.unstubAllEnvs();
    vi.useRealTimers();
    rmSync(folder, { recursive: true });
  });
  return folder;
}

test("the interconnection databases' sockets are where OVN's tools look for them", () => {
  expect(specify(IC_PARAMETERS).databases[1]).toMatchObject({
    name: 'OVN_IC_Southbound',
    socket: '/var/run/ovn/ovn_ic_sb_db.sock',
    controlSocket: '/var/run/ovn/ovn_ic_sb_db.ctl',
    pidfile: '/var/run/ovn/ovn_ic_sb_db.pid',
    listensThroughHelper: false,
    clientPort: 6646,
    peerPort: 6648,
  });
});

test('two resources with files of one name share no socket, pidfile or log', () => {
  const paths = ['a', 'b'].flatMap((id) => {
    const [database] = specify({ ...INVENTORY_PARAMETERS, files: `/srv/${id}/data.db` }, id).databases;
    return [database!.socket, database!.controlSocket, database!.pidfile, database!.logFile];
  });
  expect(new Set(paths).size).toBe(8);
});

test('resources in one folder do not take a conversion of another for their own', () => {
  const folder = makeFolder();
  vi.stubEnv('OVN_DBDIR', folder);
  const specs = [
    specifyOvn(OvndbParameters.parse({ master_ip: '192.0.2.1' })),
    specify({ ...INVENTORY_PARAMETERS, files: join(folder, 'inventory.db') }),
    specify({ ...IC_PARAMETERS, files: `${folder}/a.db,${folder}/b.db` }),
  ];
  for (const spec of specs) {
    markConverting(SYSTEM, spec, true);
    for (const other of specs.filter((each) => each !== spec)) markConverting(SYSTEM, other, false);
    expect(specs.map((each) => isConverting(SYSTEM, each))).toEqual(specs.map((each) => each === spec));
    markConverting(SYSTEM, { ...spec, databases: spec.databases.toReversed() }, false);
    expect(isConverting(SYSTEM, spec)).toBe(false);
  }
});

test("a database's shelved files do not push out those of one whose name ends alike", () => {
  const folder = makeFolder();
  const [long, short] = specify({ ...IC_PARAMETERS, files: `${folder}/old-a.db,${folder}/a.db` }).databases;
  vi.useFakeTimers();
  for (const database of [long!, ...Array(7).fill(short)]) {
    writeFileSync(database.file, '');
    archiveFile(SYSTEM, database, 'before-conversion', database.file, 'copy');
    vi.advanceTimersByTime(1000);
  }
  const kept = readdirSync(join(folder, 'baton/before-conversion')).map((name) => name.replace(/^.*?-/, ''));
  expect(kept).toEqual(['old-a.db', ...Array(5).fill('a.db')]);
});
