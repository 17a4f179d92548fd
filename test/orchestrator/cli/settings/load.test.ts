import { execFileSync } from 'node:child_process';
import { chmodSync, chownSync, lchownSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { LARGEST_FILE, loadSettings } from '../../../../orchestrator/cli/settings/load';
import { writeSettings } from './scratch';

const STRANGER = 54_321;

afterEach(() => vi.unstubAllEnvs());

test('only a plain file is read', () => {
  const { folder } = writeSettings('');
  execFileSync('mkfifo', [join(folder, 'pipe')]);
  expect(() => loadSettings(folder)).toThrow('it is a directory');
  expect(() => loadSettings(join(folder, 'pipe'))).toThrow('it is a pipe');
  expect(() => loadSettings('/dev/zero')).toThrow('it is a device');
  expect(() => loadSettings(join(folder, 'none'))).toThrow('there is no such file');
});

test('a file is read up to the limit, and no further', () => {
  expect(loadSettings(writeSettings('via: a'.padStart(LARGEST_FILE, '\n')).file)).toEqual({ via: 'a' });
  expect(() => loadSettings(writeSettings('#'.repeat(LARGEST_FILE + 1)).file)).toThrow('limit of 64 KiB');
});

test.each([0o664, 0o646])('a file of mode %d is refused', (mode) => {
  const { file } = writeSettings('');
  chmodSync(file, mode);
  expect(() => loadSettings(file)).toThrow(`others may write to ${file}`);
});

test('a folder that others may write to is refused, even behind a link, unless it is sticky', () => {
  const { folder, file } = writeSettings('via: a');
  const link = join(writeSettings('').folder, 'link');
  symlinkSync(file, link);
  chmodSync(folder, 0o777);
  expect(() => loadSettings(link)).toThrow(`others may write to ${folder} `);
  chmodSync(folder, 0o1777);
  expect(loadSettings(link)).toEqual({ via: 'a' });
});

test.runIf(process.geteuid?.() === 0).each(['file', 'folder', 'link'])(
  "another user's %s is refused, unless that user ran sudo",
  (which) => {
    const { folder, file } = writeSettings('via: a');
    const link = join(folder, 'link');
    symlinkSync('baton.yaml', link);
    lchownSync({ file, folder, link }[which]!, STRANGER, 0);
    expect(() => loadSettings(link)).toThrow(`belongs to another user (uid ${STRANGER})`);
    vi.stubEnv('SUDO_UID', String(STRANGER));
    expect(loadSettings(link)).toEqual({ via: 'a' });
  },
);

test.runIf(process.geteuid?.() === 0)("only a user's own group may write to a folder", () => {
  const { folder, file } = writeSettings('via: a');
  chmodSync(folder, 0o775);
  expect(loadSettings(file)).toEqual({ via: 'a' });
  chownSync(folder, 0, STRANGER);
  expect(() => loadSettings(file)).toThrow('others may write');
});

test('log-dir does not depend on where the command is run', () => {
  const { folder, file } = writeSettings('update: {log-dir: logs}');
  expect(loadSettings(file).update).toEqual({ 'log-dir': join(folder, 'logs') });
  expect(loadSettings(writeSettings('update: {log-dir: ~/logs}').file).update).toEqual({
    'log-dir': join(homedir(), 'logs'),
  });
});
