import type { SetMove } from '../../../../schemas/update-record';
import type { Done, Halt, Wait } from '../../../core/decide/progress';

export type Action =
  | { kind: 'keep-out' | 'put-back' | 'run-command' | 'clear-failures' | 'let-in'; node: string }
  | { kind: 'accept' | 'check-health'; node: string }
  /** `backwards` where promote would not make this move without an operator's word. */
  | { kind: 'rehearse'; node: string; move: SetMove; backwards: boolean }
  | { kind: 'consent'; move: SetMove }
  | { kind: 'hand-over'; from: string; to: string }
  | { kind: 'end-hand-over' };

export type Step = Action | Wait | Halt | Done;
