/** Another node of the cluster, whether or not it has a member. */
interface Voter {
  /** It was in Corosync's ring when the CIB was last read. */
  votes: boolean;
  /** Its kernel used to answer, and no longer does. */
  silent: boolean;
}

/** Rule 9: whether the silence of some nodes may cost this one its quorum. One of two keeps it alone. */
export function isCutOff(others: Voter[]): boolean {
  const heard = 1 + others.filter(({ votes, silent }) => votes && !silent).length;
  const all = 1 + others.length;
  return all > 2 && heard * 2 <= all && others.some(({ votes, silent }) => votes && silent);
}
