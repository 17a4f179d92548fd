import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { fitLines } from '../../../../orchestrator/cli/terminal/screen';
import { Status } from '../../../../schemas/status';
import { buildCib, buildClone, HAS_PACEMAKER, useCib } from '../../cib-file';
import { BATON, BATON_FILE, follow, HAS_PTY, onTerminal } from './pty';

const ESCAPE = '\x1b';
const RED = `${ESCAPE}[31m`;
const [ENTER, LEAVE] = [`${ESCAPE}[?1049h${ESCAPE}[?25l`, `${ESCAPE}[?25h${ESCAPE}[?1049l`];
const WATCH = ['status', '--watch', '--interval', '1s'];

/** A saved cluster that can be made unreadable, and come back. */
function useCluster() {
  const file = useCib(buildCib({ resources: buildClone('db') }));
  const text = readFileSync(file, 'utf8');
  const replace = (content: string) => {
    writeFileSync(`${file}.new`, content);
    renameSync(`${file}.new`, file);
  };
  return { spoil: () => replace('<cib'), mend: () => replace(text) };
}

test('lines are broken at the edge, and those that do not fit are counted', () => {
  expect(fitLines(['abcde', '', 'f'], { columns: 2, rows: 5 })).toEqual(['ab', 'cd', 'e', '', 'f']);
  expect(fitLines(['a', 'b', 'c', 'd'], { columns: 20, rows: 3 })).toEqual(['a', 'b', '(2 more lines)']);
  expect(fitLines(['a', 'b'], { columns: 1, rows: 1 })).toEqual(['(']);
});

describe.skipIf(!HAS_PACEMAKER)("status (needs Pacemaker's tools)", () => {
  test('--watch --json prints a line for each change, and outlasts a cluster that cannot be read', async () => {
    const cluster = useCluster();
    const run = follow([process.execPath, BATON_FILE, ...WATCH, '--json']);
    const first = JSON.parse(await run.sees('\n'));
    expect(Status.parse(first).health).toBe('no-master');
    expect(Date.parse(first.time)).not.toBeNaN();
    cluster.spoil();
    expect(JSON.parse(await run.sees('\n'))).toEqual({
      time: expect.any(String),
      error: expect.stringContaining('cannot read CIB_file'),
    });
    cluster.mend();
    await run.sees('"health":"no-master"');
    run.child.kill('SIGINT');
    expect(await run.child).toMatchObject({ exitCode: 0, stderr: '' });
  });

  test('--watch in a pipe has no escape codes, and ends with its reader', async () => {
    const cluster = useCluster();
    const run = follow([process.execPath, BATON_FILE, ...WATCH], { FORCE_COLOR: '1' });
    expect(await run.sees('n3 ')).toMatch(/^\d{4}-.*Z\ndb: NO MASTER\n/);
    run.child.stdout.destroy();
    cluster.spoil();
    const { exitCode, stdout, stderr } = await run.child;
    expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: '' });
    expect(stdout).not.toContain(ESCAPE);
  });

  test.for([
    [['--watch', '--resource', 'other'], 'no promotable ovndb-servers resource named "other"'],
    [['--interval', '5s'], '--interval needs --watch'],
    [['--watch', '--interval', '0'], 'Give a time from 1s to 24h'],
  ] as const)('%j is wrong usage', async ([words, why]) => {
    useCluster();
    expect(await execa(process.execPath, [BATON_FILE, 'status', ...words], { reject: false })).toMatchObject({
      exitCode: 2,
      stdout: '',
      stderr: expect.stringContaining(why),
    });
  });

  describe.skipIf(!HAS_PTY)('on a terminal (needs script)', () => {
    test('--watch redraws in colour, and Ctrl-C gives the terminal back with the last state on it', async () => {
      const cluster = useCluster();
      const run = onTerminal(`exec ${BATON} ${WATCH.join(' ')}`);
      await run.sees(`${ENTER}${ESCAPE}[H`);
      await run.sees(`db: ${RED}NO MASTER${ESCAPE}[0m`);
      cluster.spoil();
      await run.sees('Cannot read the cluster');
      cluster.mend();
      expect(await run.sees('NO MASTER')).toContain(`${ESCAPE}[H`);
      run.type('\x03');
      await run.sees(LEAVE);
      await run.sees('NO MASTER');
      expect((await run.child).exitCode).toBe(0);
    });

    test('Ctrl-Z gives the terminal back, and fg takes it again', async () => {
      useCluster();
      const run = onTerminal('exec bash --norc -i', { HISTFILE: '/dev/null' });
      run.type(`${BATON} ${WATCH.join(' ')}\n`);
      await run.sees(ENTER);
      run.type('\x1a');
      await run.sees(LEAVE);
      await run.sees('Stopped');
      run.type('fg\n');
      await run.sees(ENTER);
      run.type('\x03');
      await run.sees(LEAVE);
    });

    test('NO_COLOR leaves --watch its redrawing, and no colour', async () => {
      useCluster();
      const run = onTerminal(`exec ${BATON} ${WATCH.join(' ')}`, { NO_COLOR: '1' });
      const frame = await run.sees(`${ESCAPE}[J`);
      expect(frame).toContain('db: NO MASTER');
      expect(frame.split(ESCAPE).filter((code) => /^\[[\d;]*m/.test(code))).toEqual([]);
    });

    test.for([
      ['', {}, true],
      ['', { NO_COLOR: '1' }, false],
      ['', { TERM: 'dumb' }, false],
      ['| cat', {}, false],
      ['--json', {}, false],
    ] as const)('status %s with %j has escape codes: %s', async ([rest, env, coloured]) => {
      useCluster();
      const { stdout } = await onTerminal(`${BATON} status ${rest}`, env).child;
      expect(stdout).toMatch(/no.master/i);
      expect(stdout.includes(ESCAPE)).toBe(coloured);
    });
  });
});
