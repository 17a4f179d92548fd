import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { Status } from '../schemas/status';
import { BATON_FILE } from './orchestrator/cli/terminal/pty';
import { type Key, RaftCluster, type RaftOptions } from './raft-cluster';

// The built command, on a RAFT cluster of real servers on loopback.

export const KEYS: Key[] = ['nb', 'sb'];

export async function siteForTest(options?: RaftOptions) {
  const site = await RaftCluster.up(options);
  onTestFinished(() => site.down());

  const baton = (node: string, ...words: string[]) =>
    execa(process.execPath, [BATON_FILE, ...words, '--no-config'], {
      ...{ env: site.env(node), all: true, reject: false },
    });
  /** For a command that stops and starts members. */
  const repair = (node: string, ...words: string[]) =>
    baton(node, ...words, '--yes', '--timeout=60s', `--start-command=${site.commands.startCommand}`);
  async function status(node: string): Promise<Status> {
    const { stdout, all } = await baton(node, 'status', '--json');
    expect(stdout, all).not.toBe('');
    return Status.parse(JSON.parse(stdout));
  }
  return {
    site,
    baton,
    repair,
    status,
    /** Keeps snapshots out of this machine's own folder. */
    addLocation: (node: string) =>
      baton(
        node,
        'snapshot',
        'location',
        'add',
        'disk',
        `--path=${site.folder}/snapshots`,
        '--copies=1',
        '--default',
      ),
    /** By database, the nodes of its voters. */
    listVoters: async (node: string) =>
      Object.values((await status(node)).databases).map(({ voters }) =>
        voters.map((each) => each.node).join(),
      ),
    listSwitches: async () =>
      (await site.ctl('nb', '--bare', '--columns=name', 'list', 'Logical_Switch'))
        .split(/\s+/)
        .filter(Boolean)
        .sort(),
    listKept: (node: string): string[] => {
      const shelf = join(dirname(site.file(node, 'nb')), 'baton/set-aside');
      return existsSync(shelf) ? readdirSync(shelf).map((name) => join(shelf, name)) : [];
    },
    powerOff: async (...nodes: string[]): Promise<void> => {
      for (const node of nodes) {
        site.stopSsh(node);
        await site.stop(node, 'SIGKILL');
      }
    },
    powerOn: async (...nodes: string[]): Promise<void> => {
      for (const node of nodes) await Promise.all([site.startSsh(node), site.start(node)]);
    },
  };
}

export async function expectExit<T extends { exitCode?: number; all?: string }>(
  command: PromiseLike<T>,
  exitCode: number,
  text = '',
): Promise<T> {
  const result = await command;
  expect({ exitCode: result.exitCode, all: result.all }).toEqual({
    exitCode,
    all: expect.stringContaining(text),
  });
  return result;
}
