export const Ocf = {
  success: 0,
  genericError: 1,
  /** Wrong for this host: Pacemaker tries elsewhere. */
  badArguments: 2,
  unimplemented: 3,
  notInstalled: 5,
  /** Wrong everywhere: Pacemaker stops every instance. */
  notConfigured: 6,
  notRunning: 7,
  runningPromoted: 8,
  failedPromoted: 9,
  /** For recurring monitors: shown with the failed actions, but no failure. */
  degraded: 190,
} as const;
export type Ocf = (typeof Ocf)[keyof typeof Ocf];

/** A failure with its exit code. The message is the exit reason, which Pacemaker cuts at 128 bytes. */
export class OcfError extends Error {
  constructor(
    readonly exit: Ocf,
    message: string,
  ) {
    super(message);
  }
}
