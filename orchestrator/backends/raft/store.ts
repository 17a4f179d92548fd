import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { OVN_DATABASES } from '../../../agents/lib/ovsdb/ovn-layout';
import { Deadline } from '../../../agents/lib/system/deadline';
import { messageOf } from '../../../agents/lib/system/errors';
import { History } from '../../../schemas/history';
import { majorityOf, type RaftDatabase, RECORD_PREFIX } from '../../../schemas/raft';
import { formatRecord, readRecord, type Stored } from '../../../schemas/record';
import type { UpdateRecord } from '../../../schemas/update-record';
import type { StateStore } from '../../core/backend';
import { Refusal } from '../../core/exit';
import { addCommand, recordingIn } from '../../nodes/history';
import { KEPT_OUT_KEY, readKeptOut, UPDATE_KEY } from './decide/describe-cluster';
import { NAMES_KEY } from './decide/names';
import { LEASE_FILE, onMember, selectServerRow } from './node-script';
import { type GlobalRow, type Observer, type RaftView } from './observe';

// The records are in the Northbound's global row, which no chassis watches, and RAFT makes them as safe as the data.
// Each write may cost northd a recompute, so the heartbeat is a file on each member.

const { key: NB, name: NORTHBOUND, globalTable: TABLE } = OVN_DATABASES[0];
export const HISTORY_KEY = 'history';
/** Every write gives it a new value, and depends on the old one. */
const SERIAL = `${RECORD_PREFIX}serial`;

/** Seconds for one write. */
const WRITE_LIMIT = 15;
/** Milliseconds, beyond the election timer, for the Northbound to take a write. */
const PATIENCE = 30_000;
const BEAT_LIMIT = 1000;

/** Gives a record's next text from its present one. Undefined is none. */
export interface RecordChange {
  key: string;
  edit: (text: string | undefined) => string | undefined;
}

export const putRecord = (key: string, value: object | undefined): RecordChange[] => [
  { key, edit: () => value && formatRecord(value) },
];

/** Records name members, and one that is away cannot say its name. */
const putNames = ({ cluster }: RaftView): RecordChange[] =>
  putRecord(
    NAMES_KEY,
    Object.fromEntries(cluster.members.map(({ node, raft }) => [raft?.address ?? node, node])),
  );

export function keepOut(seen: RaftView, node: string, isOut: boolean): RecordChange[] {
  if (readKeptOut(seen.cluster.raft.records).includes(node) === isOut) return [];
  const edit = (text = '[]'): string | undefined => {
    const others = readKeptOut({ [KEPT_OUT_KEY]: text }).filter((each) => each !== node);
    const nodes = isOut ? [...others, node] : others;
    return nodes.length > 0 ? formatRecord(nodes) : undefined;
  };
  return [{ key: KEPT_OUT_KEY, edit }, ...putNames(seen)];
}

export const readHistory = ({ cluster }: RaftView): Stored<History> =>
  readRecord(History, cluster.raft.records?.[HISTORY_KEY]);

const serialOf = (row: GlobalRow | undefined): string | undefined => new Map(row?.externalIds).get(SERIAL);

/** Other clients keep keys in the same map, so only Baton's are touched, and only they must have held still. */
function buildWrite(before: GlobalRow['externalIds'], after: Map<string, string>): object[] {
  const wait = { op: 'wait', table: TABLE, timeout: 0, where: [], columns: ['external_ids'] };
  if (!before) {
    const row = { external_ids: ['map', [...after]] };
    return [
      { ...wait, until: '==', rows: [] },
      { op: 'insert', table: TABLE, row },
    ];
  }
  const old = new Map(before);
  const changed = [...new Set([...old.keys(), ...after.keys()])].filter(
    (key) => old.get(key) !== after.get(key),
  );
  const mutations = [
    ['external_ids', 'delete', ['set', changed]],
    ['external_ids', 'insert', ['map', [...after].filter(([key]) => changed.includes(key))]],
  ];
  const unchanged = old.has(SERIAL)
    ? { where: [['external_ids', 'includes', ['map', [[SERIAL, old.get(SERIAL)]]]]], until: '!=', rows: [] }
    : { until: '==', rows: [{ external_ids: ['map', before] }] };
  return [
    { ...wait, ...unchanged },
    { op: 'mutate', table: TABLE, where: [], mutations },
  ];
}

const WRITE = `ovsdb-client -t ${WRITE_LIMIT} --no-leader-only transact "unix:$1" "$2" &&
  ovsdb-client -t ${WRITE_LIMIT} --no-leader-only query "unix:$1" '${selectServerRow(NORTHBOUND, 'index')}'`;

/** The run folder may belong to the servers' own account, so nothing in it is written through. */
const BEAT = `mkdir -p "$run" && new=$(mktemp ${LEASE_FILE}.XXXXXX) && echo "$1" >"$new" && mv -fT "$new" ${LEASE_FILE}`;

const findNorthbound = ({ cluster }: RaftView): RaftDatabase | undefined =>
  cluster.raft.databases.find(({ key }) => key === NB);

/** With a majority of the servers running, an election or a stall ends by itself. */
function refuseHopeless(seen: RaftView): void {
  const { members } = seen.cluster;
  const alive = members.filter(
    ({ role, raft }) => role !== 'offline' && raft?.servers[NB]?.state !== 'stopped',
  );
  const { hasMajority, voters = [] } = findNorthbound(seen) ?? {};
  if (hasMajority || alive.length >= majorityOf(voters.length)) return;
  throw new Refusal({ code: 'no-quorum', why: 'the Northbound has no majority' });
}

const allowTime = (seen: RaftView): Deadline =>
  Deadline.after(PATIENCE + (findNorthbound(seen)?.electionTimer ?? 0));

export interface RaftStore extends StateStore {
  put(seen: RaftView, record: UpdateRecord | undefined): RecordChange[];
  commit(seen: RaftView, changes: RecordChange[]): Promise<boolean>;
  change(resource: string, decide: (seen: RaftView) => RecordChange[]): Promise<void>;
}

export function openStore(observer: Observer): RaftStore {
  let lastFailure = 'baton status says why';

  /** Undefined if the answer did not come, so that the write may have been made. */
  async function send(
    seen: RaftView,
    row: GlobalRow,
    after: Map<string, string>,
  ): Promise<boolean | undefined> {
    const { leader, hasMajority } = findNorthbound(seen) ?? {};
    const able = seen.cluster.members.filter(({ raft }) => {
      const { connected, cid, isInconsistent } = raft?.servers[NB] ?? {};
      return connected && cid === row.cid && !isInconsistent;
    });
    const member = able.find(({ node }) => node === leader) ?? able[0];
    if (!hasMajority || !member) return false;
    const transaction = JSON.stringify([NORTHBOUND, ...buildWrite(row.externalIds, after)]);
    const script = { text: WRITE, args: [member.raft?.servers[NB]?.paths.socket ?? '', transaction] };
    const said = await observer.read(seen, member.node, script).catch((error: unknown) => {
      lastFailure = `on ${member.node}, ${messageOf(error)}`;
      return '';
    });
    const [result = '', index = ''] = said.trim().split('\n');
    const error = /"error":"([^"]*)"/.exec(result)?.[1];
    // That is how a `wait` fails.
    if (error === 'timed out') return false;
    if (error !== undefined) lastFailure = `${member.node} answered: ${error}`;
    if (result === '' || error !== undefined) return undefined;
    observer.remember({
      cid: row.cid,
      index: Number(/"index":(\d+)/.exec(index)?.[1]),
      externalIds: [...after],
    });
    return true;
  }

  async function commit(seen: RaftView, changes: RecordChange[]): Promise<boolean> {
    if (changes.length === 0) return true;
    refuseHopeless(seen);
    const { row } = seen;
    if (!row) return false;
    const after = new Map(row.externalIds);
    for (const { key, edit } of changes) {
      const text = edit(after.get(RECORD_PREFIX + key));
      if (text === undefined) after.delete(RECORD_PREFIX + key);
      else after.set(RECORD_PREFIX + key, text);
    }
    after.set(SERIAL, randomBytes(8).toString('hex'));
    const sent = await send(seen, row, after);
    if (sent !== undefined) return sent;

    // However often it is sent, at most one copy finds the old serial.
    const settled = await allowTime(seen).poll(async () => {
      const again = await observer.observe();
      if (serialOf(again.row) !== serialOf(row)) return serialOf(again.row) === after.get(SERIAL);
      return (await send(again, row, after)) || undefined;
    }, 300);
    return settled ?? false;
  }

  async function change(_: string, decide: (seen: RaftView) => RecordChange[]): Promise<void> {
    let seen = await observer.observe();
    const deadline = allowTime(seen);
    for (; !deadline.passed; seen = await observer.observe()) {
      refuseHopeless(seen);
      if (seen.row && (await commit(seen, decide(seen)))) return;
      await sleep(200);
    }
    const why = `the Northbound has taken no write; ${lastFailure}`;
    throw new Refusal({ code: findNorthbound(seen)?.hasMajority ? 'store-busy' : 'no-quorum', why });
  }

  return {
    put: (seen, record) => [...putRecord(UPDATE_KEY, record), ...putNames(seen)],
    putClaims: () => [],
    putFloor: () => [],
    readFloor: () => undefined,
    commit,
    change,
    async beat(_, token) {
      const seen = await observer.recall();
      const script = onMember(BEAT, [`${token}.${Date.now()}`], 10 * BEAT_LIMIT);
      const reached = seen.cluster.members.filter(({ report }) => report);
      // A member that has just gone must not hold up the next beat to the others.
      await Promise.race([
        Promise.allSettled(reached.map(({ node }) => observer.read(seen, node, script))),
        sleep(BEAT_LIMIT, undefined, { ref: false }),
      ]);
    },
    recordOutcome: recordingIn(({ resource }, event) =>
      change(resource, (seen) =>
        putRecord(HISTORY_KEY, addCommand(readHistory(seen), RECORD_PREFIX + HISTORY_KEY, event)),
      ),
    ),
  };
}
