import { spawn } from 'node:child_process';
import { accessSync, closeSync, constants, mkdirSync, openSync, rmSync, statSync } from 'node:fs';
import { uptime } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { HEARTBEAT_VARIABLE } from '../../../schemas/controller';
import { type ControllerParameters, spellSettings } from '../../../schemas/controller-parameters';
import { messageOf } from '../../lib/system/errors';
import { readIfThere } from '../../lib/system/files';
import type { ActionContext, Agent } from '../../ocf/agent';
import { Ocf, OcfError } from '../../ocf/exit-codes';
import { runFile } from '../../lib/system/run-folder';
import { endProcesses, findDaemons, markerOf } from '../../lib/system/daemons';
import { CONTROLLER } from './description';

const DAEMON = 'controller';
const STALE_SECONDS = 20;
/** A task that is told to end first removes what it had half written. */
const GRACE = 10_000;

const heartbeatFile = (context: ActionContext): string => runFile(context, 'controller.beat');
const outputFile = (context: ActionContext): string => runFile(context, 'controller.out');

/** npm's `baton` finds Node.js on the PATH, and Pacemaker's is short. */
const listFolders = (): string[] =>
  ['/usr/local/bin', '/usr/bin', dirname(process.execPath), ...(process.env.PATH ?? '').split(':')].filter(
    isAbsolute,
  );

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

function findProgram({ program }: ControllerParameters): string {
  const found = (program ? [program] : listFolders().map((folder) => join(folder, 'baton'))).find(isProgram);
  if (found) return found;
  throw new OcfError(
    Ocf.notInstalled,
    program ? `program ${program} cannot be run` : 'baton is not installed: set program',
  );
}

/** By the node's uptime, which no one sets back. */
const isBeating = (context: ActionContext): boolean =>
  uptime() - Number(readIfThere(heartbeatFile(context)) || -Infinity) < STALE_SECONDS;

const isRunning = ({ invocation }: ActionContext): boolean =>
  findDaemons(invocation.resource, DAEMON).length > 0;

function readLastWords(context: ActionContext): string {
  const said = readIfThere(outputFile(context))?.match(/^baton: .*|^.*\S/gm) ?? [];
  return (said.findLast((line) => line.startsWith('baton: ')) ?? said.at(-1) ?? '').replace(/^baton: /, '');
}

async function stop(context: ActionContext): Promise<void> {
  const { invocation, deadline, log } = context;
  await endProcesses(findDaemons(invocation.resource, DAEMON), deadline, GRACE);
  // A task that waits for a dead mount may not even die. It runs no more code, and is no reason to fence.
  await endProcesses(findDaemons(invocation.resource), deadline.within(GRACE), GRACE / 2).catch(
    (error: unknown) => log.warn(messageOf(error)),
  );
  rmSync(heartbeatFile(context), { force: true });
}

async function start(context: ActionContext, parameters: ControllerParameters): Promise<void> {
  if (isRunning(context) && isBeating(context)) return;
  await stop(context);
  mkdirSync(dirname(outputFile(context)), { recursive: true, mode: 0o700 });
  const output = openSync(outputFile(context), 'w', 0o600);
  // Pacemaker's tools act on what an agent's variables name.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('OCF_RES'));
  const child = spawn(findProgram(parameters), ['controller', ...spellSettings(parameters)], {
    env: {
      ...Object.fromEntries(inherited),
      ...markerOf({ resource: context.invocation.resource, name: DAEMON }),
      [HEARTBEAT_VARIABLE]: heartbeatFile(context),
      PATH: [...new Set([dirname(process.execPath), ...listFolders()])].join(':'),
    },
    cwd: '/',
    detached: true,
    stdio: ['ignore', output, output],
  });
  closeSync(output);
  const ends: string[] = [];
  child.on('error', (error) => ends.push(error.message));
  child.on('exit', (code, signal) =>
    ends.push(readLastWords(context) || `it ended with ${code ?? signal ?? '?'}`),
  );
  await context.deadline.until(() => ends.length > 0 || isBeating(context), 50);
  if (ends.length > 0 || !isBeating(context)) throw new Error(ends[0] ?? 'the controller did not come up');
}

/** It asks only whether the loop runs. How its tasks fare is for the metrics to say. */
async function monitor(context: ActionContext): Promise<Ocf> {
  await context.deadline
    .within(STALE_SECONDS * 500)
    .until(() => isBeating(context) || !isRunning(context), 200);
  if (isRunning(context)) {
    if (isBeating(context)) return Ocf.success;
    throw new Error(`the controller has shown no sign of life for ${STALE_SECONDS} s`);
  }
  if (readIfThere(heartbeatFile(context)) === undefined) return Ocf.notRunning;
  throw new Error(['the controller has died', readLastWords(context)].filter(Boolean).join(': '));
}

export const controller: Agent<ControllerParameters> = {
  ...CONTROLLER,
  checkHost: (_, parameters) => Promise.resolve(void findProgram(parameters)),
  start,
  stop,
  monitor,
};
