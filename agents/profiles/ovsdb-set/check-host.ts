import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { reduceSchema } from '../../../schemas/ovsdb-schema';
import { codeOf, messageOf } from '../../lib/system/errors';
import { readInstalledSchema } from '../../member/ports/installed';
import { type DatabaseSpec, type MemberSpec, positionColumnOf } from '../../lib/protocol/spec';
import { Ocf, OcfError } from '../../ocf/exit-codes';
import { inspectDatabaseFile } from '../../lib/ovsdb/database-file';
import { readKeys } from '../../lib/ovsdb/key-files';
import { judgeSchema } from './decide/judge-schema';

/** What a Unix socket's address holds, less the ending of the agent's own socket. */
const LONGEST_SOCKET = 107 - '.baton'.length;

const MAGIC = 'OVSDB ';

function checkSchema(database: DatabaseSpec): string | undefined {
  try {
    const schema = reduceSchema(readInstalledSchema(database).json);
    return judgeSchema(schema, { ...database, positionColumn: positionColumnOf(database) });
  } catch (error) {
    throw new OcfError(Ocf.notInstalled, `schemas: ${messageOf(error)}`);
  }
}

/** A power cut may leave a file short, or full of zeros. */
function beginsAsDatabase(file: string): boolean {
  const [descriptor, head] = [openSync(file, 'r'), Buffer.alloc(MAGIC.length)];
  try {
    readSync(descriptor, head, 0, head.length, 0);
  } finally {
    closeSync(descriptor);
  }
  return MAGIC.startsWith(head.toString('latin1').split('\0')[0] ?? '');
}

/** Start would set such a file aside, and after a slip in a typed path it is someone else's. */
function checkFile({ file, name }: DatabaseSpec): string | undefined {
  try {
    if (!statSync(file).isFile() || !beginsAsDatabase(file)) return `files: ${file} is no OVSDB file`;
    const foreign = inspectDatabaseFile(file, name) === 'foreign';
    return foreign ? `files: ${file} holds another database than ${name}` : undefined;
  } catch (error) {
    return codeOf(error) === 'ENOENT' ? undefined : `files: ${messageOf(error)}`;
  }
}

function checkSocket({ socket }: DatabaseSpec): string | undefined {
  const fits = Buffer.byteLength(socket) <= LONGEST_SOCKET;
  return fits ? undefined : `run_dir: a socket's path may have ${LONGEST_SOCKET} bytes, unlike ${socket}`;
}

function checkKeys({ tls }: DatabaseSpec): string | undefined {
  try {
    if (tls) readKeys(tls);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** Throws, naming the parameter, if what the parameters say does not fit what is on this host. */
export function checkSet({ databases }: MemberSpec): void {
  for (const check of [checkSchema, checkFile, checkSocket, checkKeys]) {
    for (const database of databases) {
      const why = check(database);
      if (why !== undefined) throw new OcfError(Ocf.badArguments, why);
    }
  }
}
