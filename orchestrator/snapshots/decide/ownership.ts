import { BUILT_IN } from '../../../schemas/location';

// Clusters that share a bucket or a mount share a folder in it too, if their resources have one id. Only the history in
// the data tells their snapshots apart.

interface Placed {
  location: string | null;
  history?: string;
}

/** A cluster with no `history` yet, such as one that runs the stock agent, owns those that have none. */
export const isOwn = (snapshot: Placed, history: string | undefined): boolean =>
  snapshot.location === null || snapshot.location === BUILT_IN || snapshot.history === history;

/** `newestFirst` may all be another cluster's, or an earlier one's: a new cluster is restored from those. */
export function chooseLatest<T extends Placed>(newestFirst: T[], history: string | undefined): T | undefined {
  const isShared = newestFirst.some((each) => each.history !== undefined && each.history === history);
  // One whose manifest is damaged has no history, and must not be passed over in silence.
  return newestFirst.find((each) => !isShared || each.history === undefined || isOwn(each, history));
}
