/** A server does nothing else while it gives a client a whole copy, which takes 6 s at 60 MB. */
const STALL_MILLISECONDS_PER_MB = 100;
/** ovsdb-server's own default. */
const USUAL_TIMER = 1000;
/** ovsdb-server takes no longer one. */
export const LONGEST_TIMER = 600_000;

/** The longest that a leader with this much data is silent in ordinary service, in milliseconds. */
export const estimateStall = (bytes: number): number =>
  Math.min(Math.round((bytes / 1e6) * STALL_MILLISECONDS_PER_MB), LONGEST_TIMER);

/** An election timer, in milliseconds, with room for the data to double. */
export const adviseTimer = (bytes: number): number =>
  Math.min(Math.max(Math.ceil((estimateStall(bytes) * 2) / 1000) * 1000, USUAL_TIMER), LONGEST_TIMER);
