import { expect, test } from 'vitest';
import { shareMemory } from '../../../../../agents/member/rules/conversion-pace';
import {
  listGroups,
  listMemoryFiles,
  computeAvailable,
  computeSpare,
} from '../../../../../agents/lib/system/decide/spare-memory';

const V2 =
  '35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate,memory_recursiveprot';
const v1 = (root: string) =>
  `37 36 0:33 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu\n40 36 0:36 ${root} /m rw - cgroup cgroup rw,memory`;
const [SLICE, UNIT] = ['/sys/fs/cgroup/system.slice', '/sys/fs/cgroup/system.slice/pacemaker.service'];
const IN_UNIT = '0::/system.slice/pacemaker.service\n';
const unified = (folder: string, max: string, high = 'max') => ({
  [`${folder}/memory.max`]: `${max}\n`,
  [`${folder}/memory.high`]: `${high}\n`,
  [`${folder}/memory.current`]: '900\n',
  [`${folder}/memory.stat`]: 'anon 500\nfile 400\nshmem 100\ninactive_file 200\nactive_file 100\n',
});
const legacy = (folder: string) => ({
  [`${folder}/memory.limit_in_bytes`]: '1000\n',
  [`${folder}/memory.usage_in_bytes`]: '900\n',
  [`${folder}/memory.stat`]:
    'inactive_file 1\nactive_file 1\ntotal_inactive_file 200\ntotal_active_file 100\n',
});

test.for<[string, string, string, Record<string, string>, number]>([
  ['no limit', IN_UNIT, V2, unified(UNIT, 'max'), 2048],
  ["the unit's MemoryMax", IN_UNIT, V2, unified(UNIT, '1000'), 400],
  ["the unit's MemoryHigh", IN_UNIT, V2, unified(UNIT, '1000', '700'), 100],
  ["the slice's limit", IN_UNIT, V2, { ...unified(UNIT, '1000'), ...unified(SLICE, '800') }, 200],
  ['a limit above the machine', IN_UNIT, V2, unified(UNIT, '9000'), 2048],
  ['a limit that is passed', IN_UNIT, V2, unified(UNIT, 'max', '10'), 0],
  ["a container's own root", '0::/\n', V2, unified('/sys/fs/cgroup', '1000'), 400],
  ['cgroup v1', '4:memory:/a/b\n1:cpu:/\n0::/\n', `${V2}\n${v1('/')}`, legacy('/m/a'), 400],
  ['a container on cgroup v1', '4:memory:/pod/b\n', v1('/pod/b'), legacy('/m'), 400],
  ["another's cgroup", '4:memory:/a\n', v1('/pod/b'), legacy('/m'), 2048],
])('the memory that is available with %s', ([, membership, mounts, files, bytes]) => {
  const groups = listGroups(membership, mounts);
  const all = { '/proc/meminfo': 'MemFree:  1 kB\nMemAvailable:    2 kB\n', ...files };
  const read = (file: string) => (listMemoryFiles(groups).includes(file) ? all[file] : undefined);
  expect(computeAvailable(groups, read)).toBe(bytes);
});

test('a tool leaves a tenth of it, and at least 64 MiB', () => {
  expect([10e9, 100 << 20, 1e6].map(computeSpare)).toEqual([9e9, 36 << 20, 0]);
  expect(computeSpare(computeAvailable([], () => undefined))).toBe(Infinity);
});

test('databases convert side by side only if an equal share is ample for each', () => {
  expect(shareMemory(4e9, [1e6, 60e6])).toBe(2e9);
  expect(shareMemory(3e9, [1e6, 60e6])).toBeUndefined();
  expect(shareMemory(3e9, [60e6])).toBe(3e9);
});
