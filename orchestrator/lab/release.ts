import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../agents/lib/system/errors';
import { OVN_DATABASES } from '../../agents/lib/ovsdb/ovn-layout';
import { type OvsdbSchema, parseSchema } from '../../schemas/ovsdb-schema';
import { UsageError } from '../core/exit';

interface SchemaFile {
  file: string;
  text: string;
  schema: OvsdbSchema;
}

/** What the lab knows of an OVN release: its two schemas. */
export type Release = Record<'nb' | 'sb', SchemaFile>;

export function readRelease(folder: string): Release {
  const read = ({ key, name }: (typeof OVN_DATABASES)[number]): SchemaFile => {
    const file = `ovn-${key}.ovsschema`;
    try {
      const text = readFileSync(join(folder, file), 'utf8');
      const schema = parseSchema(text);
      if (schema.name !== name) throw new Error(`it describes ${schema.name}, not ${name}`);
      return { file, text, schema };
    } catch (error) {
      throw new UsageError(`cannot use ${join(folder, file)}: ${messageOf(error)}`);
    }
  };
  return { nb: read(OVN_DATABASES[0]), sb: read(OVN_DATABASES[1]) };
}
