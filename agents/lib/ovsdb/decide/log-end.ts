/** Where a RAFT log ends. */
export interface LogEnd {
  term: number;
  index: number;
}

/** RAFT's own rule, the freshest first. Of a majority of one cluster's logs, the freshest holds every committed entry. */
export const compareEnds = (a: LogEnd, b: LogEnd): number => b.term - a.term || b.index - a.index;
