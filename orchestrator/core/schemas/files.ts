import { createReadStream, existsSync } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { JsonStream } from '../../../agents/lib/ovsdb/json-stream';
import { OVN_DATABASES } from '../../../agents/lib/ovsdb/ovn-layout';
import type { DatabaseSpec } from '../../../agents/lib/protocol/spec';
import { codeOf, messageOf } from '../../../agents/lib/system/errors';
import type { SchemaPair } from '../../../schemas/compare-schemas';
import {
  type OvsdbSchema,
  parseRawSchema,
  type RawSchema,
  reduceSchema,
} from '../../../schemas/ovsdb-schema';
import { findSchemaFault } from '../../../schemas/schema-rules';
import { UsageError } from '../exit';
import { findPackage, type Package, unpackSchemas } from './package';

/** OVN's largest schema has about 50 kB. */
const MOST_MEGABYTES = 4;
const MOST_BYTES = MOST_MEGABYTES * 2 ** 20;

/** PowerShell's `>` writes UTF-16. */
function decode(bytes: Buffer): string {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  return new TextDecoder(encoding).decode(bytes);
}

/** A schema with the text that ovsdb-tool can be given, and where that came from. */
export interface SchemaText {
  schema: OvsdbSchema;
  text: string;
  origin: string;
}

function checkSchema(text: string, origin: string): SchemaText {
  const json = parseRawSchema(text);
  const schema = reduceSchema(json);
  const fault = findSchemaFault(json as RawSchema);
  if (fault !== undefined) throw new Error(`ovsdb-tool does not accept it: ${fault}`);
  return { schema, text, origin };
}

/** `file` may be a pipe, so the limit is on what is read. */
export async function readSchemaText(file: string): Promise<SchemaText> {
  try {
    const bytes = await buffer(createReadStream(file, { end: MOST_BYTES }));
    if (bytes.subarray(0, 6).toString() === 'OVSDB ') {
      throw new Error('a database, not a schema; ovsdb-client get-schema prints the schema of a running one');
    }
    if (bytes.length > MOST_BYTES) throw new Error(`over ${MOST_MEGABYTES} MB, too large for a schema`);
    return checkSchema(decode(bytes), file);
  } catch (error) {
    throw new UsageError(`${file}: ${codeOf(error) === 'ENOENT' ? 'no such file' : messageOf(error)}`);
  }
}

const readSchemaFile = async (file: string): Promise<OvsdbSchema> => (await readSchemaText(file)).schema;

/** Reads schemas that follow one another, as `cat` gives them. */
export async function readSchemaStream(
  input: AsyncIterable<Buffer> | Buffer[],
  origin: string,
): Promise<SchemaText[]> {
  const [stream, texts] = [new JsonStream(), [] as string[]];
  let bytes = 0;
  try {
    for await (const chunk of input) {
      bytes += chunk.length;
      if (bytes > MOST_BYTES) throw new Error(`over ${MOST_MEGABYTES} MB, too large for schemas`);
      try {
        texts.push(...stream.push(chunk));
      } catch {
        throw new Error('not JSON');
      }
    }
    if (stream.isInObject) throw new Error('not JSON: it ends in the middle of a schema');
    return texts.map((text) => checkSchema(text, origin));
  } catch (error) {
    throw new UsageError(`${origin}: ${messageOf(error)}`);
  }
}

async function readPackage(found: Package): Promise<SchemaText[]> {
  const bytes = await unpackSchemas(found, MOST_BYTES).catch((error: unknown) => {
    throw new UsageError(`${found.file}: ${messageOf(error)}`);
  });
  const schemas = await readSchemaStream([bytes], `a schema in ${found.file}`);
  // A package may ship one file in two places.
  if (schemas.length > 0) return [...new Map(schemas.map((each) => [each.text.trim(), each])).values()];
  const hint = "OVN's are in its central package, such as ovn-central";
  throw new UsageError(`${found.file}: this package holds no *.ovsschema file; ${hint}`);
}

export function pickSchema(schemas: SchemaText[], name: string, holder?: string): SchemaText {
  const [found, ...others] = schemas.filter(({ schema }) => schema.name === name);
  if (found && others.length === 0) return found;
  const why = `expected one schema of ${name}, and found ${found ? 'several' : 'none'}`;
  throw new UsageError(holder === undefined ? why : `${holder}: ${why}`);
}

const isFolder = (path: string): Promise<boolean> =>
  stat(path).then(
    (found) => found.isDirectory(),
    () => false,
  );

/** A database, and the file that its schema is installed as. In any other folder the file has the same name. */
export type SchemaPlace = Pick<DatabaseSpec, 'name' | 'schemaFile'>;

const OVN_PLACES: SchemaPlace[] = OVN_DATABASES.map(({ key, name }) => ({
  name,
  schemaFile: `ovn-${key}.ovsschema`,
}));

const fileIn = (folder: string, { schemaFile }: Pick<SchemaPlace, 'schemaFile'>): string =>
  join(folder, basename(schemaFile));

/** The schemas of `places`, from a folder or a package. */
export async function readSchemaSet(folder: string, places: SchemaPlace[]): Promise<SchemaText[]> {
  const packaged = await findPackage(folder);
  if (packaged) {
    const schemas = await readPackage(packaged);
    return places.map(({ name }) => pickSchema(schemas, name, folder));
  }
  if (!(await isFolder(folder))) {
    const names = places.map(({ schemaFile }) => basename(schemaFile)).join(' and ');
    const what = existsSync(folder)
      ? 'not a folder, a .deb or an .rpm'
      : 'not a folder or a file that exists';
    throw new UsageError(`${folder}: ${what}; give the one that holds ${names}`);
  }
  const found: SchemaText[] = [];
  for (const place of places) {
    const each = await readSchemaText(fileIn(folder, place));
    if (each.schema.name !== place.name)
      throw new UsageError(`${each.origin}: a schema of ${each.schema.name}, not of ${place.name}`);
    found.push(each);
  }
  return found;
}

/** OVN's two, unless the folders hold other schemas and neither of those. */
async function listSchemaFiles(folders: string[]): Promise<Pick<SchemaPlace, 'schemaFile'>[]> {
  const names = (await Promise.all(folders.map((folder) => readdir(folder)))).flat();
  const schemas = [...new Set(names.filter((name) => name.endsWith('.ovsschema')))].sort();
  const isOvn = schemas.length === 0 || OVN_PLACES.some(({ schemaFile }) => schemas.includes(schemaFile));
  return isOvn ? OVN_PLACES : schemas.map((schemaFile) => ({ schemaFile }));
}

async function readPair(oldFile: string, newFile: string): Promise<SchemaPair> {
  const [older, newer] = [await readSchemaFile(oldFile), await readSchemaFile(newFile)];
  if (older.name === newer.name) return { older, newer };
  throw new UsageError(
    `these are different databases: ${oldFile} is ${older.name}, and ${newFile} is ${newer.name}`,
  );
}

/** Those of a folder's schemas that may be of the databases `names`. A package keeps no names of files to go by. */
async function searchFolder(folder: string, names: string[], places = OVN_PLACES): Promise<SchemaText[]> {
  const known = places.filter(({ name }) => names.includes(name));
  if (known.length === names.length) return readSchemaSet(folder, known);
  const files = (await readdir(folder)).filter((name) => name.endsWith('.ovsschema'));
  return Promise.all(files.map((file) => readSchemaText(join(folder, file))));
}

/** What a file or a package holds. A folder is searched later, once it is known for what. */
async function readSide(path: string): Promise<{ held?: SchemaText[]; isFile?: true }> {
  const packaged = await findPackage(path);
  if (packaged) return { held: await readPackage(packaged) };
  return (await isFolder(path)) ? {} : { held: [await readSchemaText(path)], isFile: true };
}

/** A file's database; or else the resource's; or else OVN's two, unless the packages hold others and neither of those. */
async function pairByDatabase(
  oldPath: string,
  newPath: string,
  places?: SchemaPlace[],
): Promise<SchemaPair[]> {
  const sides = [await readSide(oldPath), await readSide(newPath)] as const;
  const file = sides.find(({ isFile }) => isFile);
  const offered = (file ? [file] : sides).flatMap(({ held = [] }) => held.map(({ schema }) => schema.name));
  const isOvn = OVN_PLACES.some(({ name }) => offered.includes(name));
  const wanted = file ? undefined : (places ?? (isOvn ? OVN_PLACES : undefined));
  const names = wanted?.map(({ name }) => name) ?? [...new Set(offered)].sort();
  const older = sides[0].held ?? (await searchFolder(oldPath, names, places));
  const newer = sides[1].held ?? (await searchFolder(newPath, names, places));
  return names.map((name) => ({
    older: pickSchema(older, name, oldPath).schema,
    newer: pickSchema(newer, name, newPath).schema,
  }));
}

/**
 * Each path is a schema file, a folder or a package. A file is compared with its like in the other two. `places` are a
 * resource's, and say which of their schemas are meant.
 */
export async function readPairs(
  oldPath: string,
  newPath: string,
  places?: SchemaPlace[],
): Promise<SchemaPair[]> {
  if ((await findPackage(oldPath)) ?? (await findPackage(newPath)))
    return pairByDatabase(oldPath, newPath, places);
  const [oldIsFolder, newIsFolder] = [await isFolder(oldPath), await isFolder(newPath)];
  if (!oldIsFolder && !newIsFolder) return [await readPair(oldPath, newPath)];
  if (oldIsFolder && newIsFolder) {
    const pairs: SchemaPair[] = [];
    for (const place of places ?? (await listSchemaFiles([oldPath, newPath])))
      pairs.push(await readPair(fileIn(oldPath, place), fileIn(newPath, place)));
    return pairs;
  }
  const [folder, file] = oldIsFolder ? [oldPath, newPath] : [newPath, oldPath];
  const single = await readSchemaFile(file);
  const place = (places ?? OVN_PLACES).find(({ name }) => name === single.name) ?? { schemaFile: file };
  const other = await readSchemaFile(fileIn(folder, place));
  if (other.name !== single.name) throw new UsageError(`${folder} holds no schema of ${single.name}`);
  return [oldIsFolder ? { older: other, newer: single } : { older: single, newer: other }];
}
