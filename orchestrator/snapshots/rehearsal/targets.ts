import { messageOf } from '../../../agents/lib/system/errors';
import type { DatabaseSpec } from '../../../agents/lib/protocol/spec';
import { readInstalledText } from '../../../agents/lib/ovsdb/helper-database';
import type { Member } from '../../../schemas/observed';
import { identifySchema, parseSchema } from '../../../schemas/ovsdb-schema';
import { specifyResource } from '../../backends/pacemaker/databases';
import type { Observation } from '../../backends/pacemaker/observe';
import { requireMember } from '../../core/backend';
import { isRunning } from '../../core/decide/members';
import { Refusal } from '../../core/exit';
import { readSchemaSet, readSchemaText, type SchemaText } from '../../core/schemas/files';
import { withPeer } from '../peer';

/** The schema that a running member reports as installed. */
async function fetchSchema(
  seen: Observation,
  member: Member,
  database: DatabaseSpec,
  signal?: AbortSignal,
): Promise<SchemaText> {
  const [{ node }, { key, schemaFile }] = [member, database];
  const reported = member.report?.databases[key]?.installed;
  if (!reported)
    throw new Refusal({
      code: 'no-installed-schema',
      why: `the ${key} schema on ${node} is missing or damaged`,
    });

  // A hash names the content, so this node's file is as good as that one's.
  const own = await readSchemaText(schemaFile).catch(() => undefined);
  if (own && identifySchema(own.schema).hash === reported.hash) return own;

  const peer = { resource: seen.resource.id, member, database, signal };
  const text = await withPeer(peer, readInstalledText).catch((error: unknown) => {
    signal?.throwIfAborted();
    const hint =
      member.role === 'master' || member.sync === 'in-sync' ? '' : '; try again once it is in sync';
    throw new Error(`cannot get the schemas that ${node} has installed: ${messageOf(error)}${hint}`);
  });
  const found =
    text === undefined ? undefined : { schema: parseSchema(text), text, origin: `${node}'s ${key} schema` };
  if (found && identifySchema(found.schema).hash === reported.hash) return found;
  throw new Refusal({
    code: 'package-replaced',
    why: `the package on ${node} was replaced while its member ran, so its new schemas cannot be read from here; run this on ${node}, or restart that member`,
  });
}

function requireRunning({ cluster }: Observation, node: string): Member {
  const member = requireMember(cluster, node);
  if (isRunning(member) && member.report) return member;
  const why = `the member on ${node} is not running, so its schemas cannot be read from here; run this on ${node}`;
  throw new Refusal({ code: 'not-running', why });
}

/** The schemas to convert to: in a folder or a package, installed on a member's node or on this one, or already read. */
export type Target =
  { folder: string } | { node: string } | { installed: 'here' } | { schemas: SchemaText[] };

export async function readTarget(
  seen: Observation,
  target: Target,
  here: string,
  signal?: AbortSignal,
): Promise<SchemaText[]> {
  if ('schemas' in target) return target.schemas;
  const { databases } = specifyResource(seen.resource);
  if ('folder' in target) return readSchemaSet(target.folder, databases);
  // A bundle's schemas are in its image, and only its member can give them.
  const inBundle = seen.resource.parent.kind === 'bundle';
  const node = 'node' in target ? target.node : here;
  const member = node === here && !inBundle ? undefined : requireRunning(seen, node);
  const found: SchemaText[] = [];
  for (const database of databases)
    found.push(
      await (member ? fetchSchema(seen, member, database, signal) : readSchemaText(database.schemaFile)),
    );
  return found;
}
