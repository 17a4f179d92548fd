import type { LedgerDatabase } from './databases';
import { type Audit, auditWrites, findLongestPause, NOTHING_FOUND } from './decide/audit';
import type { SentWrite } from './decide/writes';
import { compareMembers, type Comparison, findAuthority, findLeading, type Member } from './members';
import { findLedger } from './rows';

/** What a ledger's client sent, and when it stopped. */
export interface Journal {
  id: string;
  databases: readonly LedgerDatabase[];
  writes: Record<string, SentWrite[]>;
  end: number | undefined;
  deafness?: number;
}

interface DatabaseReport extends Audit {
  database: string;
  longestPauseMs: number;
  /** Whose copy was audited: the master's or leader's, or without one the best that runs. With none, all counts as lost. */
  auditedOn: string | undefined;
  /** In a RAFT cluster. */
  leader: string | undefined;
}

export interface LedgerReport {
  acknowledged: number;
  inDoubt: number;
  lost: number;
  longestPauseMs: number;
  /** For how long a client that only listens had not heard of an acknowledged write. */
  longestDeafnessMs: number;
  /** The node that holds the VIP, or behind a load balancer the one that listens for clients. */
  master: string | undefined;
  databases: DatabaseReport[];
  members: Comparison;
}

export function makeReport(journal: Journal, members: Member[], nodes: readonly string[]): LedgerReport {
  const master = members.find(({ holdsVip }) => holdsVip)?.node;
  const databases = journal.databases.map((database) => {
    const { key, title } = database;
    const writes = journal.writes[key] ?? [];
    const audits = members.flatMap(({ node, copies: { [key]: copy } }) =>
      typeof copy !== 'object'
        ? []
        : [{ ...auditWrites(writes, findLedger(database, journal.id, copy)), auditedOn: node }],
    );
    const audit = audits.find(({ auditedOn }) => auditedOn === findAuthority(members, key)?.node) ??
      audits.toSorted((a, b) => a.lost - b.lost)[0] ?? {
        ...auditWrites(writes, NOTHING_FOUND),
        auditedOn: undefined,
      };
    return {
      database: title,
      ...audit,
      leader: findLeading(members, key)?.node,
      longestPauseMs: Math.round(findLongestPause(writes, journal.end ?? 0)),
    };
  });
  const sum = (figure: 'acknowledged' | 'inDoubt' | 'lost'): number =>
    databases.reduce((total, database) => total + database[figure], 0);
  return {
    acknowledged: sum('acknowledged'),
    inDoubt: sum('inDoubt'),
    lost: sum('lost'),
    longestPauseMs: Math.max(...databases.map(({ longestPauseMs }) => longestPauseMs)),
    longestDeafnessMs: Math.round(journal.deafness ?? 0),
    master,
    databases,
    members: compareMembers(journal.databases, members, nodes),
  };
}

export function formatReport(report: LedgerReport): string {
  const losses = report.databases
    .filter(({ lost }) => lost > 0)
    .map(({ database, auditedOn, losses: { insert, update, delete: deleted, damaged } }) =>
      auditedOn === undefined
        ? `  ${database}: no copy could be read`
        : `  ${database} on ${auditedOn}: ${insert} inserts, ${update} updates, ${deleted} deletes, ${damaged} damaged rows`,
    );
  const leaders = report.databases.flatMap(({ database, leader }) =>
    leader ? `${database} on ${leader}` : [],
  );
  return [
    `Acknowledged writes  ${report.acknowledged} (and ${report.inDoubt} never answered)`,
    `Lost writes          ${report.lost}`,
    ...losses,
    `Longest pause        ${(report.longestPauseMs / 1000).toFixed(1)} s`,
    `Longest deafness     ${(report.longestDeafnessMs / 1000).toFixed(1)} s`,
    leaders.length > 0
      ? `Leaders              ${leaders.join(', ')}`
      : `VIP                  ${report.master === undefined ? 'on no node' : `on ${report.master}`}`,
    `Members' contents    ${report.members.equal ? 'all equal' : 'NOT equal'}`,
    ...report.members.differences.map(({ node, database, how }) => `  ${node} ${database}: ${how}`),
  ].join('\n');
}
