/** What an update is to do, and how far it has come. All else is observed afresh before each step. */
export interface Goal {
  /** The members to update, in the order preferred. */
  nodes: string[];
  /** Nodes on which the command has succeeded. */
  updated: string[];
  /** Updated nodes that came back in sync and passed the check. */
  accepted: string[];
  /** The keys of the failed actions that were there before this update. */
  oldFailures: string[];
  handOvers: number;
}

export type Action =
  | { kind: 'keep-out' | 'run-command' | 'clear-failures' | 'let-in' | 'accept'; node: string }
  | { kind: 'hand-over'; from: string; to: string }
  | { kind: 'end-hand-over' };

interface Reason {
  code: string;
  why: string;
}

export type Wait = { kind: 'wait' } & Reason;
export type Halt = { kind: 'halt' } & Reason;
export type Step = Action | Wait | Halt | { kind: 'done' };

export const wait = (code: string, why: string): Wait => ({ kind: 'wait', code, why });
export const halt = (code: string, why: string): Halt => ({ kind: 'halt', code, why });

/** The goal after `action` has succeeded. */
export function advance(goal: Goal, action: Action): Goal {
  switch (action.kind) {
    case 'run-command':
      return { ...goal, updated: [...goal.updated, action.node] };
    case 'accept':
      return { ...goal, accepted: [...goal.accepted, action.node] };
    case 'hand-over':
      return { ...goal, handOvers: goal.handOvers + 1 };
    default:
      return goal;
  }
}
