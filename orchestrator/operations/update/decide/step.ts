import type { Member, Observed } from '../../../../schemas/observed';
import type { NodeEntry, SetMove, UpdateRecord } from '../../../../schemas/update-record';
import type { Done, Halt, Wait } from '../../../core/decide/progress';

/** What is done to a RAFT cluster's servers and nodes. For a database, by its `key`, `node` is its leader. */
export type ServerAction =
  | { kind: 'stop-member' | 'start-member'; node: string }
  | { kind: 'hold' | 'release'; nodes: string[] }
  | { kind: 'set-timer'; node: string; key: string; milliseconds: number }
  | { kind: 'convert'; node: string; key: string };

const SERVER_ACTIONS: Record<ServerAction['kind'], true> = {
  'stop-member': true,
  'start-member': true,
  hold: true,
  release: true,
  'set-timer': true,
  convert: true,
};

export const isServerAction = (action: Action): action is ServerAction => action.kind in SERVER_ACTIONS;

export type Action =
  | ServerAction
  /** `timers` are the usual ones of the databases whose timers are to be raised. */
  | { kind: 'begin-conversion'; move: SetMove; timers: Record<string, number> }
  | { kind: 'forget-timers' | 'note-move' }
  | { kind: 'skip'; nodes: string[] }
  | { kind: 'keep-out' | 'put-back' | 'run-command' | 'clear-failures' | 'let-in'; node: string }
  | { kind: 'accept' | 'check-health'; node: string }
  /** `backwards` where promote would not make this move without an operator's word. `milliseconds` is its result. */
  | {
      kind: 'rehearse';
      node: string;
      move: SetMove;
      backwards: boolean;
      milliseconds?: Record<string, number>;
    }
  | { kind: 'consent'; move: SetMove }
  | { kind: 'bypass' | 'convert-ahead'; node: string; move: SetMove }
  | { kind: 'withdraw-ahead'; node: string; why: string }
  | { kind: 'hand-over'; from: string; to: string }
  | { kind: 'end-hand-over' };

export type Step = Action | Wait | Halt | Done;

/** What one backend decides in its own way. The record, and the states that a node goes through, are common. */
export interface Rules {
  /** What must be seen to before any node, if anything. */
  comesFirst: (cluster: Observed, record: UpdateRecord) => Step | undefined;
  continueNode: (cluster: Observed, record: UpdateRecord, entry: NodeEntry, member: Member) => Step;
  /** With no node begun. `turn` is the node whose hook is asking. */
  beginNext: (cluster: Observed, record: UpdateRecord, turn: string | undefined) => Step;
}

/** `movesSchema` marks the hand-over at which new schemas, if the command brings any, go live. On RAFT, `convert` is. */
export type PlannedStep =
  | { kind: 'node'; node: string }
  | { kind: 'hand-over'; from: string; to: string; movesSchema: boolean }
  | { kind: 'convert' };

/** What is expected to happen. Only the record binds: the rest follows the cluster if its master moves. */
export interface Plan {
  kind: 'plan';
  steps: PlannedStep[];
}
