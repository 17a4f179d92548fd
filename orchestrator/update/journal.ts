import { closeSync, constants, fchmodSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { type Logger, pino, stdTimeFunctions } from 'pino';
import { messageOf } from '../../agents/errors';
import { CommandError, Exit } from '../exit';
import { formatDuration } from '../terminal/duration';
import { print, warn } from '../terminal/print';

export function chooseLogFolder(given: string | undefined): string {
  if (given !== undefined) return resolve(given);
  const state = process.env.XDG_STATE_HOME ?? join(homedir(), '.local/state');
  const stamp = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  return join(process.getuid?.() === 0 ? '/var/log' : state, 'baton', `update-${stamp}`);
}

/** An update's progress on the terminal, its event log, and each node's output. */
export class Journal {
  private readonly began = performance.now();
  private readonly log: Logger;
  private warned = false;

  constructor(readonly folder: string) {
    const events = join(folder, 'events.jsonl');
    try {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      appendPrivately(events, '');
    } catch (error) {
      throw new CommandError(
        Exit.usage,
        `cannot keep logs in ${folder} (see --log-dir): ${messageOf(error)}`,
      );
    }
    this.log = pino({ timestamp: stdTimeFunctions.isoTime }, { write: (line) => this.append(events, line) });
  }

  get elapsed(): number {
    return performance.now() - this.began;
  }

  outputFile(node: string): string {
    return join(this.folder, `${encodeURIComponent(node)}.log`);
  }

  saveOutput(node: string, output: Buffer | string): void {
    this.append(this.outputFile(node), output);
  }

  record(event: string, sentence: string, fields: object = {}): void {
    this.log.info({ event, ...fields }, sentence);
  }

  /** Records the event, and shows it too. */
  tell(event: string, sentence: string, fields: object = {}): void {
    this.record(event, sentence, fields);
    print(`${formatDuration(this.elapsed).padStart(7)}  ${sentence}`);
  }

  /** A full disk must not end an update in mid-step. */
  private append(file: string, data: Buffer | string): void {
    try {
      appendPrivately(file, data);
    } catch (error) {
      if (!this.warned) warn(`the logs will be incomplete: ${messageOf(error)}`);
      this.warned = true;
    }
  }
}

/** A command's output may hold secrets. */
function appendPrivately(file: string, data: Buffer | string): void {
  const { O_WRONLY, O_APPEND, O_CREAT, O_NOFOLLOW } = constants;
  const descriptor = openSync(file, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW, 0o600);
  try {
    fchmodSync(descriptor, 0o600);
    writeFileSync(descriptor, data);
  } finally {
    closeSync(descriptor);
  }
}
