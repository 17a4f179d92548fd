/** The command's exit codes. Other programs rely on them. */
export const Exit = { done: 0, failed: 1, usage: 2, refused: 3, degraded: 4 } as const;
export type Exit = (typeof Exit)[keyof typeof Exit];

/** An error to show the user as it is, with the code to exit with. Any other error exits with `failed`. */
export class CommandError extends Error {
  constructor(
    readonly exit: Exit,
    message: string,
  ) {
    super(message);
  }
}

/** `code` is stable, for scripts. */
export class Refusal extends CommandError {
  constructor(readonly reason: { code: string; why: string }) {
    super(Exit.refused, `nothing was changed: ${reason.why} [${reason.code}]`);
  }
}
