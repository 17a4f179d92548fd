import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../agents/lib/system/errors';
import { CommandError, Exit } from '../../core/exit';
import { formatDuration } from '../../core/terminal/duration';
import { print, printDecorated, printJsonLine } from '../../core/terminal/print';
import { isScreen } from './colour';
import { Screen } from './screen';

export interface Watched<T> {
  read: () => Promise<T>;
  format: (value: T) => string[];
  /** Adds colour to one line. */
  decorate: (line: string) => string;
  interval: number;
  json: boolean;
}

type Reading<T> = { value: T } | { error: string };
type View<T> = (reading: Reading<T>) => void;

/** What was seen before is not shown beside an error: it may no longer be true. */
function describe<T>(reading: Reading<T>, { format }: Watched<T>): string[] {
  return 'value' in reading ? format(reading.value) : [`Cannot read the cluster: ${reading.error}`];
}

function viewOnScreen<T>(watched: Watched<T>): View<T> {
  const screen = new Screen(watched.decorate);
  let last: string[] = [];
  // The screen is closed by then, and the last state stays in the scrollback.
  process.on('exit', () => {
    if (last.length > 0) printDecorated(last, watched.decorate);
  });
  return (reading) => {
    last = describe(reading, watched);
    const clock = new Date().toTimeString().slice(0, 8);
    screen.draw([`${clock}, every ${formatDuration(watched.interval)}. Ctrl-C ends it.`, '', ...last]);
  };
}

function viewChanges<T extends object>(watched: Watched<T>): View<T> {
  let last: string | undefined;
  return (reading) => {
    const [fields, lines] = ['value' in reading ? reading.value : reading, describe(reading, watched)];
    const text = JSON.stringify(watched.json ? fields : lines);
    if (text === last) return;
    last = text;
    const time = new Date().toISOString();
    if (watched.json) printJsonLine({ time, ...fields });
    else print(time, ...lines, '');
  };
}

/** Runs until a signal comes or the reader goes. It changes nothing, so it need not finish a look first. */
export async function watch<T extends object>(watched: Watched<T>): Promise<never> {
  const end = (): never => process.exit(Exit.done);
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT']) process.on(name, end);
  process.stdout.on('error', end);

  const view = isScreen() && !watched.json ? viewOnScreen(watched) : viewChanges(watched);
  for (let first = true; ; first = false) {
    const reading = await watched.read().then(
      (value) => ({ value }),
      (error: unknown) => {
        // A mistake on the command line does not pass by waiting.
        if (first && error instanceof CommandError && error.exit === Exit.usage) throw error;
        return { error: messageOf(error) };
      },
    );
    view(reading);
    await sleep(watched.interval);
  }
}
