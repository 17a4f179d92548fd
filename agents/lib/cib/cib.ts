import { INFINITY } from '../../../schemas/observed';
import { descendants } from '../system/xml';
import { idOf, listConfigured, rootOf } from './xml/tree';

/** One reading of the CIB. This folder's functions say what is in it: its text is for Pacemaker's tools alone. */
export interface Cib {
  readonly text: string;
}

/** Throws for one that is cut off. `what` names it in the error. */
export function parseCib(text: string, what?: string): Cib {
  const cib = { text };
  rootOf(cib, what);
  return cib;
}

/** It grows with each change to the configuration. */
export const readEpoch = (cib: Cib): string => rootOf(cib).attributes.epoch ?? '';

/** Every id that the configuration has taken. */
export const listIds = (cib: Cib): string[] => listConfigured(cib).flatMap(descendants).map(idOf);

/** Pacemaker's versions, number by number. One that is missing is 0. */
export function compareVersions(a: string, b: string): number {
  const [left = [], right = []] = [a, b].map((text) =>
    text.split('.').map((part) => parseInt(part, 10) || 0),
  );
  const steps = [...left, ...right].map((_, at) => (left[at] ?? 0) - (right[at] ?? 0));
  return steps.find(Boolean) ?? 0;
}

/** A CIB older than schema 3.7 knows only Master and Slave. */
export function spellRole(cib: Cib, role: 'Promoted' | 'Unpromoted'): string {
  const [, schema] = /^pacemaker-(\d+\.\d+)/.exec(rootOf(cib).attributes['validate-with'] ?? '') ?? [];
  const old = schema !== undefined && compareVersions(schema, '3.7') < 0;
  return old ? { Promoted: 'Master', Unpromoted: 'Slave' }[role] : role;
}

export const isPromoted = (role: string | undefined): boolean => /^(promoted|master)$/i.test(role ?? '');

export function readScore(text: string): number {
  if (/INFINITY$/i.test(text)) return text.startsWith('-') ? -INFINITY : INFINITY;
  return Math.max(-INFINITY, Math.min(INFINITY, Number.parseInt(text, 10) || 0));
}
