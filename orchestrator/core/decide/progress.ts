/** How far the cluster has come with what a command asked of it. */
export type Progress = { kind: 'done' } | { kind: 'waiting' | 'failed'; why: string };

/** Why a command changes nothing. */
export interface Refused {
  kind: 'refuse';
  code: string;
  why: string;
}

export const refuse = (code: string, why: string): Refused => ({ kind: 'refuse', code, why });
