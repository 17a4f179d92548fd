import { expect, test } from 'vitest';
import { type Conversion, estimatePause, type Site } from '../../../../orchestrator/core/decide/pause';
import { formatEstimate } from '../../../../orchestrator/core/terminal/pause';

const handOver = (seconds: number, converted = false) => ({
  to: 'n2',
  term: 2,
  converted,
  noMasterMilliseconds: seconds * 1000,
});

/** The Southbound has `megabytes` and `clients`, beside a Northbound with next to nothing. */
const buildSite = (megabytes: number, clients = 2, ...past: number[]): Site => ({
  isBundle: false,
  databases: [
    { bytes: 20_000, clients: 2 },
    { bytes: megabytes * 1e6, clients },
  ],
  handOvers: past.map((seconds) => handOver(seconds)),
});

const say = (site: Site, conversion: Conversion = 'none') => formatEstimate(estimatePause(site, conversion)!);

test.each<[string, Site, Conversion, number[], string]>([
  ['small', buildSite(0.03), 'none', [0.39, 0.57], '0.2s to 1.5s'],
  ['small, with a past', buildSite(0.03, 2, 0.4, 0.45), 'none', [0.47, 0.57], '0.2s to 1.5s'],
  ['large', buildSite(58), 'none', [0.66, 1.18], '0.2s to 1.5s'],
  ['small, converting', buildSite(0.03), { milliseconds: 40 }, [0.83, 1.47], '0.3s to 2.7s'],
  ['large, converting', buildSite(58), { milliseconds: 8900 }, [16, 22], '13.6s to 38.1s'],
  ['large, before a rehearsal', buildSite(58), 'unrehearsed', [16, 22], '12.4s to 35s'],
  ['50 clients', buildSite(5.8, 52), 'none', [0.65, 0.93, 7.7], '0.2s to 19.5s'],
  ['50 clients, large', buildSite(58, 52), 'none', [33, 91], '0.3s to 3m24s'],
  ['a bundle', { ...buildSite(0.03), isBundle: true }, 'none', [5.6, 6.8], '2s to 10s'],
])('the range holds what was measured: %s', (_, site, conversion, measured, range) => {
  const { leastMilliseconds, mostMilliseconds } = estimatePause(site, conversion)!;
  expect(leastMilliseconds).toBeLessThan(Math.min(...measured) * 1000);
  expect(mostMilliseconds).toBeGreaterThan(Math.max(...measured) * 1000);
  expect(say(site, conversion).split(' (')[0]).toBe(range);
});

test('a long probe leaves more clients to be paced', () => {
  const withProbe = (megabytes: number, probeMilliseconds: number) =>
    estimatePause({ ...buildSite(megabytes, 52), probeMilliseconds }, 'none')?.mostMilliseconds;
  expect([5000, 60_000, 0].map((probe) => withProbe(5.8, probe))).toEqual([19_500, 5900, 5900]);
  expect([60_000, 0].map((probe) => withProbe(58, probe))).toEqual([176_000, 45_000]);
});

test('slow hand-overs raise the range, until five quick ones have followed', () => {
  expect(say(buildSite(1, 2, 4, 8))).toBe('2.8s to 12.5s (1 MB, 4 clients, 2 past hand-overs)');
  expect(say(buildSite(1, 2, 8, 0.5, 0.5, 0.5, 0.5))).toMatch(/^0.3s to 12.5s/);
  expect(say(buildSite(1, 2, 8, 0.5, 0.5, 0.5, 0.5, 0.5))).toMatch(/^0.3s to 1.5s/);
});

test('a past conversion, or a time in which the resource was stopped, says nothing of the next hand-over', () => {
  const site = { ...buildSite(1), handOvers: [handOver(22, true), handOver(3600)] };
  expect(say(site)).toBe('0.2s to 1.5s (1 MB, 4 clients, no hand-over on record)');
});

test('what is unknown is named, and a conversion of unknown size gets no range', () => {
  const site = { isBundle: false, databases: [{ bytes: 1e6 }, {}], handOvers: [] };
  expect(say(site)).toBe('0.2s to 1.5s (size unknown, clients unknown, no hand-over on record)');
  expect(estimatePause(site, 'unrehearsed')).toBeNull();
  expect(estimatePause({ ...site, databases: [] }, 'unrehearsed')).toBeNull();
});
