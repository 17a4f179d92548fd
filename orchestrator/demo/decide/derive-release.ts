import * as z from 'zod/mini';
import { formatJson, parseJson } from '../../../schemas/json';

const Columns = z.looseObject({ columns: z.record(z.string(), z.unknown()) });
const Southbound = z.looseObject({
  version: z.string(),
  tables: z.looseObject({ SB_Global: Columns, Encap: Columns }),
});
const EncapType = z.object({
  type: z.object({ key: z.object({ enum: z.tuple([z.literal('set'), z.array(z.string())]) }) }),
});

/**
 * The Southbound schema of a made-up next release. Encap.type allows one more value, which changes the
 * column's type, so neither schema replicates from the other. SB_Global gains a column. Every row stays
 * valid, and northd, which checks only that its own columns exist, does not notice.
 */
export function deriveSouthbound(text: string): string {
  const schema = z.parse(Southbound, parseJson(text));
  const { SB_Global: global, Encap: encap } = schema.tables;
  const [, tunnels] = z.parse(EncapType, encap.columns.type).type.key.enum;
  const [major = 0, minor = 0] = schema.version.split('.').map(Number);
  const novelty = `demo_${minor + 1}`;
  encap.columns.type = { type: { key: { type: 'string', enum: ['set', [...tunnels, novelty]] } } };
  global.columns[novelty] = { type: 'string' };
  return `${formatJson({ ...schema, version: `${major}.${minor + 1}.0`, cksum: undefined }, 2)}\n`;
}
