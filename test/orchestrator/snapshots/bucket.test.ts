import { writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { formatDatabaseFile } from '../../../agents/lib/ovsdb/database-file';
import { OVN_DATABASES } from '../../../agents/lib/ovsdb/ovn-layout';
import { startSeaweed, WEED } from '../../seaweed';
import { HAS_PACEMAKER } from '../cib-file';
import { useRunningCib } from '../operations/switchover/running-cib';
import { folderForTest, HAS_OVSDB, id, IDS } from './rehearsal/databases';
import { BATON_FILE } from '../cli/terminal/pty';

const baton = (line: string) =>
  execa(process.execPath, [BATON_FILE, 'snapshot', ...line.split(' ')], { reject: false });

test.skipIf(!WEED || !HAS_PACEMAKER || !HAS_OVSDB)(
  "a snapshot goes into a bucket, is verified and is pruned (needs weed, and Pacemaker's and OVS's tools)",
  { timeout: 180_000 },
  async () => {
    const weed = await startSeaweed();
    onTestFinished(weed.stop);
    const data = folderForTest();
    vi.stubEnv('OVN_DBDIR', data);
    for (const { key, name, globalTable } of OVN_DATABASES) {
      const schema = {
        name,
        version: '1.0.0',
        tables: { [globalTable]: { columns: { external_ids: IDS } } },
      };
      writeFileSync(
        join(data, `ovn${key}_db.db`),
        formatDatabaseFile(schema, { [globalTable]: { [id(0)]: {} } }),
      );
    }
    const { endpoint, credentialsFile } = weed;
    const far = {
      name: 'far',
      kind: 's3',
      endpoint,
      bucket: 'ovn',
      prefix: 'site',
      region: 'us-east-1',
      addressing: 'path',
      credentialsFile,
    };
    const cib = useRunningCib({
      records: { 'baton-locations-ovn': { format: 1, default: 'far', locations: [far] } },
    });
    // A stock master on this machine is read from its files.
    cib.edit(/provider="baton"/g, 'provider="ovn"');
    cib.edit(/uname="n1"/g, `uname="${hostname()}"`);

    for (const name of ['first', 'second'])
      expect(await baton(`create ${name}`)).toMatchObject({
        exitCode: 0,
        stdout: expect.stringContaining('(s3://ovn/site)'),
      });
    expect(await baton('create first')).toMatchObject({
      exitCode: 3,
      stderr: expect.stringContaining('[snapshot-exists]'),
    });
    expect(await baton('verify --deep latest')).toMatchObject({
      exitCode: 0,
      stdout: expect.stringMatching(/^second\n/),
    });
    await weed.ask('PUT', 'ovn/site/ovn/first/sb.db', 'junk');
    expect(await baton('verify first')).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining('sb.db is damaged'),
    });
    expect(await baton('prune --keep 1 --yes')).toMatchObject({ exitCode: 0 });
    expect(JSON.parse((await baton('list --json')).stdout)).toMatchObject({
      snapshots: [{ name: 'second' }],
      problems: [],
    });
  },
);
