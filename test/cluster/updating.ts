import { expect } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { parseSchema } from '../../schemas/ovsdb-schema';
import { sh } from './steps';

/** Runs baton on a node. `line` has no quoting; what needs any goes in `more`. */
export const baton = (lab: Lab, node, line: string, ...more: string[]) =>
  lab.exec(node, ['baton', ...line.split(' '), ...more], { reject: false });

/** Gives the output, of both streams. */
export async function expectExit(running: ReturnType<typeof baton>, exit: number, ...texts: string[]) {
  const { exitCode, stdout, stderr } = await running;
  const said = `${stdout}\n${stderr}`;
  expect(exitCode, said).toBe(exit);
  for (const text of texts) expect(said).toContain(text);
  return said;
}

/** Runs baton, and calls `act` with its pid once for each of `cues`, as its output reaches them in turn. */
export async function batonUntil(
  lab: Lab,
  node,
  words: string[],
  cues: string[],
  act: (pid: string) => Promise<unknown>,
) {
  const acts: Promise<unknown>[] = [];
  let pid = '';
  const onLine = (line: string) => {
    pid ||= /^pid (\d+)$/.exec(line)?.[1] ?? '';
    if (acts.length < cues.length && line.includes(cues[acts.length]!)) acts.push(act(pid));
  };
  // The inner shell becomes baton. The outer one stands between it and nsenter, which would stop when it is stopped.
  const argv = [
    'sh',
    '-c',
    '"$@"; exit $?',
    'sh',
    'sh',
    '-c',
    'echo "pid $$"; exec baton "$@"',
    'sh',
    ...words,
  ];
  const result = await lab.exec(node, argv, { reject: false, onLine });
  await Promise.all(acts);
  expect(acts, result.stdout + result.stderr).toHaveLength(cues.length);
  return result;
}

export const signalAt = (lab: Lab, node, words: string[], signal: string, ...cues: string[]) =>
  batonUntil(lab, node, words, cues, (pid) => sh(lab, node, `kill -${signal} ${pid}`));

export const listConstraints = (lab: Lab, node = 'n1') =>
  sh(lab, node, 'cibadmin --query --scope constraints');

/** Wraps a command so that each node counts its runs, for `countRuns`. */
export const counted = (command: string) => `${command}; echo >> /var/tmp/runs`;

export const countRuns = (lab: Lab) =>
  Promise.all(
    lab.nodes.map(async (node) => Number(await sh(lab, node, 'cat /var/tmp/runs 2>/dev/null | wc -l'))),
  );

/** The release with one schema edited. */
export function editRelease(release, key: 'nb' | 'sb', edit: (tables) => void) {
  const json = JSON.parse(release[key].text);
  edit(json.tables);
  const text = JSON.stringify({ ...json, cksum: undefined });
  return { ...release, [key]: { ...release[key], text, schema: parseSchema(text) } };
}

export const nbctl = (lab: Lab, line: string) =>
  sh(lab, 'hub', `ovn-nbctl --db=tcp:${lab.vip}:6641 --timeout=20 ${line}`);
export const sbctl = (lab: Lab, line: string) =>
  sh(lab, 'hub', `ovn-sbctl --db=tcp:${lab.vip}:6642 --timeout=20 ${line}`);
