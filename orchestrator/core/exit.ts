import { messageOf } from '../../agents/lib/system/errors';
import type { Problem } from '../../schemas/member-report';
import type { Refused } from './decide/progress';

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

export class UsageError extends CommandError {
  constructor(message: string) {
    super(Exit.usage, message);
  }
}

/** Nothing was changed. `code` is stable, for scripts. */
export class Refusal extends CommandError {
  constructor(readonly reason: Problem) {
    super(Exit.refused, `nothing was changed: ${reason.why} [${reason.code}]`);
  }
}

export function refuseIf(reason: Problem | undefined): void {
  if (reason) throw new Refusal(reason);
}

/** What a planner answered, unless that is a refusal. */
export function unlessRefused<T extends { kind: string }>(answer: T | Refused): T {
  if (isRefused(answer)) throw new Refusal(answer);
  return answer;
}

const isRefused = (answer: { kind: string }): answer is Refused => answer.kind === 'refuse';

/** The operation cannot go on, and may have changed something. */
export class Halted extends Error {
  constructor(
    readonly code: string,
    readonly why: string,
  ) {
    super(why);
  }
}

/** An error as `--json` tells of it. A question that was not answered with yes is `declined`. */
export function describeFailure(
  error: unknown,
  fallback = 'error',
): Problem & { outcome: 'refused' | 'failed' } {
  if (error instanceof Refusal) return { outcome: 'refused', code: error.reason.code, why: error.reason.why };
  if (error instanceof Halted) return { outcome: 'failed', code: error.code, why: error.why };
  const declined = error instanceof CommandError && error.exit === Exit.refused;
  return {
    outcome: declined ? 'refused' : 'failed',
    code: declined ? 'declined' : fallback,
    why: messageOf(error),
  };
}
