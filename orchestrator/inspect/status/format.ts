import { formatCounts } from '../../../schemas/location';
import type { SchemaId } from '../../../schemas/member-report';
import { formatPosition } from '../../../schemas/position';
import type { ClaimStatus, Finding, MemberStatus, Status } from '../../../schemas/status';
import { formatTable } from '../../core/terminal/print';
import { formatCensus } from '../chassis/format';
import { formatUpdate } from './format-update';

const UNKNOWN = '?';
const NONE = '-';

const isDown = ({ role }: MemberStatus): boolean => role === 'stopped' || role === 'offline';

/** One value where what runs is what is installed, else both. */
function formatPair(member: MemberStatus, running: string | null, installed: string | null): string {
  if (running !== null && running === installed) return running;
  if (installed === null) return running === null ? UNKNOWN : `${running} (${UNKNOWN})`;
  return `${running ?? (isDown(member) ? NONE : UNKNOWN)} (${installed})`;
}

function formatSchema(member: MemberStatus, key: string): string {
  const { live = null, installed = null } = member.databases[key] ?? {};
  // Two schemas can share a version.
  const ambiguous = live?.version === installed?.version && live?.hash !== installed?.hash;
  const name = (id: SchemaId | null): string | null =>
    id && (ambiguous ? `${id.version}#${id.hash.slice(0, 4)}` : id.version);
  return formatPair(member, name(live), name(installed));
}

function formatPositions({ databases }: MemberStatus, keys: string[]): string {
  const positions = keys
    .map((key) => databases[key]?.position)
    .map((at) => (at ? formatPosition(at) : UNKNOWN));
  return new Set(positions).size === 1 ? (positions[0] ?? UNKNOWN) : positions.join(' / ');
}

const formatIndex = (member: MemberStatus, key: string): string =>
  String(member.servers[key]?.index ?? (member.servers[key]?.role === 'stopped' ? NONE : UNKNOWN));

const formatVersion = (member: MemberStatus, name: keyof MemberStatus['running']): string =>
  formatPair(member, member.running[name], member.installed[name]);

function formatNorthd(member: MemberStatus): string {
  const { running, installed } = member;
  const idle = running.northd === null && installed.northd !== null;
  return idle ? `${NONE} (${installed.northd})` : formatVersion(member, 'northd');
}

type Column = [heading: string, format: (member: MemberStatus) => string];

/** Only those that these members can fill. */
function listColumns({ backend, members }: Status): Column[] {
  const keys = [...new Set(members.flatMap(({ databases }) => Object.keys(databases)))];
  const columns: Column[] = [
    ['NODE', ({ node }) => node],
    ['ROLE', ({ role }) => role],
    ['SYNC', ({ sync }) => sync ?? NONE],
  ];
  if (keys.length === 0) return columns;
  for (const key of keys) {
    columns.push([
      `${/^[ns]b$/.test(key) ? key.toUpperCase() : key} SCHEMA`,
      (member) => formatSchema(member, key),
    ]);
  }
  if (backend === 'pacemaker') columns.push(['POSITION', (member) => formatPositions(member, keys)]);
  for (const key of backend === 'raft' ? keys : []) {
    columns.push([`${key.toUpperCase()} INDEX`, (member) => formatIndex(member, key)]);
  }
  columns.push(['OVS', (member) => formatVersion(member, 'ovs')]);
  if (keys.includes('sb')) columns.push(['NORTHD', formatNorthd]);
  if (backend === 'raft') return columns;
  columns.push([
    'BATON',
    (member) => (member.running.baton ? formatVersion(member, 'baton') : (member.installed.baton ?? UNKNOWN)),
  ]);
  if (members.some(({ installed }) => installed.image)) {
    columns.push(['IMAGE', ({ installed }) => installed.image ?? UNKNOWN]);
  }
  return columns;
}

function formatMembers(status: Status): string[] {
  const columns = listColumns(status);
  const table = formatTable([
    columns.map(([heading]) => heading),
    ...status.members.map((member) => columns.map(([, format]) => format(member))),
  ]);
  const legend = table.some((line) => /[(?]/.test(line));
  return legend
    ? [...table, `In brackets: installed, where that is not what runs. ${UNKNOWN}: unknown.`]
    : table;
}

function formatDatabases(databases: Status['databases']): string[] {
  const rows = Object.values(databases).map((each) => {
    const { name, leader, term, index, live, electionTimerMilliseconds: timer, voters, clusterId } = each;
    const stale = voters.filter((voter) => voter.stale).length;
    return [
      ...[name, leader ?? NONE, String(term ?? UNKNOWN), String(index ?? UNKNOWN), live?.version ?? UNKNOWN],
      `${voters.length}${stale > 0 ? ` (${stale} stale)` : ''}`,
      timer === null ? UNKNOWN : `${timer} ms`,
      clusterId?.slice(0, 4) ?? UNKNOWN,
    ];
  });
  const headings = ['DATABASE', 'LEADER', 'TERM', 'INDEX', 'SCHEMA', 'VOTERS', 'TIMER', 'CLUSTER'];
  return rows.length > 0 ? ['', ...formatTable([headings, ...rows])] : [];
}

function formatClaims(claims: ClaimStatus[]): string[] {
  const rows = claims.map(({ name, kind, to, from, by, satisfied, why }) => [
    name,
    kind,
    [to !== null && `on ${to}`, from !== null && `off ${from}`].filter(Boolean).join(', '),
    by,
    `${satisfied ? 'yes' : 'no'}: ${why}`,
  ]);
  return rows.length > 0
    ? ['', ...formatTable([['CLAIM', 'KIND', 'MASTER', 'BY', 'SATISFIED'], ...rows])]
    : [];
}

export function formatFindings(title: string, findings: Finding[]): string[] {
  const lines = findings.flatMap(({ code, node, why, mend }) => [
    `  ${node === null ? '' : `${node}: `}${why} [${code}]`,
    ...(mend === null ? [] : [`    $ ${mend}`]),
  ]);
  return lines.length > 0 ? ['', title, ...lines] : [];
}

export function formatStatus(status: Status): string[] {
  const { resource, health, converged, master, vip, locations } = status;
  const verdict = {
    healthy: converged ? 'healthy' : 'no known problem',
    degraded: 'DEGRADED',
    'no-master': status.backend === 'raft' ? 'NO LEADER' : 'NO MASTER',
  };
  const summary = [
    `${resource}: ${verdict[health]}${converged ? ', converged' : ''}`,
    ...(master === null ? [] : [`master on ${master}`]),
    ...(vip ? [`VIP ${vip.address} ${vip.node === null ? 'not started' : `on ${vip.node}`}`] : []),
  ];
  return [
    summary.join('; '),
    '',
    ...formatMembers(status),
    ...formatDatabases(status.databases),
    ...formatClaims(status.claims),
    ...formatUpdate(status.update),
    ...(locations ? ['', `Snapshot locations: ${formatCounts(locations)}`] : []),
    ...formatCensus(status.chassis),
    ...formatFindings('Problems', status.problems),
    ...formatFindings('Notes', status.notes),
  ];
}
