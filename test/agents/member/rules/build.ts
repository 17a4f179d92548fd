import type { Database, Observed, Peer } from '../../../../agents/lib/protocol/observed';
import type { Copy } from '../../../../schemas/copy';
import type { Floor } from '../../../../schemas/floor';
import type { MemberReport } from '../../../../schemas/member-report';

// Builders for observations. A position is written `term.step`, with `s` after it for a seal.

export const OLD = { version: '1.0.0', hash: 'old' };
export const NEW = { version: '1.1.0', hash: 'new' };
export const EMPTY: Copy = { kind: 'empty' };
const KEYS = ['nb', 'sb'];
const perDatabase = <T>(value: T) => Object.fromEntries(KEYS.map((key) => [key, value]));

export function at(text: string, history = 'h') {
  const [term = 0, step = 0] = text.replace('s', '').split('.').map(Number);
  return { history, term, tag: `t${term}`, step, sealed: text.endsWith('s') };
}

export function placed(text, { forks = [] as string[], schemas = [] as string[], history = 'h' } = {}) {
  const record = { format: 1 as const, at: at(text, history), forks: forks.map((fork) => at(fork)), schemas };
  return { kind: 'placed' as const, record };
}

export const floorAt = (text, holders = ['a']): Floor => ({
  format: 1,
  term: at(text).term,
  positions: perDatabase(at(text)),
  holders,
});

/** A peer whose report shows `copy`. It has not been asked. */
export function reporting(node, copy: Copy, more: Partial<MemberReport> = {}): Peer {
  const position = copy.kind === 'placed' ? copy.record.at : undefined;
  const databases = perDatabase({
    peerPort: 1,
    position,
    unplaced: copy.kind === 'unplaced' && copy.hasContent,
  });
  const report = {
    format: 1,
    role: 'backup',
    sync: 'parked',
    databases,
    installed: {},
    running: {},
    problems: [],
    ...more,
  };
  return { node, eligible: true, report: report as MemberReport };
}

export function answering(node, copy: Copy, { isMaster = false, live = OLD } = {}): Peer {
  return {
    ...reporting(node, copy, { role: isMaster ? 'master' : 'backup' }),
    answer: { kind: 'answered', isMaster, databases: perDatabase({ live, copy }) },
  };
}

export const master = (node, copy, live = OLD) => answering(node, copy, { isMaster: true, live });
export const unreachable = (peer: Peer): Peer => ({
  ...peer,
  answer: { kind: 'unreachable', why: 'no route' },
});
export const busy = (peer: Peer): Peer => ({ ...peer, answer: { kind: 'busy' } });
export const offline = (node): Peer => ({ node, eligible: true });

/** The member `me`, parked, with `each` applied to both databases and `sb` to that one alone. */
export function backup(
  each: Partial<Database>,
  more: Partial<Observed> = {},
  sb: Partial<Database> = {},
): Observed {
  const open = { local: true, peer: true, clients: false };
  const base = {
    live: OLD,
    installed: OLD,
    copy: EMPTY,
    fromDisk: false,
    fileLost: false,
    writable: false,
    open,
    peerPort: 1,
    ...each,
  };
  const databases = [
    { key: 'nb', ...base },
    { key: 'sb', ...base, ...sb },
  ];
  return {
    node: 'me',
    alone: false,
    reseed: false,
    disk: 'ample',
    bytes: 1,
    chainAboveBytes: 100,
    converting: false,
    upgrade: 'on-promote',
    databases,
    down: [],
    installed: {},
    running: {},
    peers: [],
    published: {},
    ...more,
  };
}

export function serving(text, followers: string[], more: Partial<Observed> = {}, sb: Partial<Database> = {}) {
  const copy = placed(text);
  const note = { format: 1 as const, record: copy.record, followers };
  const open = { local: true, peer: true, clients: true };
  return backup({ copy, note, open, writable: true, connectionCurrent: true }, more, sb);
}
