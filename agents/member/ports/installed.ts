import { readFileSync } from 'node:fs';
import * as z from 'zod/mini';
import { parseJson } from '../../../schemas/json';
import { SchemaId, type Versions } from '../../../schemas/member-report';
import { identifySchema, parseSchema } from '../../../schemas/ovsdb-schema';
import type { DatabaseSpec, MemberSpec } from '../../lib/protocol/spec';
import type { Deadline } from '../../lib/system/deadline';
import { codeOf, messageOf } from '../../lib/system/errors';
import { stampOf } from '../../lib/system/files';
import { readImageId } from '../../lib/system/image';
import { findTool, runTool } from '../../lib/system/run-tool';
import { BATON_VERSION } from '../../lib/system/version';
import { Ocf, OcfError } from '../../ocf/exit-codes';
import { parseVersion } from '../rules/report';
import { cache, readCached } from './cache';
import { checkKeys } from './server-keys';

export function readInstalledSchema({ schemaFile, name }: DatabaseSpec): { id: SchemaId; json: unknown } {
  try {
    const text = readFileSync(schemaFile, 'utf8');
    const schema = parseSchema(text);
    if (schema.name !== name) throw new Error(`it is for ${schema.name}, not ${name}`);
    return { id: identifySchema(schema), json: parseJson(text) };
  } catch (error) {
    const why = codeOf(error) === 'ENOENT' ? 'it is not installed' : messageOf(error);
    throw new OcfError(Ocf.notInstalled, `cannot use ${schemaFile}: ${why}`);
  }
}

/** A package may be replaced under a running member, so what is missing is reported, not fatal. */
export function findInstalledSchema(database: DatabaseSpec): { id: SchemaId; json: unknown } | undefined {
  try {
    return readInstalledSchema(database);
  } catch {
    return undefined;
  }
}

export function identifyInstalledSchema(database: DatabaseSpec): SchemaId | undefined {
  const key = `installed ${database.name} ${stampOf(database.schemaFile) ?? ''}`;
  const known = readCached(SchemaId, key);
  if (known) return known;
  const found = findInstalledSchema(database);
  return found && cache(key, found.id);
}

async function readVersion(program: string, deadline: Deadline): Promise<string | undefined> {
  const file = findTool(program);
  if (file === undefined) return undefined;
  const key = `version ${stampOf(file) ?? ''}`;
  const known = readCached(z.string(), key);
  if (known) return known;
  const found = await runTool(file, ['--version'], deadline).then(parseVersion, () => undefined);
  return found && cache(key, found);
}

export async function readInstalledVersions(spec: MemberSpec, deadline: Deadline): Promise<Versions> {
  const [ovs, northd] = await Promise.all(
    ['ovsdb-server', spec.northdProgram].map(async (program) => program && readVersion(program, deadline)),
  );
  return { ovs, northd, baton: BATON_VERSION, image: readImageId() };
}

export async function checkInstalled(spec: MemberSpec, deadline: Deadline): Promise<void> {
  spec.databases.forEach(readInstalledSchema);
  checkKeys(spec);
  const programs = [
    'ovsdb-server',
    'ovsdb-tool',
    'flock',
    ...(spec.companion ? [spec.companion.program] : []),
  ];
  try {
    await Promise.all(programs.map((program) => runTool(program, ['--version'], deadline)));
  } catch (error) {
    throw new OcfError(Ocf.notInstalled, messageOf(error));
  }
}
