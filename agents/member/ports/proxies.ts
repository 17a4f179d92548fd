import { intersectSchemas } from '../../../schemas/common-schema';
import { withSession } from '../../lib/ovsdb/json-rpc';
import { startSchemaProxy } from '../../lib/ovsdb/schema-proxy';
import type { DatabaseSpec } from '../../lib/protocol/spec';
import { runFile } from '../../lib/system/run-folder';
import type { Proxies, Setting } from './ports';
import { keysInUse } from './server-keys';

export function openProxies(setting: Setting): Proxies {
  const pathOf = ({ key }: DatabaseSpec): string => runFile(setting, `${key}.proxy`);
  return {
    targetOf: (database) => `unix:${pathOf(database)}`,
    check: intersectSchemas,
    start: (database, endpoint, schema, onEnd) =>
      startSchemaProxy({
        path: pathOf(database),
        source: { ...endpoint, tls: keysInUse(setting, database) },
        database: database.name,
        replaceSchema: (old) => intersectSchemas(old, schema),
        onEnd,
      }),
    isOpen: (database, deadline) =>
      withSession({ path: pathOf(database) }, deadline, () => Promise.resolve(true)).catch(() => false),
  };
}
