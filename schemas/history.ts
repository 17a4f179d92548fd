import * as z from 'zod/mini';

/** How many of their newest events each member keeps, and the commands do. */
const EVENTS_KEPT = 40;
export const COMMANDS_KEPT = 20;
const LONGEST_TEXT = 240;

/** The kind of event that status makes a note of. */
export const RECORDS_RESTORED = 'records-restored';

export const HistoryEvent = z.object({
  /** ISO 8601, in UTC, by the clock of `node`. */
  time: z.string(),
  node: z.string(),
  /** `pacemaker` for what it asked of the agent, `agent` for what that did unasked, or a user's name. */
  who: z.string(),
  /** A kind of event that docs/reference/status.md lists, such as `promotion`, or a command such as `baton update`. */
  what: z.string(),
  why: z.string(),
  result: z.string(),
});
export type HistoryEvent = z.infer<typeof HistoryEvent>;

/** What a member has to tell. Without a time, it has happened just now. */
export type NewEvent = Omit<HistoryEvent, 'time' | 'node'> & { time?: string };

/** One writer's events, oldest first. A record: see names.ts. */
export const History = z.object({ format: z.literal(1), events: z.array(HistoryEvent) });
export type History = z.infer<typeof History>;

/** One printable line, of bounded length, for each field. */
export function trimEvent(event: HistoryEvent): HistoryEvent {
  const trim = (text: string): string => {
    const line = text.replace(/[\s\p{C}]+/gu, ' ').trim();
    return line.length > LONGEST_TEXT ? `${line.slice(0, LONGEST_TEXT - 1)}…` : line;
  };
  const { who, what, why, result } = event;
  return { ...event, who: trim(who), what: trim(what), why: trim(why), result: trim(result) };
}

/** Safe to repeat with the same events. */
export function addEvents(history: History | undefined, events: HistoryEvent[], kept = EVENTS_KEPT): History {
  const all = [...(history?.events ?? []), ...events].map(trimEvent);
  const distinct = new Map(all.map((event) => [formatEvent(event), event]));
  return { format: 1, events: [...distinct.values()].slice(-kept) };
}

/** The line that syslog gets. */
export function formatEvent({ time, node, who, what, why, result }: HistoryEvent): string {
  return `${time} ${what} on ${node} by ${who}: ${why}; ${result}`;
}
