import * as z from 'zod/mini';
import type { SchemaId, Versions } from '../../../../schemas/member-report';
import { identifySchema, type OvsdbSchema, parseSchema } from '../../../../schemas/ovsdb-schema';
import { type Peer, type RaftServer, RECORD_PREFIX } from '../../../../schemas/raft';
import { readRecord, valueOf } from '../../../../schemas/record';
import { parseClusterStatus } from './cluster-status';

export interface ServerAnswer extends Omit<RaftServer, 'inSync'> {
  /** Whom its file last listed, or was told to join. Only for a server that did not answer. */
  filed: Pick<Peer, 'id' | 'address'>[];
  remotes: string[];
  /** An index that its log has reached, or 0. */
  reached?: number;
  /** As the server gives it. */
  liveSchema?: string;
}

/** What one node said of itself. */
export interface NodeAnswer {
  hostname: string;
  servers: Record<string, ServerAnswer>;
  installed: Versions;
  runningNorthd?: string;
  /** The whole `external_ids` of its Northbound's global row; null if there is no such row yet. */
  externalIds?: [string, string][] | null;
  heartbeat?: { token: string; time: number };
  holdsConversion: boolean;
}

const ServerRows = z.tuple([
  z.object({ rows: z.array(z.object({ connected: z.boolean(), schema: z.unknown() })) }),
]);
const StringMap = z.tuple([z.literal('map'), z.array(z.tuple([z.string(), z.string()]))]);
const GlobalRows = z.tuple([z.object({ rows: z.array(z.object({ external_ids: StringMap })) })]);
const MonitoredRow = z.object({ data: z.tuple([z.tuple([z.string(), z.literal('initial'), StringMap])]) });

/** A cluster keeps every column on disk, and so drops `ephemeral` from the schema that it is given. */
export function clusterSchema(schema: OvsdbSchema): OvsdbSchema {
  const copy = structuredClone(schema);
  for (const { columns } of Object.values(copy.tables))
    for (const column of Object.values(columns)) column.ephemeral = false;
  return copy;
}

/** Undefined if `text` is no schema. */
export function identifyClustered(text: string): SchemaId | undefined {
  try {
    return identifySchema(clusterSchema(parseSchema(text)));
  } catch {
    return undefined;
  }
}

const readVersion = (text: string): string | undefined => /^.* (\d\S*)/.exec(text)?.[1];

/** A later record overrides the header. */
function readFile(text: string): Pick<ServerAnswer, 'cid' | 'sid' | 'address' | 'filed' | 'remotes'> {
  const last = (name: string): string =>
    [...text.matchAll(new RegExp(`^"${name}":(.*)$`, 'gm'))].at(-1)?.[1] ?? '';
  const strings = (name: string): string[] =>
    [...last(name).matchAll(/"([^"]*)"/g)].map(([, each = '']) => each);
  const filed = [...last('(?:prev_)?servers').matchAll(/"(\w{4})[\w-]*":"([^"]*)"/g)];
  return {
    cid: strings('cluster_id')[0],
    sid: strings('server_id')[0],
    address: strings('local_address')[0],
    filed: filed.map(([, id = '', address = '']) => ({ id, address })),
    remotes: strings('remote_addresses'),
  };
}

function readStorage(magic: string, bytes: string): RaftServer['storage'] {
  if (magic === 'OVSDB CLUSTER') return 'clustered';
  if (magic.startsWith('OVSDB JSON')) return 'standalone';
  return bytes === '' ? 'missing' : 'unknown';
}

type Identify = typeof identifyClustered;

function readServer(part: (name: string) => string, identify: Identify): ServerAnswer {
  const [file = '', socket = '', controlSocket = '', pidfile = '', schemaFile = ''] =
    part('paths').split('\n');
  const status = parseClusterStatus(part('status'));
  const row = valueOf(readRecord(ServerRows, part('row')))?.[0].rows[0];
  const liveSchema = typeof row?.schema === 'string' ? row.schema : undefined;
  const state = part('state');
  const { cid, sid, address, remotes, filed } = status ? { ...status, filed: [] } : readFile(part('file'));
  return {
    state: state === 'running' || state === 'busy' ? state : 'stopped',
    paths: { file, socket, controlSocket, pidfile, schemaFile },
    storage: readStorage(part('magic'), part('bytes')),
    bytes: part('bytes') ? Number(part('bytes')) : undefined,
    ...{ cid, sid, address, filed, status, liveSchema },
    remotes: sid === undefined && part('remote') ? [`tcp:${part('remote')}:0`] : remotes,
    reached: status?.lastIndex ?? Number(/^"prev_index":(\d+)/m.exec(part('file'))?.[1] ?? 0),
    connected: status !== undefined && row?.connected === true,
    live: liveSchema === undefined ? undefined : identify(liveSchema),
    installed: identify(part('installed')),
    version: readVersion(part('version')),
    words: part('words').split('\n').filter(Boolean),
    isInconsistent: /^status: (?!ok$)/.test(part('storage')),
    outdated: part('program').endsWith(' (deleted)'),
    withoutFile: part('local') ? (part('remote') ? 'join' : 'found') : undefined,
    unit: (part('local') && part('unit')) || undefined,
  };
}

/** `identify` may remember its answers: members mostly have the same schemas, look after look. */
export function readNodeAnswer(
  text: string,
  keys: string[],
  identify: Identify = identifyClustered,
): NodeAnswer {
  const pieces = text.split(/^@@ (.+)$/m);
  const part = (name: string): string => {
    const at = pieces.findIndex((piece, index) => index % 2 === 1 && piece === name);
    return at < 0 ? '' : (pieces[at + 1] ?? '').trim();
  };
  const rows = valueOf(readRecord(GlobalRows, part('records')))?.[0].rows;
  const monitored = valueOf(readRecord(MonitoredRow, part('monitored records')))?.data[0][2];
  const [, token, time] = /^(\w+)\.(\d+)$/.exec(part('heartbeat')) ?? [];
  return {
    hostname: part('host'),
    servers: Object.fromEntries(
      keys.map((key) => [key, readServer((name) => part(`${key} ${name}`), identify)]),
    ),
    installed: { ovs: readVersion(part('ovs')), northd: readVersion(part('northd')) },
    runningNorthd: readVersion(part('running northd')),
    externalIds: rows ? (rows[0]?.external_ids[1] ?? null) : monitored?.[1],
    heartbeat: token === undefined ? undefined : { token, time: Number(time) },
    holdsConversion: part('hold') !== '',
  };
}

export const pickRecords = (externalIds: [string, string][] | null): Record<string, string> =>
  Object.fromEntries(
    (externalIds ?? []).flatMap(([key, value]) =>
      key.startsWith(RECORD_PREFIX) ? [[key.slice(RECORD_PREFIX.length), value]] : [],
    ),
  );
