import { messageOf } from '../../agents/lib/system/errors';
import {
  addEvents,
  COMMANDS_KEPT,
  formatEvent,
  type History,
  type HistoryEvent,
  trimEvent,
} from '../../schemas/history';
import { type Stored, valueOf } from '../../schemas/record';
import type { CommandEntry, StateStore } from '../core/backend';
import { CommandError, describeFailure, Exit } from '../core/exit';
import { warn } from '../core/terminal/print';
import { findUser, guessNodeName, isLive, runTool } from './tools';

/** Adds an event to the history that a backend keeps. */
type Keep = (entry: CommandEntry, event: HistoryEvent) => Promise<void>;

/** `name` is that of the record which was found to be `stored`. */
export function addCommand(stored: Stored<History>, name: string, event: HistoryEvent): History {
  if (stored.kind === 'unreadable') throw new Error(`this version of Baton cannot read ${name}`);
  return addEvents(valueOf(stored), [event], COMMANDS_KEPT);
}

/** Never fails. A change to a saved CIB has not happened to any cluster, and is not recorded. */
async function record(keep: Keep, entry: CommandEntry, time: string, result: string): Promise<void> {
  if (!isLive()) return;
  const { what, why } = entry;
  const event = trimEvent({ time, node: await guessNodeName(), who: findUser(), what, why, result });
  const complain = (where: string) => (error: unknown) =>
    warn(`this is missing from ${where}: ${describeFailure(error).why}`);
  await runTool('logger', ['-t', 'baton', '-p', 'daemon.notice'], { input: formatEvent(event) }).catch(
    complain('syslog'),
  );
  await keep(entry, event).catch(complain('the history'));
}

/** Tells syslog and `keep` how a command ended. A refusal changed nothing, and is left out. */
export const recordingIn =
  (keep: Keep): StateStore['recordOutcome'] =>
  async (entry, act) => {
    // When it began, so that a command is listed before what it caused.
    const time = new Date().toISOString();
    try {
      const result = await act();
      await record(keep, entry, time, typeof result === 'string' ? result : result.why);
      return result;
    } catch (error) {
      const refused = error instanceof CommandError && error.exit === Exit.refused;
      if (!refused) await record(keep, entry, time, `failed: ${messageOf(error).split('\n')[0] ?? ''}`);
      throw error;
    }
  };
