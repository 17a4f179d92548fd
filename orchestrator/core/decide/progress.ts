// What a planner answers, besides the actions of its own operation. `code` is stable, for scripts; `why` is for people.

interface Reason {
  code: string;
  why: string;
}

/** Why a command changes nothing. */
export type Refused = Reason & { kind: 'refuse' };
export type Wait = Reason & { kind: 'wait' };
/** Why a command that may have changed something cannot go on. */
export type Halt = Reason & { kind: 'halt' };
export interface Done {
  kind: 'done';
}

/** How far the cluster has come, for a command that has only to watch it. */
export type Progress = Done | { kind: 'waiting' | 'failed'; why: string };

export const refuse = (code: string, why: string): Refused => ({ kind: 'refuse', code, why });
export const wait = (code: string, why: string): Wait => ({ kind: 'wait', code, why });
export const halt = (code: string, why: string): Halt => ({ kind: 'halt', code, why });
export const waiting = (why: string): Progress => ({ kind: 'waiting', why });
export const failed = (why: string): Progress => ({ kind: 'failed', why });
export const DONE: Done = { kind: 'done' };

/** A record that cannot be read may be a later Baton's, and must not be written over. */
export const refuseUnreadableRecord = (name: string): Refused =>
  refuse('unreadable-record', `this version of Baton cannot read the record ${name}`);
