import type { Deadline } from '../../../agents/lib/system/deadline';
import { messageOf } from '../../../agents/lib/system/errors';
import { ConnectionError } from '../../../agents/lib/ovsdb/json-rpc';
import type { Lab } from '../lab';
import type { LedgerDatabase, LedgerTarget } from './databases';
import { compareCopies, type Copy } from './decide/compare';
import { readCopy } from './read-copy';

export interface Member {
  node: string;
  /** Behind a load balancer: listens for clients. */
  holdsVip: boolean;
  /** Each database's copy, or why it could not be read. */
  copies: Record<string, Copy | string>;
}

export interface Comparison {
  /** Every member runs, and holds the same schemas and rows. */
  equal: boolean;
  /** Against the leader or the member with the VIP, or else the first that runs. */
  differences: { node: string; database: string; how: string }[];
}

export interface Route extends LedgerTarget {
  /** The address is a load balancer's, so no node holds it. */
  balanced: boolean;
}

async function readMember(
  lab: Lab,
  { addresses, databases, balanced }: Route,
  node: string,
): Promise<Member> {
  const on = lab.isOn(node);
  const [address = '', ...others] = addresses;
  const read = async ({ socket, name }: LedgerDatabase): Promise<Copy | string> => {
    if (!on) return 'powered off';
    // The link /var/run would be resolved from the host's root.
    const path = `${lab.locate(node)}/root${socket.replace(/^\/var\/run\//, '/run/')}`;
    return readCopy({ path }, name).catch((error: unknown) =>
      error instanceof ConnectionError ? 'not running' : messageOf(error),
    );
  };
  const findVip = balanced
    ? ['ss', '--no-header', '--listening', '--tcp', `sport = :${databases[0]?.port ?? 0}`]
    : ['ip', '-oneline', 'address', 'show', 'to', address];
  const [vip, copies] = await Promise.all([
    on && others.length === 0 ? lab.exec(node, findVip, { reject: false }) : { stdout: '' },
    Promise.all(databases.map(async (database) => [database.key, await read(database)] as const)),
  ]);
  return { node, holdsVip: vip.stdout !== '', copies: Object.fromEntries(copies) };
}

export const findLeading = (members: Member[], key: string): Member | undefined =>
  members.find(({ copies: { [key]: copy } }) => typeof copy === 'object' && copy.leads);

/** The member whose copy of a database counts. */
export const findAuthority = (members: Member[], key: string): Member | undefined =>
  findLeading(members, key) ?? members.find(({ holdsVip }) => holdsVip);

export function compareMembers(
  databases: readonly LedgerDatabase[],
  members: Member[],
  nodes: readonly string[],
): Comparison {
  const differences = databases.flatMap(({ key, title }) => {
    const reference = [findAuthority(members, key), ...members]
      .map((member) => member?.copies[key])
      .find((copy) => typeof copy === 'object');
    return members
      .filter(({ node }) => nodes.includes(node))
      .flatMap(({ node, copies: { [key]: copy = 'not read' } }) => {
        const phrases = typeof copy === 'string' ? [copy] : compareCopies(reference ?? copy, copy);
        return phrases.map((how) => ({ node, database: title, how }));
      });
  });
  return { equal: differences.length === 0, differences };
}

/** Reads all members, again and again until those on `nodes` are equal or the time is up. */
export async function drainMembers(
  lab: Lab,
  route: Route,
  nodes: readonly string[],
  deadline: Deadline,
): Promise<Member[]> {
  let members: Member[] = [];
  await deadline.until(async () => {
    members = await Promise.all(lab.nodes.map((node) => readMember(lab, route, node)));
    return compareMembers(route.databases, members, nodes).equal;
  }, 500);
  return members;
}
