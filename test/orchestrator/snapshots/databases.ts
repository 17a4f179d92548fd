import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { onTestFinished, vi } from 'vitest';
import { POSITION_KEY } from '../../../schemas/position';
import { buildPosition } from '../observed';
import { buildSchema, IDS } from './rehearsal/databases';

export const PLACE = { globalTable: 'Global' };

export const SCHEMA = buildSchema({
  Item: {
    isRoot: true,
    indexes: [['name']],
    columns: {
      name: { type: 'string' },
      number: { type: 'integer' },
      external_ids: IDS,
      passing: { type: 'string', ephemeral: true },
    },
  },
});

export const buildRecord = (spelling: string) => ({
  format: 1 as const,
  at: buildPosition(spelling),
  forks: [],
  schemas: ['set'],
});

export const positioned = (spelling: string, ...more: string[][]) => ({
  external_ids: ['map', [[POSITION_KEY, JSON.stringify(buildRecord(spelling))], ...more]],
});

export const tool = (...words: string[]) => execFileSync('ovsdb-tool', words, { encoding: 'utf8' });

/** As text, since JSON.parse would round a 64-bit integer. */
export function selectAll(file: string, table: string, columns: string[], database = 'Test') {
  return tool('query', file, JSON.stringify([database, { op: 'select', table, where: [], columns }]));
}

export function* cut(bytes: Buffer, size: number) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

export const chunksOf = (file: string, size = 65_536) => cut(readFileSync(file), size);

/** Serves `file` on a port of the loopback address for the rest of this test. */
export async function serveOnLoopback(file: string) {
  const options = ['--remote=ptcp:0:127.0.0.1', `--unixctl=${file}.ctl`, '-vconsole:info'];
  const server = spawn('ovsdb-server', [...options, file], { stdio: ['ignore', 'ignore', 'pipe'] });
  const ended = once(server, 'close');
  onTestFinished(async () => {
    server.kill();
    await ended;
  });
  let log = '';
  server.stderr.on('data', (data) => (log += String(data)));
  const port = await vi.waitFor(() => /listening on port (\d+)/.exec(log)![1], 180_000);
  return { host: '127.0.0.1', port: Number(port) };
}
