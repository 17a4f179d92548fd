import type { ListedSnapshot, SnapshotDatabase } from '../../schemas/snapshot';
import type { Refused } from '../core/decide/progress';

/** What one file should be. Of a file that a member has kept, nothing more is known beforehand. */
export type Expected = Pick<SnapshotDatabase, 'key' | 'name' | 'file' | 'table' | 'column'> &
  Partial<SnapshotDatabase>;

/** A snapshot as one node, or a bucket, has it. */
export interface Copy {
  place: string;
  /** Or else why nothing may be read of it. */
  contents: Expected[] | Refused;
  /** A chunk may be written over by the next. */
  read: (file: string) => AsyncIterable<Buffer>;
}

export interface Found extends ListedSnapshot {
  copies: Copy[];
  /** That of its data's positions, if it has any, or its RAFT cluster's id. */
  history?: string;
  /** Set if no copy's manifest can be read. */
  flaw?: Refused;
  /** Set for a member's kept files, which are in no location. */
  remove?: () => Promise<void>;
}
