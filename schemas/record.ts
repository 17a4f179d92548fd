import * as z from 'zod/mini';

/** A stored record as it was found. One that is there but unreadable must never pass for an absent one. */
export type Stored<T> = { kind: 'absent' } | { kind: 'unreadable' } | { kind: 'read'; value: T };

export function readRecord<T>(definition: z.ZodMiniType<T>, text: string | undefined): Stored<T> {
  if (text === undefined || text === '') return { kind: 'absent' };
  try {
    return { kind: 'read', value: z.parse(definition, JSON.parse(text)) };
  } catch {
    return { kind: 'unreadable' };
  }
}

export function valueOf<T>(stored: Stored<T>): T | undefined {
  return stored.kind === 'read' ? stored.value : undefined;
}

/** JSON in plain ASCII. Pacemaker's tools refuse any other argument in the C locale, in which agents run. */
export function formatRecord(record: object): string {
  return JSON.stringify(record).replace(
    /[^ -~]/g,
    (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
