import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  recogniseReleases,
  warnOfJump,
  warnOfSchemaJump,
} from '../../../../orchestrator/core/decide/ovn-releases';
import { identifySchema, parseSchema } from '../../../../schemas/ovsdb-schema';
import { hasReleases, releaseFolder } from '../../../shared-data';

test.each([
  ['22.03.0', '24.03.2', undefined],
  ['22.03.8', '23.06.0', undefined],
  ['23.03.1', '24.03.0', undefined],
  ['20.06.2', '22.03.0', undefined],
  ['26.03.0', '28.03.0', undefined],
  ['23.06.0', '23.06.4', undefined],
  ['22.03.0', '24.09.0', 'version-jump'],
  ['22.03.0', '26.03.0', 'version-jump'],
  ['23.06.4', '23.09.0', 'version-jump'],
  ['20.03.0', '20.06.0', 'version-jump'],
  ['21.12.0', '24.03.0-1ubuntu1', 'version-jump'],
  ['23.09.0', '23.06.4', 'version-downgrade'],
  ['23.09.0', '23.09.90', undefined],
  ['22.03.90', '24.09.0', undefined],
  ['2.12.0', '24.09.0', undefined],
  [undefined, '24.09.0', undefined],
])('%s to %s: %s', (from, to, code) => {
  expect(warnOfJump(from, to)?.code).toBe(code);
});

describe.skipIf(!hasReleases)("with OVN's released schemas", () => {
  const identify = (release: string, key: string) =>
    identifySchema(parseSchema(readFileSync(join(releaseFolder(release), `ovn-${key}.ovsschema`), 'utf8')));
  const step = (from: string, to: string) =>
    ['nb', 'sb'].map((key) => ({ key, from: identify(from, key), to: identify(to, key) }));

  test('each of the known releases is recognised', () => {
    const releases = readdirSync(releaseFolder('.')).filter((name) => /^\d/.test(name) && name <= '26.03.0');
    expect(releases.length).toBeGreaterThan(20);
    for (const release of releases)
      expect(recogniseReleases(identify(release, 'nb'), identify(release, 'sb'))).toContain(release);
  });

  test.each([
    ['23.06.4', '23.09.0', 'version-jump'],
    ['23.09.0', '23.06.4', 'version-downgrade'],
    ['23.03.0', '23.06.0', 'version-jump'],
    ['22.12.0', '23.03.0', undefined],
    ['22.03.0', '24.03.0', undefined],
  ])('the schemas of %s and %s: %s', (from, to, code) => {
    expect(warnOfSchemaJump(step(from, to))?.code).toBe(code);
  });

  test('unknown schemas give no warning, whatever their versions', () => {
    const patched = step('22.03.0', '26.03.0').map((each) => ({
      ...each,
      to: { ...each.to, hash: 'patched' },
    }));
    expect(warnOfSchemaJump(patched)).toBeUndefined();
  });
});
