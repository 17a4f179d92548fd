import { randomBytes } from 'node:crypto';
import { stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { settleAll } from '../../../agents/lib/system/settle';
import {
  DEFAULT_ELECTION_TIMER,
  findEnd,
  type RaftLog,
  readRaftLog,
} from '../../../agents/lib/ovsdb/raft-log';
import { compareEnds } from '../../../agents/lib/ovsdb/decide/log-end';
import { OVN_DATABASES } from '../../../agents/lib/ovsdb/ovn-layout';
import { withFile } from '../../../agents/lib/ovsdb/records';
import { connectTarget } from '../../../agents/lib/ovsdb/targets';
import { samePosition } from '../../../agents/lib/protocol/positions';
import type { DatabaseSpec } from '../../../agents/lib/protocol/spec';
import type { Migration } from '../../../schemas/migration';
import type { Position } from '../../../schemas/position';
import { formatRecord } from '../../../schemas/record';
import { identifyClustered } from '../../backends/raft/decide/node-answer';
import { type Seat, stageCluster, stageFile } from '../../backends/raft/found';
import { adviseTimer } from '../../core/decide/election-timer';
import { readPlainFile } from '../../snapshots/files/copy';
import { flatten } from '../../snapshots/files/flatten';
import { appendPosition, beginHistory, verifyLoads } from '../../snapshots/files/position';
import { scanFile } from '../../snapshots/files/scan';
import { withScratch } from '../../snapshots/files/scratch';
import { makeSeed } from '../../snapshots/files/seed';
import type { Seal } from './decide/next-step';
import { nameForTurn } from './node-steps';
import type { Run } from './run';

// Makes the new side's files of the old side's, which has stopped, and stages them beside those on every member.

type Copies = NonNullable<Migration['copies']>;

const listSeats = ({ members }: Migration, { key, peerPort, tls }: DatabaseSpec): Seat[] =>
  members.map(({ node, address, files }) => ({
    node,
    file: files[key] ?? '',
    address: connectTarget(address, peerPort, tls),
  }));

/** A run that was taken over may still be staging, so each has names of its own. */
const inTurn = ({ turn }: Run, seats: Seat[]): Seat[] =>
  seats.map((seat) => ({ ...seat, file: nameForTurn(seat.file, turn) }));

async function fetchFile({ shell, interruption }: Run, { node, file }: Seat, to: string): Promise<void> {
  const job = await shell.start(node, { text: 'exec cat -- "$1"', args: [file] });
  await writeFile(to, job.read(), { mode: 0o600, signal: interruption.soon }).finally(() => job.cancel());
}

function copyEach(run: Run, copy: (database: DatabaseSpec, file: string) => Promise<void>): Promise<unknown> {
  return withScratch(0, (folder) =>
    settleAll(run.spec.databases.map((each) => copy(each, join(folder, each.key)))),
  );
}

export async function copyToRaft(run: Run, record: Migration, { source, positions }: Seal): Promise<Copies> {
  const { locations } = record;
  const signal = run.interruption.soon;
  const timers: Copies['timers'] = {};
  await copyEach(run, async (database, seed) => {
    const seats = listSeats(record, database);
    for (const seat of seats.filter(({ node }) => node === source)) await fetchFile(run, seat, seed);
    if (!samePosition((await scanFile(seed, database, signal)).record?.at, positions[database.key]))
      throw new Error(`the ${database.key} on ${source} lacks the master's last writes`);
    const records =
      locations && database.key === OVN_DATABASES[0].key ? { locations: formatRecord(locations) } : undefined;
    await makeSeed(seed, { globalTable: database.globalTable, records }, signal);
    await stageCluster(run.shell, {
      seed,
      seats: inTurn(run, seats),
      electionTimer: DEFAULT_ELECTION_TIMER,
      signal,
    });
    timers[database.key] = adviseTimer((await stat(seed)).size);
  });
  return { turn: run.turn, timers };
}

/** The log that would win an election among all the members, and so holds every write that was acknowledged. */
async function fetchFreshest(
  run: Run,
  seats: Seat[],
  stem: string,
): Promise<Seat & { path: string; log: RaftLog }> {
  const copies = await settleAll(
    seats.map(async (seat, at) => {
      const path = `${stem}.${at}`;
      await fetchFile(run, seat, path);
      const log = await withFile(path, (file) => readRaftLog(file, run.interruption.soon));
      if (log.damage !== undefined) throw new Error(`${seat.file} on ${seat.node} is damaged: ${log.damage}`);
      return { ...seat, path, log };
    }),
  );
  const [freshest] = copies.sort((a, b) => compareEnds(findEnd(a.log), findEnd(b.log)));
  if (freshest && copies.every(({ log }) => log.cid === freshest.log.cid)) return freshest;
  throw new Error("the members' files are not all of one cluster");
}

/** The copies begin a new history, at `start`. */
export async function copyToPacemaker(run: Run, record: Migration, start: Position): Promise<Copies> {
  const signal = run.interruption.soon;
  await copyEach(run, async (database, file) => {
    const seats = listSeats(record, database);
    const { node, path, log } = await fetchFreshest(run, seats, file);
    const installed = await run.shell.read(node, { text: 'exec cat -- "$1"', args: [database.schemaFile] });
    // A cluster has dropped `ephemeral` from its schema, which a promotion would otherwise convert to put back.
    const respell = (stored: string): string =>
      identifyClustered(stored)?.hash === identifyClustered(installed)?.hash ? installed : stored;
    await flatten(path, log, file, { respell, signal });
    const [scan, position] = [await scanFile(file, database, signal), beginHistory(undefined, start)];
    await appendPosition(file, scan, database, position);
    const { size } = await stat(file);
    await settleAll([
      verifyLoads(file, scan, database, position, signal),
      ...inTurn(run, seats).map((seat) => stageFile(run.shell, seat, size, readPlainFile(file, signal))),
    ]);
  });
  return { turn: run.turn, timers: {} };
}

export function startHistory(lastTerm: number): Position {
  const [history, tag] = [randomBytes(8).toString('hex'), randomBytes(4).toString('hex')];
  return beginHistory(undefined, { history, tag, term: lastTerm + 1 }).at;
}
