import type { Deadline } from '../../../agents/deadline';
import { messageOf } from '../../../agents/errors';
import { OVN_DATABASES } from '../../../agents/ovndb-layout';
import { ConnectionError } from '../../../agents/ovsdb/json-rpc';
import type { Lab } from '../lab';
import { compareCopies, type Copy } from './decide/compare';
import { readCopy } from './read-copy';

export interface Member {
  node: string;
  holdsVip: boolean;
  /** Each database's copy, or why it could not be read. */
  copies: Record<'nb' | 'sb', Copy | string>;
}

export interface Comparison {
  /** Every member runs, and holds the same schemas and rows. */
  equal: boolean;
  /** Against the member with the VIP, or else the first that runs. */
  differences: { node: string; database: string; how: string }[];
}

async function readMember(lab: Lab, node: string): Promise<Member> {
  if (!lab.isOn(node)) return { node, holdsVip: false, copies: { nb: 'powered off', sb: 'powered off' } };
  // Not /var/run: that link would be resolved from the host's root.
  const folder = `${lab.locate(node)}/root/run/ovn`;
  const read = ({ key, name }: (typeof OVN_DATABASES)[number]): Promise<Copy | string> =>
    readCopy({ path: `${folder}/ovn${key}_db.sock` }, name).catch((error: unknown) =>
      error instanceof ConnectionError ? 'not running' : messageOf(error),
    );
  const [vip, nb, sb] = await Promise.all([
    lab.exec(node, ['ip', '-oneline', 'address', 'show', 'to', lab.vip], { reject: false }),
    read(OVN_DATABASES[0]),
    read(OVN_DATABASES[1]),
  ]);
  return { node, holdsVip: vip.stdout !== '', copies: { nb, sb } };
}

export function compareMembers(members: Member[], nodes: readonly string[]): Comparison {
  const vipFirst = members.toSorted((a, b) => Number(b.holdsVip) - Number(a.holdsVip));
  const differences = OVN_DATABASES.flatMap(({ key, title }) => {
    const reference = vipFirst.map(({ copies }) => copies[key]).find((copy) => typeof copy !== 'string');
    return members
      .filter(({ node }) => nodes.includes(node))
      .flatMap(({ node, copies: { [key]: copy } }) => {
        const phrases = typeof copy === 'string' ? [copy] : compareCopies(reference ?? copy, copy);
        return phrases.map((how) => ({ node, database: title, how }));
      });
  });
  return { equal: differences.length === 0, differences };
}

/** Reads all members, again and again until those on `nodes` are equal or the time is up. */
export async function drainMembers(
  lab: Lab,
  nodes: readonly string[],
  deadline: Deadline,
): Promise<Member[]> {
  let members: Member[] = [];
  await deadline.until(async () => {
    members = await Promise.all(lab.nodes.map((node) => readMember(lab, node)));
    return compareMembers(members, nodes).equal;
  }, 500);
  return members;
}
