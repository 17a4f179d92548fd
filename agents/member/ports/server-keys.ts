import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Problem } from '../../../schemas/member-report';
import { holdKeys, keysAt } from '../../lib/ovsdb/held-keys';
import { readKeys } from '../../lib/ovsdb/key-files';
import type { DatabaseSpec, KeyFiles, MemberSpec } from '../../lib/protocol/spec';
import { messageOf } from '../../lib/system/errors';
import { runFile } from '../../lib/system/run-folder';
import type { ActionContext } from '../../ocf/agent';
import { Ocf, OcfError } from '../../ocf/exit-codes';

const folderOf = (context: ActionContext): string => runFile(context, 'keys');
const linkOf = (context: ActionContext, { key }: DatabaseSpec): string => join(folderOf(context), key);

/** Key files are each node's own, so a fault in them rules out this node alone. */
export function checkKeys({ databases }: MemberSpec): void {
  try {
    for (const { tls } of databases) if (tls) readKeys(tls);
  } catch (error) {
    throw new OcfError(Ocf.badArguments, messageOf(error));
  }
}

/** Takes up renewed key files. A member whose files are not usable goes on with the keys that it has. */
export function renewKeys(context: ActionContext, database: DatabaseSpec): Problem[] {
  try {
    if (database.tls && holdKeys(linkOf(context, database), database.tls))
      context.log.info(`loaded the keys of ${database.name}`);
    return [];
  } catch (error) {
    return [{ code: 'keys-unusable', why: messageOf(error) }];
  }
}

/** The keys for this member's own sessions. */
export function keysInUse(context: ActionContext, database: DatabaseSpec): KeyFiles | undefined {
  const link = linkOf(context, database);
  return database.tls && (existsSync(link) ? keysAt(link) : database.tls);
}

/** The keys for a server that is about to start. */
export function requireKeys(context: ActionContext, database: DatabaseSpec): KeyFiles | undefined {
  const [problem] = renewKeys(context, database);
  if (problem && !existsSync(linkOf(context, database))) throw new OcfError(Ocf.badArguments, problem.why);
  return keysInUse(context, database);
}

export function dropKeys(context: ActionContext): void {
  rmSync(folderOf(context), { recursive: true, force: true });
}
