import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Deadline } from '../../../../agents/lib/system/deadline';
import type { Member } from '../../../../agents/member/actions/member';
import { endProcesses, findDaemons, parentOf } from '../../../../agents/lib/system/daemons';
import { adoptDaemons, findOwner } from '../../../../agents/node/adoption/stock-daemons';

const SERVER = '/usr/sbin/ovsdb-server';

test.skipIf(!existsSync(SERVER))(
  'a server under --monitor is adopted without its monitor, and no stranger is',
  async () => {
    const folder = mkdtempSync(join(tmpdir(), 'baton-test-'));
    vi.stubEnv('BATON_RUNDIR', folder);
    const [pidfile, lie] = [join(folder, 'nb.pid'), join(folder, 'sb.pid')];
    execaSync(
      SERVER,
      [
        '--no-dbs',
        '--detach',
        '--monitor',
        '-vsyslog:off',
        `--pidfile=${pidfile}`,
        `--unixctl=${folder}/ctl`,
      ],
      { stdio: 'ignore' },
    );
    const pid = Number(readFileSync(pidfile, 'utf8'));
    const monitor = parentOf(pid);
    onTestFinished(async () => {
      await endProcesses([pid], Deadline.after(10_000));
      vi.unstubAllEnvs();
      rmSync(folder, { recursive: true });
    });
    writeFileSync(lie, `${pid}\n`);
    await vi.waitFor(() => expect(readFileSync(`/proc/${monitor}/cmdline`, 'utf8')).toContain('monitoring'));

    const databases = [
      { key: 'nb', pidfile },
      { key: 'sb', pidfile: lie },
    ];
    adoptDaemons({ spec: { databases }, invocation: { resource: 'r' } } as Member);
    await vi.waitFor(() => expect(parentOf(pid)).not.toBe(monitor));
    expect(findOwner(pidfile)).toBe(pid);
    expect([findDaemons('r'), findDaemons('r', 'nb'), findDaemons('r', 'sb'), findDaemons('other')]).toEqual([
      [pid],
      [pid],
      [],
      [],
    ]);

    // As if the pid had since gone to another process.
    writeFileSync(join(folder, 'r/adopted', String(pid)), '1 nb\n');
    expect(findDaemons('r')).toEqual([]);
  },
);
