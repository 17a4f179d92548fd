import * as z from 'zod/mini';
import type { NewEvent } from '../../../schemas/history';
import { formatTime } from '../../../schemas/time';
import type { Observed, Peer } from '../../lib/protocol/observed';
import { isRunning, namesOf } from './peers';
import { type Departures } from '../../lib/protocol/observed';

// What one member sees happen to the others, for the history. Times are milliseconds since 1970.

/** A backup's report still tells of the old master for a moment after a failover. */
const DETACHED_MILLISECONDS = 2000;

/** A node's report goes before Pacemaker has judged how it left, which may take the election of a DC. */
const VERDICT_MILLISECONDS = 120_000;

/** By node: since when something is so, and whether that is in the history. */
const Spells = z.record(z.string(), z.object({ since: z.number(), told: z.boolean() }));

export const Memory = z.object({
  /** When each peer last had a report, which goes with its node. It is forgotten once its leaving is told. */
  seen: z.record(z.string(), z.number()),
  /** Those of `seen` that have gone, and may yet be found lost or be fenced. */
  gone: Spells,
  /** A master's backups that have not been in sync since they were detached. */
  detached: Spells,
});
export type Memory = z.infer<typeof Memory>;

export const NOTHING_SEEN: Memory = { seen: {}, gone: {}, detached: {} };

type View = Pick<Observed, 'node' | 'peers' | 'published'>;

const isMaster = ({ report }: Pick<Peer, 'report'>): boolean => report?.role === 'master';

export const hasMaster = ({ peers, published }: View): boolean => [published, ...peers].some(isMaster);

/** All see a node go, and only the first by name tells of it. */
export function listGone({ seen }: Memory, { node, peers }: View): string[] {
  if (peers.some((peer) => isRunning(peer) && peer.node < node)) return [];
  return namesOf(peers.filter((peer) => !peer.report && peer.node in seen));
}

function followGone(
  memory: Memory,
  view: View,
  departures: Departures,
  now: number,
): [Memory['gone'], NewEvent[]] {
  const gone: Memory['gone'] = {};
  const events: NewEvent[] = [];
  for (const node of listGone(memory, view)) {
    // A fencing's time may be in whole seconds.
    const fencing = departures.fencings.find(
      (each) => each.node === node && each.time + 1000 > (memory.seen[node] ?? 0),
    );
    if (fencing) {
      const { asker, action, time } = fencing;
      const why = asker === undefined ? `${node} was lost, or had failed` : `${asker} asked for it`;
      const result = `${node} was fenced (${action})`;
      events.push({ time: formatTime(time), who: 'pacemaker', what: 'fencing', why, result });
      continue;
    }
    const { since = now, told = false } = memory.gone[node] ?? {};
    const lost = departures.lost.includes(node);
    if (lost || now - since < VERDICT_MILLISECONDS) gone[node] = { since, told: told || lost };
    if (told || !lost) continue;
    const [why, result] = [`${node} was lost`, 'it is not fenced yet'];
    events.push({ time: formatTime(since), who: 'agent', what: 'node-lost', why, result });
  }
  return [gone, events];
}

function followBackups(
  before: Memory['detached'],
  peers: Peer[],
  now: number,
): [Memory['detached'], NewEvent[]] {
  const detached: Memory['detached'] = {};
  const events: NewEvent[] = [];
  for (const { node, report } of peers) {
    const { since = now, told = false } = before[node] ?? {};
    if (report?.sync === 'detached') {
      const lasts = now - since >= DETACHED_MILLISECONDS;
      detached[node] = { since, told: told || lasts };
      if (told || !lasts) continue;
      const why = report.problems[0]?.why ?? 'it cannot follow the master';
      const result = `${node} is detached, and gets no writes`;
      events.push({ time: formatTime(since), who: 'agent', what: 'detached', why, result });
    } else if (told && report?.sync === 'in-sync') {
      const why = `${node} was detached since ${formatTime(since)}`;
      events.push({ who: 'agent', what: 'in-sync', why, result: `${node} is in sync again` });
    } else if (told) detached[node] = { since, told };
  }
  return [detached, events];
}

/** `departures` is needed only if `listGone` names a node. */
export function findIncidents(
  memory: Memory,
  view: View,
  departures: Departures,
  now: number,
): { memory: Memory; events: NewEvent[] } {
  const [gone, ofNodes] = followGone(memory, view, departures, now);
  const seen = Object.fromEntries([
    ...view.peers.filter(({ report }) => report).map(({ node }) => [node, now] as const),
    ...Object.entries(memory.seen).filter(([node]) => node in gone),
  ]);
  const [detached, ofBackups] = followBackups(
    memory.detached,
    isMaster(view.published) ? view.peers : [],
    now,
  );
  return {
    memory: { seen, gone, detached },
    events: [...ofNodes, ...ofBackups],
  };
}

/**
 * The time with no master that a promotion ends `now`. Only a demote tells when it began; a crash came some time
 * after this member `lastHeard` the master.
 */
export function describeNoMaster(
  { floor, databases = [] }: Pick<Partial<Observed>, 'floor' | 'databases'>,
  lastHeard: number | undefined,
  now: number,
): NewEvent | undefined {
  if (Object.keys(floor?.positions ?? {}).length === 0) return undefined;
  // A floor with no spare term has seen another promotion since the seal.
  const seals = databases.map(({ copy }) =>
    floor?.spare && copy.kind === 'placed' ? copy.record.demoted : 0,
  );
  const demoted = floor?.demoted ?? seals.find(Boolean);
  const exact = demoted !== undefined;
  const began = demoted ?? lastHeard;
  const event = { who: 'agent', what: 'no-master' };
  if (began === undefined) {
    const why = 'the last master was lost before this member started';
    return { ...event, time: formatTime(now), why, result: `there was no master until ${formatTime(now)}` };
  }
  // Two nodes' clocks may differ by more than a hand-over takes.
  const from = Math.min(began, now);
  const span = `${exact ? '' : 'at most '}${((now - from) / 1000).toFixed(1)} s`;
  return {
    ...event,
    time: formatTime(from),
    why: exact
      ? 'the master was demoted'
      : 'the master was lost, and is last known to have served at this time',
    result: `there was no master from ${formatTime(from)} to ${formatTime(now)}, ${span}`,
  };
}
