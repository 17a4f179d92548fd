import type { Floor } from '../../schemas/floor';
import type { MemberReport } from '../../schemas/member-report';
import type { Member, Observed } from '../../schemas/observed';

export function buildReport(
  changes: Partial<MemberReport> = {},
  { installed = 'old', live = 'old', term = 1 } = {},
) {
  const name = (hash: string) => ({ version: hash === 'old' ? '1.0.0' : '2.0.0', hash });
  const position = { history: 'h', term, tag: `t${term}`, step: 0, sealed: false };
  const database = { live: name(live), installed: name(installed), position };
  return {
    format: 1,
    role: 'backup',
    databases: { nb: { ...database, peerPort: 6643 }, sb: { ...database, peerPort: 6644 } },
    installed: { ovs: '3.1.0', northd: '23.03.1', baton: '0.1.0' },
    running: { ovs: '3.1.0' },
    problems: [],
    ...changes,
  } satisfies MemberReport;
}

/** `state` is a role or a backup's sync, and then any of: standby, unfit, a pending action, `new` for its schemas. */
export function buildMember(node: string, state: string): Member {
  const [first = '', ...flags] = state.split(' ');
  const sync = (['in-sync', 'syncing', 'detached', 'parked'] as const).find((each) => each === first);
  const role = sync ? 'backup' : (first as Member['role']);
  const report = buildReport(
    {
      role: role === 'failed' || role === 'offline' ? 'backup' : role,
      sync,
      unfit: flags.includes('unfit') ? { code: 'below-floor', why: 'it is behind' } : undefined,
    },
    { installed: flags.includes('new') ? 'new' : 'old' },
  );
  return {
    node,
    role,
    sync,
    pending: (['start', 'stop', 'promote', 'demote'] as const).find((action) => flags.includes(action)),
    report: role === 'offline' ? undefined : report,
    score: role === 'master' ? 1000 : sync && 100,
    standby: flags.includes('standby'),
    maintenance: false,
  };
}

/** `spelling` is `term.step`, with the name of another history before a colon. */
export function buildPosition(spelling: string) {
  const [, history = 'h', term, step] = /^(?:(\w+):)?(\d+)\.(\d+)$/.exec(spelling)!;
  return { history, term: Number(term), tag: `t${term}`, step: Number(step), sealed: false };
}

export function buildFloor(spelling: string, ...holders: string[]): Floor {
  const position = buildPosition(spelling);
  return { format: 1, term: position.term, positions: { nb: position, sb: position }, holders };
}

export const HEALTHY = { n1: 'master', n2: 'in-sync', n3: 'in-sync' };

export function buildCluster(
  states: Record<string, string> = HEALTHY,
  changes: Partial<Observed> = {},
): Observed {
  const members = Object.entries(states).map(([node, state]) => buildMember(node, state));
  return {
    resource: 'ovn',
    parent: { kind: 'clone', id: 'ovn-clone' },
    agent: 'baton',
    quorum: true,
    managed: true,
    disabled: false,
    members,
    vip: { id: 'vip', address: '192.0.2.10', node: members.find(({ role }) => role === 'master')?.node },
    failures: [],
    placements: [],
    constraints: [],
    claims: [],
    now: Date.UTC(2026, 0, 1),
    ...changes,
  };
}
