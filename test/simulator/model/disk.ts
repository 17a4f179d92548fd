import type { PositionRecord } from '../../../schemas/position';
import type { Dice } from '../scheduler';

/** A set of clients' writes, one bit for each. */
export type Writes = bigint;

/** What a database truly holds. The agent sees its position and a schema's name, and neither the writes nor the release. */
export interface Content {
  readonly release: number;
  /** The releases that it has been served with, one bit for each. */
  readonly served?: number;
  readonly writes: Writes;
  readonly record?: PositionRecord;
  /** The global row is there, with or without a position. */
  readonly hasRow?: boolean;
}

export interface Inode {
  ino: number;
  /** Every state since the file was made, which for a database are its records. */
  states: (string | Content)[];
  /** How many of them outlast a power cut for sure. */
  flushed: number;
  /** How many records come before one that has rotted. */
  readable?: number;
  modified: number;
  linked: number;
}

export const stateOf = ({ states }: Inode) => states[states.length - 1] ?? '';

export function contentOf(inode: Inode | undefined): Content | undefined {
  const state = inode && stateOf(inode);
  return typeof state === 'object' ? state : undefined;
}

export function flush(inode: Inode): void {
  inode.flushed = inode.states.length;
}

type Names = [path: string, inode: Inode | undefined][];

/** A file system with a journal: a power cut undoes the latest changes of names, and each file's unflushed states. */
export class Disk {
  readonly files = new Map<string, Inode>();
  readonly folders = new Set<string>();
  /** What undoes each change since a folder was last flushed. */
  private journal: Names[] = [];
  private inodes = 0;

  create(path: string, now: number): Inode {
    const inode = { ino: ++this.inodes, states: [], flushed: 0, modified: now, linked: now };
    this.setNames([[path, inode]]);
    return inode;
  }

  /** In one step. */
  setNames(names: Names): void {
    this.journal.push(names.map(([path]) => [path, this.files.get(path)]));
    this.apply(names);
  }

  flushNames(): void {
    this.journal = [];
  }

  flushAll(): void {
    this.flushNames();
    this.files.forEach(flush);
  }

  losePower(dice: Dice): void {
    for (const names of this.journal.slice(dice.roll(this.journal.length + 1)).reverse()) this.apply(names);
    for (const inode of this.files.values())
      inode.states.length = dice.between(inode.flushed, inode.states.length);
    this.flushAll();
  }

  private apply(names: Names): void {
    for (const [path, inode] of names) {
      if (inode) this.files.set(path, inode);
      else this.files.delete(path);
    }
  }
}
