import { findMaster, type Member, type Observed } from '../../../../schemas/observed';

export interface Source {
  member: Member;
  through: 'file' | 'peer-listener';
}

/** Where the real data can be copied from, the least disturbing first: a server stalls while it gives a copy. */
export function listSources(cluster: Observed, here: string): Source[] {
  const master = findMaster(cluster);
  const current = [...cluster.members.filter(({ sync }) => sync === 'in-sync'), ...(master ? [master] : [])];
  // A bundle's files are not at the host's paths, where stale ones may lie.
  const local = cluster.parent.kind === 'bundle' ? [] : current.filter(({ node }) => node === here);
  return [
    ...local.map((member): Source => ({ member, through: 'file' })),
    ...current.map((member): Source => ({ member, through: 'peer-listener' })),
  ];
}
