/** Gives a file's text, or undefined if there is none. */
export type Read = (file: string) => string | undefined;

/** The files of a cgroup's memory controller, and the lines of its memory.stat that count what the kernel can drop. */
const CONTROLLERS = {
  cgroup2: { limits: ['memory.max', 'memory.high'], usage: 'memory.current', cache: '' },
  cgroup: { limits: ['memory.limit_in_bytes'], usage: 'memory.usage_in_bytes', cache: 'total_' },
};
type Version = keyof typeof CONTROLLERS;

export const MEMINFO = '/proc/meminfo';
export const MOUNTINFO = '/proc/self/mountinfo';

/** Left to all else that runs, and to the pages that a tool writes. */
const RESERVE = { share: 0.1, leastBytes: 64 << 20 };

export interface Group {
  folder: string;
  version: Version;
}

/** The cgroups that may limit a process's memory: its own and all above it. `membership` is its /proc/PID/cgroup. */
export function listGroups(membership: string, mountinfo: string): Group[] {
  const paths = { cgroup2: /^0::(.*)$/m, cgroup: /^\d+:(?:\w+,)*memory(?:,\w+)*:(.*)$/m };
  const mounts = /^(?:\S+ ){3}(\S+) (\S+) .* - (?:(cgroup2) |cgroup \S+ \S*\bmemory\b)/gm;
  return [...mountinfo.matchAll(mounts)].flatMap(([, root = '', mount = '', unified]) => {
    const version: Version = unified ? 'cgroup2' : 'cgroup';
    const path = paths[version].exec(membership)?.[1];
    // A container is shown only its own part of the tree.
    if (path === undefined || !path.startsWith(root)) return [];
    const names = path.slice(root.length).split('/').filter(Boolean);
    const folders = [mount, ...names.map((_, at) => [mount, ...names.slice(0, at + 1)].join('/'))];
    return folders.map((folder) => ({ folder, version }));
  });
}

/** All that `computeAvailable` reads. */
export const listMemoryFiles = (groups: Group[]): string[] => [
  MEMINFO,
  ...groups.flatMap(({ folder, version }) =>
    [...CONTROLLERS[version].limits, CONTROLLERS[version].usage, 'memory.stat'].map(
      (name) => `${folder}/${name}`,
    ),
  ),
];

const readField = (text: string | undefined, name: string): number =>
  Number(new RegExp(`^${name}:?\\s+(\\d+)`, 'm').exec(text ?? '')?.[1]);

function computeGroupRoom({ folder, version }: Group, read: Read): number[] {
  const { limits, usage, cache } = CONTROLLERS[version];
  const stat = read(`${folder}/memory.stat`);
  const droppable = readField(stat, `${cache}active_file`) + readField(stat, `${cache}inactive_file`);
  const used = Number(read(`${folder}/${usage}`)) - (droppable || 0);
  return limits.map((name) => Number(read(`${folder}/${name}`)) - used);
}

/** The bytes that can be had before the kernel must swap or kill. Infinity where nothing tells. */
export function computeAvailable(groups: Group[], read: Read): number {
  const amounts = [
    readField(read(MEMINFO), 'MemAvailable') * 1024,
    ...groups.flatMap((group) => computeGroupRoom(group, read)),
  ];
  return Math.max(0, Math.min(...amounts.filter((amount) => !Number.isNaN(amount))));
}

/** What a tool may take of that. */
export const computeSpare = (available: number): number =>
  Math.max(0, Math.floor(Math.min(available * (1 - RESERVE.share), available - RESERVE.leastBytes)));

/** Something else is taking the reserve. */
export const isRunningOut = (available: number): boolean => available < RESERVE.leastBytes / 2;
