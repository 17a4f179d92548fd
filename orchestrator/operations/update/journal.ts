import { closeSync, constants, fchmodSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { type Logger, pino, stdTimeFunctions } from 'pino';
import { messageOf } from '../../../agents/lib/system/errors';
import type { Problem } from '../../../schemas/member-report';
import { UsageError } from '../../core/exit';
import { formatDuration } from '../../core/terminal/duration';
import { chooseSay, warn } from '../../core/terminal/print';

export function chooseLogFolder(given: string | undefined): string {
  if (given !== undefined) return resolve(given);
  const state = process.env.XDG_STATE_HOME ?? join(homedir(), '.local/state');
  const stamp = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  return join(process.getuid?.() === 0 ? '/var/log' : state, 'baton', `update-${stamp}`);
}

/** `events` puts JSON lines on the standard output. With it, or with `aside`, the words go to the standard error. */
type Output = 'words' | 'events' | 'aside';

/** An update's progress on the terminal, its event log, and each node's output. */
export class Journal {
  /** Absent until `keepIn`. */
  folder: string | undefined;
  private readonly began = performance.now();
  private readonly log: Logger;
  private readonly told = new Set<string>();
  private warned = false;

  constructor(private readonly output: Output) {
    const options = { base: null, timestamp: stdTimeFunctions.isoTime, messageKey: 'message' };
    this.log = pino(options, { write: (line) => this.emit(line) });
  }

  get elapsed(): number {
    return performance.now() - this.began;
  }

  keepIn(folder: string): void {
    try {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      appendPrivately(join(folder, 'events.jsonl'), '');
    } catch (error) {
      throw new UsageError(`cannot keep logs in ${folder} (see --log-dir): ${messageOf(error)}`);
    }
    this.folder = folder;
  }

  /** The folder, or a node's output in it, as scp would name it. It may be read of on any machine. */
  locate(node?: string): string {
    return `${hostname()}:${node === undefined ? (this.folder ?? '') : this.outputFile(node)}`;
  }

  private outputFile(node: string): string {
    return join(this.folder ?? '', `${encodeURIComponent(node)}.log`);
  }

  saveOutput(node: string, data: Buffer | string): void {
    if (this.folder !== undefined) this.append(this.outputFile(node), data);
  }

  hasTold(...events: string[]): boolean {
    return events.some((event) => this.told.has(event));
  }

  record(event: string, sentence: string, fields: object = {}): void {
    this.told.add(event);
    this.log.info({ elapsed: Math.round(this.elapsed), event, ...fields }, '%s', sentence);
  }

  /** For people alone. It is in no log, so it may hold a command. */
  say(...lines: string[]): void {
    chooseSay(this.output !== 'words')(...lines);
  }

  /** Records the event, and shows it too. */
  tell(event: string, sentence: string, fields: object = {}): void {
    this.record(event, sentence, fields);
    this.say(`${formatDuration(this.elapsed).padStart(7)}  ${sentence}`);
  }

  /** Likewise, for an event of many lines. */
  show(event: string, lines: string[], fields: object): void {
    this.record(event, lines.join('\n').trim(), fields);
    this.say(...lines);
  }

  finish(sentence: string): void {
    this.show('done', [sentence], {});
  }

  warn(...problems: Problem[]): void {
    for (const { code, why } of problems) {
      this.record('warning', why, { code });
      warn(why);
    }
  }

  private emit(line: string): void {
    if (this.output === 'events') process.stdout.write(line);
    if (this.folder !== undefined) this.append(join(this.folder, 'events.jsonl'), line);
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
