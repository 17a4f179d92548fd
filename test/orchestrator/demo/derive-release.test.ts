import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { deriveSouthbound } from '../../../orchestrator/demo/decide/derive-release';
import { chooseReleases } from '../../../orchestrator/demo/releases';
import { compareSchemas } from '../../../schemas/compare-schemas';
import { parseSchema } from '../../../schemas/ovsdb-schema';

const RELEASES = join(import.meta.dirname, '../../../../shared/ovn-schemas');
const BREAKING = { newFollowsOld: false, oldFollowsNew: false };

test('the derived Southbound has a higher version, keeps every value valid, and replicates neither way', () => {
  const text = JSON.stringify({
    name: 'OVN_Southbound',
    version: '20.27.3',
    cksum: '1 2',
    tables: {
      SB_Global: { columns: { nb_cfg: { type: 'integer' } } },
      Encap: { columns: { type: { type: { key: { type: 'string', enum: ['set', ['geneve', 'vxlan']] } } } } },
    },
  });
  const derived = deriveSouthbound(text);
  const next = parseSchema(derived);
  expect(derived).not.toContain('cksum');
  expect(next.version).toBe('20.28.0');
  expect(next.tables.Encap?.columns.type?.key.enum).toEqual(['"demo_28"', '"geneve"', '"vxlan"']);
  expect(compareSchemas([{ older: parseSchema(text), newer: next }])).toMatchObject(BREAKING);
});

test.skipIf(!existsSync(RELEASES))(
  'a breaking release can be derived from each in ../shared/ovn-schemas',
  () => {
    const releases = readdirSync(RELEASES).filter((entry) => /^\d/.test(entry));
    expect(releases).not.toEqual([]);
    for (const release of releases) {
      const { from, to } = chooseReleases({ from: join(RELEASES, release) });
      expect(compareSchemas([{ older: from.sb.schema, newer: to.sb.schema }]), release).toMatchObject(
        BREAKING,
      );
    }
  },
);
