import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { addAccess } from '../../../../orchestrator/cli/access';
import { durationOption } from '../../../../orchestrator/cli/options';
import { findGateway } from '../../../../orchestrator/nodes/tools';
import { writeSettings } from './scratch';

const SAMPLE = readFileSync(join(import.meta.dirname, 'format-1.yaml'), 'utf8');

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

/** Runs a command that has every option and does nothing, and gives its options and what it said. */
function run(name: string, ...args: string[]) {
  const stderr = vi.spyOn(process.stderr, 'write').mockClear().mockReturnValue(true);
  const program = new Command().exitOverride();
  const command = name.split(' ').reduce((parent, word) => parent.command(word), program);
  for (const flag of ['resource', 'run', 'health-command', 'order', 'log-dir'])
    command.option(`--${flag} <x>`);
  for (const flag of ['pause-before-master', 'reboot', 'private-command']) command.option(`--${flag}`);
  for (const flag of ['timeout', 'sync-timeout'])
    command.addOption(durationOption(`--${flag} <x>`, '', '1s'));
  command.action(() => undefined);
  addAccess(program);
  program.parse([...name.split(' '), ...args], { from: 'user' });
  const options = command.opts();
  const fromFile = Object.keys(options).filter((key) => command.getOptionValueSource(key) === 'config');
  return { options, fromFile: fromFile.sort(), said: stderr.mock.calls.join('') };
}

const TOP = 'resource via sshUser sudo';
const ROLLING = `${TOP} healthCommand order timeout syncTimeout pauseBeforeMaster privateCommand logDir`;

test.each([
  ['update', `${ROLLING} run reboot`],
  ['rollback', `${ROLLING} run reboot`],
  ['restart', ROLLING],
  ['switchover', `${TOP} timeout`],
  ['hook pre', `${TOP} syncTimeout`],
  ['member reseed', TOP],
  ['schema upgrade', TOP],
  ['salvage', TOP],
])('%s takes its own keys and no others', (name, keys) => {
  expect(run(name, '--config', writeSettings(SAMPLE).file).fromFile).toEqual(keys.split(' ').sort());
});

test("a rollback never runs the update's command", () => {
  expect(run('rollback', '--config', writeSettings(SAMPLE).file).options.run).toContain('--allow-downgrades');
  expect(run('rollback', '--config', writeSettings('update: {run: x}').file).options.run).toBeUndefined();
});

test('flags beat the file, and the file beats the defaults', () => {
  const flags = ['--timeout', '1s', '--no-reboot', '--no-sudo', '--private-command', '--via', 'n2'];
  expect(run('update', '--config', writeSettings(SAMPLE).file, ...flags).options).toMatchObject({
    timeout: 1000,
    reboot: false,
    sudo: false,
    privateCommand: true,
    syncTimeout: 90_000,
    order: ['n3', 'n2', 'n1'],
  });
  expect(findGateway()).toBe('n2');
  expect(run('update', '--no-config').options).toEqual({ config: false, timeout: 1000, syncTimeout: 1000 });
});

test('--config beats BATON_CONFIG, which beats the folder; a command from a file that was not named is announced', () => {
  const [near, named, given] = ['near', 'named', 'given'].map((text) =>
    writeSettings(`update: {run: ${text}}`),
  );
  const before = process.cwd();
  process.chdir(near!.folder);
  onTestFinished(() => process.chdir(before));
  expect(run('update')).toMatchObject({
    options: { run: 'near' },
    said: `baton: using update.run from ${near!.file}\n`,
  });
  expect(run('update', '--run', 'typed').said).toBe('');
  expect(run('status').said).toBe('');
  vi.stubEnv('BATON_CONFIG', named!.file);
  expect(run('update').options.run).toBe('named');
  expect(run('update', '--config', given!.file)).toMatchObject({ options: { run: 'given' }, said: '' });
  expect(run('update', '--no-config').fromFile).toEqual([]);
  vi.stubEnv('BATON_CONFIG', `${named!.file}.gone`);
  expect(() => run('update')).toThrow('there is no such file');
});

test("the file's gateway is set, and USER@HOST names the user for every node", () => {
  const { file } = writeSettings('via: a@first\n');
  expect(run('status', '--config', file).options.sshUser).toBe('a');
  expect(findGateway()).toBe('first');
  expect(run('status', '--config', file, '--ssh-user', 'b').options.sshUser).toBe('b');
});

test.each(['-v', 'a@-v', 'a b', '$(id)', ''])('--via %j is refused', (host) => {
  expect(() => run('status', '--no-config', `--via=${host}`)).toThrow('Give a host name');
});

test("a saved CIB excludes --via, and overrides the file's", () => {
  vi.stubEnv('CIB_file', 'saved.xml');
  expect(() => run('status', '--no-config', '--via', 'n1')).toThrow('CIB_file is set');
  run('status', '--config', writeSettings('via: unused').file);
  expect(findGateway()).not.toBe('unused');
});
