import type { HandOver, PauseEstimate } from '../../../schemas/pause';
import { formatBytes } from './bytes';

// The figures are in docs/design/benchmark.md, under "The estimate of a pause".

export interface Site {
  isBundle: boolean;
  /** Each file's size, and the connections to its port on the VIP. Absent where unknown. */
  databases: { bytes?: number; clients?: number }[];
  /** How long the servers leave a silent client alone, which is taken for the clients' own probe too. 0 is for ever. */
  probeMilliseconds?: number;
  /** Oldest first. */
  handOvers: HandOver[];
}

/** What promote converts: nothing, nothing since it is done `ahead`, every database at a guess from its size, or what took a rehearsal so long. */
export type Conversion = 'none' | 'ahead' | 'unrehearsed' | { milliseconds: number };

/** The least and the most. */
type Range = [number, number];

/** Milliseconds, at any size. A clone takes 290 to 1,200, and 260 with an agent that does nothing. */
const CLONE: Range = [250, 1500];
/** It takes 5,600 to 6,800 on a busy machine. */
const BUNDLE: Range = [2000, 10_000];

/** Older hand-overs tell of another load. */
const RECENT = 5;
/** With no master for longer, the resource was stopped. */
const LONGEST_HAND_OVER = 60_000;
/** The next may be this much quicker than the quickest, or slower than the slowest. */
const DRIFT: Range = [0.7, 1.5];
/** What the history leaves out: the VIP's start takes about 100, and a client must come back. */
const VIP_MILLISECONDS = 500;

/** Promote compacts, converts and starts a server, which measures at 2.5 times the rehearsal. */
const PASSES: Range = [1.5, 4];
/** Starting servers anew adds up to 900 even to a small conversion. */
const RESTART_MILLISECONDS = 1000;
/** A rehearsal of 63 MB takes 8.9 s. */
const REHEARSAL_MILLISECONDS_PER_MB = 140;
/** For the proxy's copy, the master lists rows in slices. If one slice held all of 58 MB, that would take 1.5 s. */
const LISTING_MILLISECONDS_PER_MB = 26;

/**
 * A server gives one copy at a time, and no write is answered meanwhile. That measures at about 70 for a client that
 * monitors everything. The 2, for clients that monitor little, are an assumption.
 */
const COPY_MILLISECONDS_PER_MB: Range = [2, 75];
/** The benchmark's own writers and listeners add nothing that it can measure. */
const FREE_CLIENTS = 5;
/** The agent hangs the first ones up before it knows what they cost, and the backups take their copies too. */
const UNPACED_COPIES = 10;

const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);
const scale = ([least, most]: Range, by: number): Range => [least * by, most * by];
const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? '' : 's'}`;

/** Undefined if any part is unknown. */
const total = (parts: (number | undefined)[]): number | undefined =>
  parts.length > 0 && parts.every((each) => each !== undefined) ? sum(parts) : undefined;

function estimateMove(usual: Range, past: number[]): Range {
  if (past.length === 0) return usual;
  // A few quick ones do not rule out a usual one.
  return [Math.min(...past) * DRIFT[0], Math.max(usual[1], Math.max(...past) * DRIFT[1] + VIP_MILLISECONDS)];
}

function estimateConversion(conversion: Conversion, bytes: number | undefined): Range | undefined {
  if (conversion === 'none') return [0, 0];
  if (conversion === 'ahead')
    return bytes === undefined ? undefined : [0, (bytes / 1e6) * LISTING_MILLISECONDS_PER_MB];
  const guess = bytes === undefined ? undefined : (bytes / 1e6) * REHEARSAL_MILLISECONDS_PER_MB;
  const rehearsed = conversion === 'unrehearsed' ? guess : conversion.milliseconds;
  if (rehearsed === undefined) return undefined;
  return [rehearsed * PASSES[0], rehearsed * PASSES[1] + RESTART_MILLISECONDS];
}

/** The agent paces the clients' return, but those whose probe ends before their turn come back together. */
function estimateCopies({ bytes = 0, clients = 0 }: Site['databases'][number], probe = 5000): Range {
  const [least, most] = scale(COPY_MILLISECONDS_PER_MB, bytes / 1e6);
  const fleet = bytes > 0 ? Math.max(0, clients - FREE_CLIENTS) : 0;
  if (fleet === 0) return [0, 0];
  const paced = probe === 0 ? fleet : probe / (2 * most);
  return [least, most * Math.min(fleet, Math.max(UNPACED_COPIES, fleet - paced))];
}

/** Null for a conversion of unknown size, which may take any time. */
export function estimatePause(site: Site, conversion: Conversion): PauseEstimate | null {
  const bytes = total(site.databases.map((each) => each.bytes));
  const clients = total(site.databases.map((each) => each.clients));
  const converting = estimateConversion(conversion, bytes);
  if (!converting) return null;
  const past = site.handOvers
    .flatMap(({ converted, noMasterMilliseconds: took }) =>
      converted || took > LONGEST_HAND_OVER ? [] : took,
    )
    .slice(-RECENT);
  // Each database has a server of its own.
  const copies = site.databases.map((each) => estimateCopies(each, site.probeMilliseconds));
  const parts = [
    estimateMove(site.isBundle ? BUNDLE : CLONE, past),
    converting,
    copies.reduce<Range>((worst, each) => (each[1] > worst[1] ? each : worst), [0, 0]),
  ];
  const grounds = [
    ...(conversion === 'ahead' ? ['converted ahead'] : []),
    bytes === undefined ? 'size unknown' : formatBytes(bytes),
    clients === undefined ? 'clients unknown' : count(clients, 'client'),
    past.length === 0 ? 'no hand-over on record' : count(past.length, 'past hand-over'),
  ];
  return {
    leastMilliseconds: Math.floor(sum(parts.map(([least]) => least)) / 100) * 100,
    mostMilliseconds: Math.ceil(sum(parts.map(([, most]) => most)) / 100) * 100,
    why: grounds.join(', '),
  };
}
