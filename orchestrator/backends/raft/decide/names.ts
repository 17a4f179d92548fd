import * as z from 'zod/mini';
import type { Asked } from './consensus';

export const NAMES_KEY = 'names';

/** The members' names by the hosts of their addresses, as the last update knew them. */
export const Names = z.record(z.string(), z.string());
export type Names = z.infer<typeof Names>;

const isUsable = (name: string | undefined): name is string =>
  name !== undefined && /^\w[\w.-]*$/.test(name) && !/^localhost\b/.test(name);

/**
 * A node's own host name, or else the one that is `remembered`, or else its address. The names in `fixed` stay whatever
 * a node says: an unfinished update's record has them.
 */
export function nameNodes<T extends Asked>(
  nodes: T[],
  fixed: Names,
  remembered: Names,
): (T & { node: string })[] {
  const preferred = nodes.map(
    ({ host, answer }) => fixed[host] ?? [answer?.hostname, remembered[host]].find(isUsable) ?? host,
  );
  return nodes.map((asked, at) => {
    const name = preferred[at] ?? asked.host;
    const isShared = preferred.indexOf(name) !== preferred.lastIndexOf(name);
    return { ...asked, node: isShared && fixed[asked.host] === undefined ? asked.host : name };
  });
}
