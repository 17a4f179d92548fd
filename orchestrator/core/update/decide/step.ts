import type { SetMove } from '../../../../schemas/update-record';

export type Action =
  | { kind: 'keep-out' | 'put-back' | 'run-command' | 'clear-failures' | 'let-in'; node: string }
  | { kind: 'accept' | 'check-health'; node: string }
  /** `backwards` where promote would not make this move without an operator's word. */
  | { kind: 'rehearse'; node: string; move: SetMove; backwards: boolean }
  | { kind: 'consent'; move: SetMove }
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

/** The name of the claim with which an update moves the master. */
export const CLAIM = { name: 'update', kind: 'update' } as const;
