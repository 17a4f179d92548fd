import type { HistoryEvent } from '../../../../schemas/history';

const MASK = '(forgotten)';

/** The event without the name of a node that the cluster no longer has. */
export function maskNode(event: HistoryEvent, node: string): HistoryEvent {
  const mask = (text: string): string =>
    text.replace(/[\w-]+(?:\.[\w-]+)*/g, (word) => (word === node ? MASK : word));
  return { ...event, node: mask(event.node), why: mask(event.why), result: mask(event.result) };
}
