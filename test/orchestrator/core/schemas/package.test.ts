import { randomBytes } from 'node:crypto';
import { copyFileSync, mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, afterEach, describe, expect, test, vi } from 'vitest';
import { readPairs, readSchemaSet } from '../../../../orchestrator/core/schemas/files';
import { hasProgram } from '../../cli/terminal/pty';
import { BUILDERS, buildPackage } from './packages';

const folder = mkdtempSync(join(tmpdir(), 'baton-test-'));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => void vi.unstubAllEnvs());

const schema = (name: string, version = '1.0.0') => `${JSON.stringify({ name, version, tables: {} })}\n`;
const ovn = (version: string) => ({
  'usr/share/ovn/ovn-nb.ovsschema': schema('OVN_Northbound', version),
  'usr/share/ovn/ovn-sb.ovsschema': schema('OVN_Southbound', version),
  'usr/share/ovn/ovn-ic-nb.ovsschema': schema('OVN_IC_Northbound', version),
  'usr/share/z/filler': randomBytes(500_000),
});
const SOUTH = [{ name: 'OVN_Southbound', schemaFile: '/usr/share/ovn/ovn-sb.ovsschema' }];
const unpacked = (file: string, path: string) => join(dirname(file), 'root', path);

const listPairs = async (...sides: Parameters<typeof readPairs>) =>
  (await readPairs(...sides)).map(({ older, newer }) => `${older.name} ${older.version} ${newer.version}`);

const expectRefused = (file: string, why: string | RegExp) =>
  expect(readSchemaSet(file, SOUTH)).rejects.toMatchObject({ exit: 2, message: expect.stringMatching(why) });

for (const [kind, builder] of Object.entries(BUILDERS)) {
  describe.skipIf(!hasProgram(builder))(`a .${kind} (needs ${builder})`, () => {
    const build = (files) => buildPackage(kind, folder, files);

    test('is compared with a package, a folder or a file', async () => {
      const [older, newer] = [build(ovn('1.0.0')), build(ovn('2.0.0'))];
      const both = ['OVN_Northbound 1.0.0 2.0.0', 'OVN_Southbound 1.0.0 2.0.0'];
      expect(await listPairs(older, newer)).toEqual(both);
      expect(await listPairs(unpacked(older, 'usr/share/ovn'), newer)).toEqual(both);
      expect(await listPairs(older, unpacked(newer, 'usr/share/ovn/ovn-sb.ovsschema'))).toEqual([both[1]]);
      expect(await listPairs(older, newer, SOUTH)).toEqual([both[1]]);
    });

    test("may hold other schemas than OVN's", async () => {
      const file = build({ 'opt/a.ovsschema': schema('Depot'), 'opt/doc/a.ovsschema': schema('Depot') });
      expect(await listPairs(unpacked(file, 'opt'), file)).toEqual(['Depot 1.0.0 1.0.0']);
      await expectRefused(file, /central\.\w+: expected one schema of OVN_Southbound, and found none/);
    });

    test('gives the schemas to rehearse with, under any name', async () => {
      const file = join(folder, `-it's a.${kind}.1`);
      copyFileSync(build(ovn('2.0.0')), file);
      const [found, ...others] = await readSchemaSet(file, SOUTH);
      expect([found?.text.trim(), others]).toEqual([schema('OVN_Southbound', '2.0.0').trim(), []]);
    });

    test.each([
      ['holds no \\*.ovsschema file', { 'opt/README': 'none' }],
      ['schemas are over 4 MB', { 'opt/a.ovsschema': ' '.repeat(20 << 20) }],
      ['ends in the middle of a schema', { 'opt/a.ovsschema': '{"name":' }],
      ['does not accept it: version', { 'opt/a.ovsschema': schema('OVN_Southbound', '1') }],
    ])('is refused: %s', (why, files) => expectRefused(build(files), why));

    test('is refused if it is cut short, no package, or too large', async () => {
      const file = build(ovn('1.0.0'));
      truncateSync(file, readFileSync(file).length - 100_000);
      await expectRefused(file, /cannot read it: .*exit \d/);
      writeFileSync(file, '<html>Not Found</html>\n'.repeat(100));
      await expectRefused(file, /cannot read it: .*exit \d/);
      truncateSync(file, 257 << 20);
      await expectRefused(file, 'over 256 MB');
    });

    test('names the tool that is missing', async () => {
      const file = build(ovn('1.0.0'));
      vi.stubEnv('PATH', folder);
      await expectRefused(file, /(dpkg-deb|rpm2archive) is needed to read it: install (dpkg|rpm),/);
    });
  });
}
