import { createHash, randomUUID } from 'node:crypto';
import type { FileHandle } from 'node:fs/promises';
import { basename } from 'node:path';
import { CLUSTER_MAGIC, formatHeader } from '../../../agents/lib/ovsdb/database-file';
import { listRecords, readChunks, readText, type Span, withFile } from '../../../agents/lib/ovsdb/records';
import { messageOf } from '../../../agents/lib/system/errors';
import { formatJson, parseJson } from '../../../schemas/json';
import type { RawSchema } from '../../../schemas/ovsdb-schema';
import { splitAnswers } from '../../core/decide/answers';
import type { Nodes } from '../../nodes/nodes';
import type { Seat } from './decide/seats';
import { onMember } from './node-script';

export type { Seat };

// A new file is staged beside the one that is served, and takes its place only once that one's server has stopped.
//
// Every member of a new cluster gets the same data and the same list of voters, in the header that ovsdb(5) describes.
// So none has to join, and the new cluster gains its majority with the very file that costs the old one its own.

/** Left free for the databases that are being served meanwhile. */
const RESERVE_BYTES = 16 << 20;
/** A large file takes a while to reach the disk. */
const DISK_LIMIT = 10 * 60_000;

export interface Founding {
  /** A compacted standalone file on this machine. */
  seed: string;
  /** The voters. */
  seats: Seat[];
  electionTimer: number;
  /** The highest index that a cluster which this one replaces is known to have reached. */
  after?: number;
  signal?: AbortSignal;
}

/** `beside FILE` sets $file, $own and $staged. A staged file gets its owner from the old one, or from their folder. */
export const BESIDE = `beside() { file=$(readlink -m -- "$1"); own=\${file%/*}/baton; staged=$own/\${file##*/}.restore; }
prepare() { mkdir -p -- "\${file%/*}" && umask 077 && mkdir -p -- "$own" && rm -f -- "$staged" "$staged.part" || exit; }
finish() {
  model=$file; [ -e "$model" ] || model=\${file%/*}
  chown -h --reference="$model" -- "$staged.part" && chmod 640 -- "$staged.part" && sync -- "$staged.part" &&
    mv -fT -- "$staged.part" "$staged"
}
room() {
  free=$(($(stat -f -c '%a * %S' -- "$own")))
  [ "$free" -ge $(($1 + ${RESERVE_BYTES})) ] || fail "\${file%/*} has $((free >> 20)) MiB free, and needs $(($1 + ${RESERVE_BYTES} >> 20))"
}`;

/** The file, and the length of what comes. */
const RECEIVE = `${BESIDE}
beside "$1"; prepare; room "$2"; set -C
cat >"$staged.part" && [ "$(stat -c %s -- "$staged.part")" = "$2" ] && finish || { rm -f -- "$staged.part"; exit 1; }`;

/** The file, how large it will grow, the cluster's id, and the rest of what `join-cluster` takes. */
const JOIN = `${BESIDE}
beside "$1"; prepare; room "$2"; cid=$3; shift 3
ovsdb-tool --cid="$cid" join-cluster "$staged.part" "$@" && finish`;

/** The time, and then `KEY=FILE` for each database. Wherever it is cut short, an old file is in its place or on the shelf. */
const PLACE = `${BESIDE}
stamp=$1; shift
for pair; do
  locate "\${pair%%=*}"; ! runs || fail 'something has started its servers again'
  beside "\${pair#*=}"; [ -f "$staged" ] || [ -f "$file" ] || fail "$staged is gone"
done
for pair; do
  beside "\${pair#*=}"; kept=$own/set-aside/$stamp-\${file##*/}
  [ -f "$staged" ] && [ -e "$file" ] || continue
  (umask 077; mkdir -p -- "\${kept%/*}") && { [ "$file" -ef "$kept" ] || ln -T -- "$file" "$kept"; } &&
    sync -- "$kept" "\${kept%/*}" "$own" || exit
  echo "kept:$kept"
done
for pair; do beside "\${pair#*=}"; [ ! -f "$staged" ] || mv -fT -- "$staged" "$file" || exit; done
for pair; do beside "\${pair#*=}"; sync -- "\${file%/*}" || exit; done`;

const DISCARD = `${BESIDE}
for each; do beside "$each"; rm -f -- "$staged" "$staged.part"; done`;

/** A cluster keeps every column on disk, and its servers refuse a schema that says otherwise. */
export function dropEphemeral(text: string): RawSchema {
  const schema = parseJson(text) as RawSchema;
  for (const { columns } of Object.values(schema.tables))
    for (const column of Object.values(columns)) delete column.ephemeral;
  return schema;
}

async function readSeed(file: FileHandle): Promise<{ schema: RawSchema; rows: Span }> {
  const records: Span[] = [];
  for await (const record of listRecords(file)) records.push(record);
  const [schema, rows] = records;
  if (!schema || !rows || records.length > 2) throw new Error('the seed is not a compacted database');
  return { schema: dropEphemeral(await readText(file, schema)), rows };
}

const failOn =
  (node: string, deed: string) =>
  (error: unknown): never => {
    throw new Error(`cannot ${deed} on ${node}: ${messageOf(error)}`, { cause: error });
  };

/** Stages any file, of exactly `bytes`. A chunk may be written over by the next. */
export async function stageFile(
  shell: Nodes,
  { node, file }: Omit<Seat, 'address'>,
  bytes: number,
  chunks: AsyncIterable<Buffer>,
): Promise<void> {
  const send = async (): Promise<void> => {
    const job = await shell.start(node, onMember(RECEIVE, [file, String(bytes)]));
    try {
      for await (const chunk of chunks) await job.write(chunk);
      await job.finish();
    } finally {
      job.cancel();
    }
  };
  await send().catch(failOn(node, `stage a new ${basename(file)}`));
}

/**
 * Stages one database of a new cluster on every member, and gives the cluster's id.
 *
 * Clients remember the highest index that they have seen, whatever the cluster, and refuse a server with a lower one.
 * So the log begins at the time in milliseconds, which also outruns a cluster of which no file is left.
 */
export function stageCluster(shell: Nodes, founding: Founding): Promise<string> {
  const { seed, seats, electionTimer, after = 0, signal } = founding;
  const voters = seats.map((seat) => ({ ...seat, sid: randomUUID() }));
  const common = {
    cluster_id: randomUUID(),
    prev_servers: Object.fromEntries(voters.map(({ sid, address }) => [sid, address])),
    ...{ prev_index: Math.max(Date.now(), after + 1), prev_term: 1, prev_eid: randomUUID() },
    prev_election_timer: electionTimer,
  };
  return withFile(seed, async (source) => {
    const { schema, rows } = await readSeed(source);
    const opening = Buffer.from(`{"prev_data":[${formatJson(schema)},`);
    const shared = createHash('sha1').update(opening);
    for await (const chunk of readChunks(source, rows, signal)) shared.update(chunk);

    async function* spell(header: string, closing: Buffer): AsyncGenerator<Buffer> {
      yield Buffer.concat([Buffer.from(header), opening]);
      yield* readChunks(source, rows, signal);
      yield closing;
    }
    for (const voter of voters) {
      const own = { ...common, name: schema.name, server_id: voter.sid, local_address: voter.address };
      const closing = Buffer.from(`],${JSON.stringify(own).slice(1)}\n`);
      const length = opening.length + rows.end - rows.start + closing.length;
      const header = formatHeader(length, shared.copy().update(closing).digest('hex'), CLUSTER_MAGIC);
      await stageFile(shell, voter, header.length + length, spell(header, closing));
    }
    return common.cluster_id;
  });
}

/** Stages a file with which a member joins a cluster that serves. `bytes` is the size of a voter's. */
export async function stageJoin(
  shell: Nodes,
  { node, file, address }: Seat,
  { name, cid, remotes, bytes }: { name: string; cid: string; remotes: string[]; bytes: number },
): Promise<void> {
  const script = onMember(JOIN, [file, String(bytes), cid, name, address, ...remotes]);
  await shell.read(node, script).catch(failOn(node, `stage ${name}`));
}

/**
 * Puts a stopped member's staged files in place, and gives the paths of the old ones, which it sets aside. `files` are
 * by database key. Those of one `time` are one set in `baton snapshot list`. It may be repeated.
 */
export async function placeFiles(
  shell: Nodes,
  node: string,
  files: Record<string, string>,
  time: Date,
): Promise<string[]> {
  const stamp = time.toISOString().replace(/[-:]/g, '');
  const pairs = Object.entries(files).map((pair) => pair.join('='));
  const script = onMember(PLACE, [stamp, ...pairs], DISK_LIMIT);
  return splitAnswers(await shell.read(node, script).catch(failOn(node, 'replace the files')))('kept');
}

/** It never fails: what it misses, the next staging removes. */
export async function discardStaged(shell: Nodes, seats: Seat[]): Promise<void> {
  await Promise.allSettled(seats.map(({ node, file }) => shell.read(node, onMember(DISCARD, [file]))));
}
