import type { FileHandle } from 'node:fs/promises';
import * as z from 'zod/mini';
import { CLUSTER_MAGIC } from './database-file';
import type { LogEnd } from './decide/log-end';
import { JsonScanner } from './json-stream';
import { Damage, listRecords, readChunksNow, type Span } from './records';

// The clustered format of ovsdb(5): a header with a snapshot of the data, then the log that follows it.

/** What ovsdb-server takes where a file names none. */
export const DEFAULT_ELECTION_TIMER = 1000;

/** An entry with a schema replaces all data with its rows. From OVS 3.2 on it may have none, and converts the data. */
export interface LogEntry {
  term: number;
  schema?: Span;
  rows?: Span;
  electionTimer?: number;
}

export interface RaftLog {
  /** Absent, like the entries, while its server has not joined. */
  cid?: string;
  /** The first is the header's snapshot, and has `firstIndex`. Those that a later leader overruled are left out. */
  entries: LogEntry[];
  firstIndex: number;
  /** As far as its server knew. A later entry may have been committed too. */
  commitIndex: number;
  /** Set if the file goes on after a record that cannot be read. */
  damage?: string;
}

const Integer = z.optional(z.int());
const Fields = z.object({
  cluster_id: z.optional(z.string()),
  ...{ prev_index: Integer, prev_term: Integer, prev_election_timer: Integer },
  ...{ index: Integer, term: Integer, election_timer: Integer, commit_index: Integer },
});

type Outline = z.infer<typeof Fields> & Pick<LogEntry, 'schema' | 'rows'>;

/** The data is a pair, whose second member follows the first and has no key of its own. */
function readOutline(file: FileHandle, record: Span): Outline {
  const members: { key?: string; span?: Span }[] = [];
  let outline = '';
  const scanner = new JsonScanner({
    depth: 1,
    member([key], start, end) {
      const span = start === end ? undefined : { start: record.start + start, end: record.start + end };
      members.push({ key, span });
    },
    end: (text) => (outline = text),
  });
  try {
    for (const chunk of readChunksNow(file, record)) scanner.push(chunk);
    const at = members.findIndex(({ key }) => key === 'data' || key === 'prev_data');
    const [schema, rows] = at < 0 ? [] : members.slice(at).map(({ span }) => span);
    return { ...z.parse(Fields, JSON.parse(outline)), schema, rows };
  } catch {
    throw new Damage(`at byte ${record.start}, a record is none of a RAFT log`);
  }
}

function begin(header: Outline): RaftLog {
  const { cluster_id: cid, prev_index: index = 0, prev_term: term = 0, schema, rows } = header;
  const snapshot = { term, schema, rows, electionTimer: header.prev_election_timer };
  return { cid, entries: schema ? [snapshot] : [], firstIndex: index, commitIndex: index };
}

function addRecord(log: RaftLog, record: Outline): void {
  const { index, term = 0, schema, rows, election_timer: electionTimer } = record;
  log.commitIndex = record.commit_index ?? log.commitIndex;
  if (index === undefined) return;
  const at = index - log.firstIndex;
  if (at < 1 || at > log.entries.length) throw new Damage(`its log leaps to entry ${index}`);
  log.entries.splice(at, Infinity, { term, schema, rows, electionTimer });
}

/** It keeps where each entry is, and no row. It throws `Damage` only if not even the header can be read. */
export async function readRaftLog(file: FileHandle, signal?: AbortSignal): Promise<RaftLog> {
  let log: RaftLog | undefined;
  try {
    for await (const record of listRecords(file, { signal, magic: CLUSTER_MAGIC })) {
      if (log) addRecord(log, readOutline(file, record));
      else log = begin(readOutline(file, record));
    }
  } catch (error) {
    if (!(error instanceof Damage && log)) throw error;
    log.damage = error.message;
  }
  if (!log) throw new Damage('it does not begin as a clustered database does');
  return log;
}

export const findLastIndex = ({ firstIndex, entries }: RaftLog): number => firstIndex + entries.length - 1;

export const findElectionTimer = ({ entries }: RaftLog): number =>
  entries.findLast(({ electionTimer }) => electionTimer)?.electionTimer ?? DEFAULT_ELECTION_TIMER;

export const findEnd = (log: RaftLog): LogEnd => ({
  term: log.entries.at(-1)?.term ?? 0,
  index: findLastIndex(log),
});
