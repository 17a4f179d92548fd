import { storing } from '../../../../agents/lib/cib/records';
import { messageOf } from '../../../../agents/lib/system/errors';
import { commandsKey } from '../../../../schemas/command-history';
import {
  addEvents,
  COMMANDS_KEPT,
  formatEvent,
  type HistoryEvent,
  trimEvent,
} from '../../../../schemas/history';
import { valueOf } from '../../../../schemas/record';
import type { CommandEntry } from '../../../core/backend';
import { CommandError, describeFailure, Exit } from '../../../core/exit';
import { warn } from '../../../core/terminal/print';
import { findUser, guessNodeName, isLive, runTool } from '../../../nodes/tools';
import { editCib } from '../cib';
import { maskNode } from '../decide/mask-node';
import { readHistory } from './read';

function store(resource: string, event: HistoryEvent): Promise<void> {
  const name = commandsKey(resource);
  return editCib((cib) => {
    const stored = readHistory(cib, name);
    if (stored.kind === 'unreadable') throw new Error(`this version of Baton cannot read ${name}`);
    return [storing(cib, resource, name, addEvents(valueOf(stored), [event], COMMANDS_KEPT))];
  });
}

/** Never fails. A change to a saved CIB has not happened to any cluster, and is not recorded. */
async function record(
  { resource, what, why, forgotten }: CommandEntry,
  time: string,
  result: string,
): Promise<void> {
  if (!isLive()) return;
  const event = trimEvent({ time, node: await guessNodeName(), who: findUser(), what, why, result });
  const complain = (where: string) => (error: unknown) =>
    warn(`this is missing from ${where}: ${describeFailure(error).why}`);
  await runTool('logger', ['-t', 'baton', '-p', 'daemon.notice'], { input: formatEvent(event) }).catch(
    complain('syslog'),
  );
  await store(resource, forgotten === undefined ? event : maskNode(event, forgotten)).catch(
    complain('the history'),
  );
}

/** Runs `act`, whose result says in words how it ended, and records that. A refusal changed nothing, and is left out. */
export async function recordOutcome<T extends string | { why: string }>(
  entry: CommandEntry,
  act: () => Promise<T>,
): Promise<T> {
  // When it began, so that a command is listed before what it caused.
  const time = new Date().toISOString();
  try {
    const result = await act();
    await record(entry, time, typeof result === 'string' ? result : result.why);
    return result;
  } catch (error) {
    const refused = error instanceof CommandError && error.exit === Exit.refused;
    if (!refused) await record(entry, time, `failed: ${messageOf(error).split('\n')[0] ?? ''}`);
    throw error;
  }
}
