import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  listConcerned,
  listHosts,
  packHosts,
  planBatches,
  unpackHosts,
} from '../../../../../../orchestrator/operations/update/chassis/decide/batches';

const chassisOn = (hostname: string, name = hostname) => ({
  name,
  uuid: name,
  hostname,
  remote: false,
  atLeast: 2209,
});
const nameHosts = (count: number) =>
  Array.from({ length: count }, (_, at) => `compute-${String(at).padStart(4, '0')}.example.org`);

test('every host goes once, the canary alone, and no two gateways of one group together', () => {
  const groups = fc.array(fc.uniqueArray(fc.nat(29), { maxLength: 5 }), { maxLength: 8 });
  const property = fc.property(groups, fc.integer({ min: 1, max: 12 }), (numbers, size) => {
    const names = nameHosts(30);
    const gateways = numbers.map((group) => group.map((at) => names[at]!));
    const hosts = listHosts(
      names.map((name) => chassisOn(name)),
      gateways,
      { members: [] },
    );
    const batches = planBatches(hosts, size).map((batch) => batch.map(({ hostname }) => hostname));
    expect(batches.flat().sort()).toEqual(names);
    expect(batches[0]).toHaveLength(1);
    if (new Set(gateways.flat()).size < 30) expect(gateways.flat()).not.toContain(batches[0]![0]);
    for (const batch of batches) {
      expect(batch.length).toBeLessThanOrEqual(size);
      for (const group of gateways)
        expect(batch.filter((name) => group.includes(name)).length).toBeLessThan(2);
    }
  });
  fc.assert(property, { seed: 17, numRuns: 100 });
});

test('central nodes that are chassis too never go together, and a host with two chassis goes once', () => {
  const chassis = [chassisOn('n1.example.org'), chassisOn('n2'), chassisOn('z', 'z1'), chassisOn('z', 'z2')];
  const batches = planBatches(
    listHosts(chassis, [], { members: [{ node: 'n1' }, { node: 'n2.example.org' }] }),
    10,
  );
  expect(batches.map((batch) => batch.map((host) => host.chassis))).toEqual([
    [['z1', 'z2']],
    [['n1.example.org']],
    [['n2']],
  ]);
});

test('an exclusion takes a whole host out, and what is remote or no ovn-controller is never in', () => {
  const others = [
    { ...chassisOn('far'), remote: true },
    { ...chassisOn('switch'), atLeast: undefined },
  ];
  const chassis = [
    chassisOn('a', 'a1'),
    chassisOn('a', 'a2'),
    chassisOn('rack2-1'),
    chassisOn('b'),
    ...others,
  ];
  expect(listConcerned(chassis, ['a1', 'rack2-*']).map(({ name }) => name)).toEqual(['b']);
});

test('the record holds thousands of finished hosts in a kilobyte', () => {
  const names = nameHosts(5000);
  for (const count of [0, 1, 2777, 5000]) {
    const packed = packHosts(names.slice(count >> 1, count), packHosts(names.slice(0, count >> 1)));
    expect(packed.length).toBeLessThanOrEqual(1024);
    expect([...unpackHosts(packed, names)].sort()).toEqual(names.slice(0, count));
  }
});

test('a host that appears among the finished ones is not taken for finished, and few are done again', () => {
  const [names, late] = [nameHosts(5000), 'compute-0100b.example.org'];
  const done = unpackHosts(packHosts(names.slice(0, 3000)), [...names.slice(1), late].sort());
  expect(done.has(late)).toBe(false);
  expect([...done].filter((name) => name >= names[3000]!)).toEqual([]);
  expect(done.size).toBeGreaterThan(2900);
});
