import { spawn } from 'node:child_process';
import { appendFileSync, writeSync } from 'node:fs';
import { isatty } from 'node:tty';

export type Log = Record<'debug' | 'info' | 'warn' | 'error', (message: string) => void>;

const STDERR = 2;

export const oneLine = (text: string): string => text.replace(/\s*[\r\n]+\s*/g, ' ').trim();

/** Such as `Mar 05 09:41:07.250`. */
function timestamp(now: Date): string {
  const milliseconds = String(now.getMilliseconds()).padStart(3, '0');
  return `${now.toDateString().slice(4, 10)} ${now.toTimeString().slice(0, 8)}.${milliseconds}`;
}

/** A full disk or a closed pipe must not fail the action that wanted to log. */
function attempt(write: () => unknown): void {
  try {
    write();
  } catch {
    // There is nowhere left to say so.
  }
}

export function writeToStderr(line: string): void {
  attempt(() => writeSync(STDERR, `${line}\n`));
}

/** Logs where resource-agents' shell library does: syslog and HA_LOGFILE, else stderr. */
export function openLog(tag: string, environment: NodeJS.ProcessEnv): Log {
  const facility = environment.HA_LOGFACILITY === 'none' ? undefined : environment.HA_LOGFACILITY;
  const write = (level: string, priority: string, file: string | undefined) => (message: string) => {
    const text = `${level}: ${oneLine(message)}`;
    const line = `${timestamp(new Date())} ${tag}: ${text}`;
    if (isatty(STDERR) || (!facility && !file)) {
      writeToStderr(line);
      return;
    }
    if (file) attempt(() => appendFileSync(file, `${line}\n`));
    if (facility) {
      // Not waited for, since clients wait for demote and promote. Without the marker, it passes for no daemon.
      const options = {
        stdio: 'ignore',
        env: { PATH: environment.PATH },
        timeout: 1000,
        killSignal: 'SIGKILL',
      } as const;
      const words = ['-t', tag, '-p', `${facility}.${priority}`, '--', text];
      attempt(() => spawn('logger', words, options).on('error', () => undefined));
    }
  };
  const debugging = (environment.HA_debug || '0') !== '0';
  return {
    debug: debugging ? write('DEBUG', 'debug', environment.HA_DEBUGLOG) : () => undefined,
    info: write('INFO', 'info', environment.HA_LOGFILE),
    warn: write('WARNING', 'warning', environment.HA_LOGFILE),
    error: write('ERROR', 'err', environment.HA_LOGFILE),
  };
}
