import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../agents/lib/system/errors';
import type { Status } from '../../../schemas/status';
import { type Access, type AnyBackend, chooseBackend } from '../../backends/choose';
import { CommandError, Exit } from '../../core/exit';
import { formatDuration } from '../../core/terminal/duration';
import { print, printJsonLine } from '../../core/terminal/print';
import { formatStatus } from '../../inspect/status/format';
import { readStatus } from '../../inspect/status/read';
import { isScreen, printColoured } from './colour';
import { Screen } from './screen';

type Reading = Status | { error: string };
type Show = (reading: Reading) => void;

/** What was seen before is not shown beside an error: it may no longer be true. */
const describe = (reading: Reading): string[] =>
  'error' in reading ? [`Cannot read the cluster: ${reading.error}`] : formatStatus(reading);

function showOnScreen(interval: number): Show {
  const screen = new Screen();
  let last: string[] = [];
  // The screen is closed by then, and the last state stays in the scrollback.
  process.on('exit', () => {
    if (last.length > 0) printColoured(last);
  });
  return (reading) => {
    last = describe(reading);
    const clock = new Date().toTimeString().slice(0, 8);
    screen.draw([`${clock}, every ${formatDuration(interval)}. Ctrl-C ends it.`, '', ...last]);
  };
}

function showChanges(json: boolean): Show {
  let last: string | undefined;
  return (reading) => {
    const text = JSON.stringify(json ? reading : describe(reading));
    if (text === last) return;
    last = text;
    const time = new Date().toISOString();
    if (json) printJsonLine({ time, ...reading });
    else print(time, ...describe(reading), '');
  };
}

/** Runs until a signal comes or the reader goes. It changes nothing, so it need not finish a look first. */
export async function watchStatus(access: Access, interval: number, json: boolean): Promise<never> {
  const end = (): never => process.exit(Exit.done);
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT']) process.on(name, end);
  process.stdout.on('error', end);

  const show = isScreen() && !json ? showOnScreen(interval) : showChanges(json);
  let backend: AnyBackend | undefined;
  async function read(): Promise<Status> {
    backend ??= await chooseBackend(access);
    const status = await readStatus(backend, access.resource);
    // A cluster that seems to have no leader may have been migrated.
    if (backend.name === 'raft' && status.health === 'no-master') {
      const again = await chooseBackend(access).catch(() => undefined);
      if (again?.name === 'pacemaker') backend = again;
    }
    return status;
  }
  for (let first = true; ; first = false) {
    const reading = await read().catch((error: unknown) => {
      backend = undefined;
      // A mistake on the command line does not pass by waiting.
      if (first && error instanceof CommandError && error.exit === Exit.usage) throw error;
      return { error: messageOf(error) };
    });
    show(reading);
    await sleep(interval);
  }
}
