/** Where one of OVN's databases is, or could be, on this node. */
export interface Places {
  /** The file that ovn-ctl takes when it is told nothing, as under the stock agent. */
  usual: string;
  /** - served: an agent has kept the database there, whether or not the file is left */
  usualState: 'served' | 'present' | 'absent';
  /** What OVN's units name instead. */
  units: string[];
  /** The files that hold data, each once: among the usual one, the units' and those of other builds of OVN. */
  holding: string[];
}

/** `doubt` is why no server may start on it. Pacemaker keeps 128 characters of that. */
export interface Choice {
  file: string;
  doubt?: string;
}

export function chooseFile({ usual, usualState, units, holding }: Places): Choice {
  const others = holding.filter((file) => file !== usual);
  const ofUnits = others.filter((file) => units.includes(file));
  const rivals = usualState === 'served' ? [] : [...(usualState === 'present' ? [usual] : []), ...ofUnits];
  if (rivals.length > 1) {
    const doubt = `${rivals.join(' and ')} are different files of one database: move away what is not to be served`;
    return { file: usual, doubt };
  }
  const file = rivals[0] ?? (usualState === 'served' ? usual : (units[0] ?? usual));
  const [stray] = others;
  if (holding.includes(file) || stray === undefined) return { file };
  const doubt = `${stray} holds data, and ${usual} none: make that a link to it, or move the data away`;
  return { file: usual, doubt };
}
