import { intersectSchemas } from '../../../schemas/common-schema';
import { isProxyOpen, startSchemaProxy } from '../../lib/ovsdb/schema-proxy';
import type { DatabaseSpec } from '../../lib/protocol/spec';
import { runFile } from '../../lib/system/run-folder';
import type { Proxies, Setting } from './ports';
import { keysInUse } from './server-keys';

/** The watcher may be flushing a large file. */
const PATIENCE_MILLISECONDS = 10_000;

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
    isOpen: (database) => isProxyOpen(pathOf(database), PATIENCE_MILLISECONDS),
  };
}
