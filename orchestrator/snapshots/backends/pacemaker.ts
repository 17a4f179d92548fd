import type { Cib } from '../../../agents/lib/cib/cib';
import { findOperation, readTimeout } from '../../../agents/lib/cib/operations';
import { readStored, storing } from '../../../agents/lib/cib/records';
import { requirePrimitive } from '../../../agents/lib/cib/resources';
import { readInstalledText } from '../../../agents/lib/ovsdb/helper-database';
import type { DatabaseSpec } from '../../../agents/lib/protocol/spec';
import { messageOf } from '../../../agents/lib/system/errors';
import { Locations, locationsKey, Validation, validationAttribute } from '../../../schemas/location';
import { findMaster, type Member } from '../../../schemas/observed';
import { identifySchema, parseSchema } from '../../../schemas/ovsdb-schema';
import { specifyResource } from '../../backends/pacemaker/databases';
import { specifyOnHost } from '../../backends/pacemaker/host-files';
import type { Observation } from '../../backends/pacemaker/observe';
import { readSite } from '../../backends/pacemaker/site';
import { requireMember } from '../../core/backend';
import { isRunning } from '../../core/decide/members';
import { Refusal } from '../../core/exit';
import { readSchemaText, type SchemaText } from '../../core/schemas/files';
import { listRehearsalSources, listSources } from '../decide/sources';
import { copyDatabase, withPeer } from '../peer';
import { PrivateRecord } from '../private-record';
import { judge } from '../rehearsal/decide/judge';
import { measureRoom } from '../rehearsal/room';
import type { SnapshotBackend, Order, Stage } from './backend';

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

/** The time that Pacemaker gives the resource's promote. Where a rule may or may not apply, the least that it could be. */
export function readPromoteTimeout(cib: Cib, resource: string): number {
  const primitive = requirePrimitive(cib, resource);
  return readTimeout(primitive, findOperation(primitive, 'promote'));
}

function copy({ resource }: Observation, { source, database, to, signal }: Order): Promise<void> {
  const { vip } = specifyResource(resource);
  return copyDatabase({ ...source, resource: resource.id, vip, database, signal }, to);
}

function openStage(seen: Observation): Stage {
  const { cib, cluster, resource } = seen;
  const isBundle = resource.parent.kind === 'bundle';
  return {
    findLive(key) {
      const live = findMaster(cluster)?.report?.databases[key]?.live;
      if (live) return live;
      throw new Refusal({ code: 'no-master', why: 'there is no master whose data could be rehearsed on' });
    },
    listSources: (here) => listRehearsalSources(cluster, here),
    copy: (order) => copy(seen, order),
    async readInstalled(node, here, signal) {
      // A bundle's schemas are in its image, and only its member can give them.
      const member = node === here && !isBundle ? undefined : requireRunning(seen, node);
      const found: SchemaText[] = [];
      for (const database of specifyResource(resource).databases)
        found.push(
          await (member ? fetchSchema(seen, member, database, signal) : readSchemaText(database.schemaFile)),
        );
      return found;
    },
    adapt: (schema) => schema,
    judge: async (databases, here, isOwn) =>
      judge({
        resource: resource.id,
        site: await readSite(seen),
        databases,
        promoteTimeoutMilliseconds: readPromoteTimeout(cib, resource.id),
        room: isBundle ? undefined : measureRoom(specifyResource(resource).databases, here, isOwn),
      }),
  };
}

export function openPacemaker(seen: Observation): SnapshotBackend {
  const { cib, cluster, resource } = seen;
  const name = locationsKey(resource.id);
  return {
    specify: () => specifyOnHost(seen),
    history: Object.values(cluster.floor?.positions ?? {})[0]?.history,
    locations: { name, stored: readStored(cib, Locations, name) },
    putLocations: (record) => [storing(cib, resource.id, name, record)],
    openValidations: (location) =>
      new PrivateRecord(Validation, validationAttribute(resource.id, location), 10_000),
    listSources: (here) => listSources(cluster, here),
    noSource: { code: 'no-master', why: 'there is no master, so no copy is known to be current' },
    copy: (order) => copy(seen, order),
    rehearsal: openStage(seen),
  };
}
