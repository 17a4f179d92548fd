import * as z from 'zod/mini';
import { type MemberReport, SchemaId, Versions } from './member-report';

/** The record that holds a member's `LastSeen`. Only that member writes it. */
export const seenKey = (resource: string, node: string): string => `baton-seen-${resource}.${node}`;

/** What a node was observed to have installed. */
export const Installation = z.object({
  /** When it was observed: ISO 8601, in UTC. */
  time: z.string(),
  /** By database key. */
  schemas: z.record(z.string(), SchemaId),
  versions: Versions,
});
export type Installation = z.infer<typeof Installation>;

/** `ports` is by database key. */
export const PeerListener = z.object({ address: z.string(), ports: z.record(z.string(), z.int()) });
export type PeerListener = z.infer<typeof PeerListener>;

export function readListener({ address, databases }: MemberReport): PeerListener | undefined {
  const ports = Object.entries(databases).map(([key, { peerPort }]) => [key, peerPort] as const);
  return address === undefined ? undefined : { address, ports: Object.fromEntries(ports) };
}

/** A report goes with its node, and this stays. It is written only when what is installed, or the listener, changes. */
export const LastSeen = z.extend(Installation, { format: z.literal(1), listener: z.optional(PeerListener) });
export type LastSeen = z.infer<typeof LastSeen>;

export function readInstallation({ databases, installed }: MemberReport, time: string): Installation {
  const schemas = Object.entries(databases).flatMap(([key, each]) =>
    each.installed ? [[key, each.installed] as const] : [],
  );
  return { time, schemas: Object.fromEntries(schemas), versions: installed };
}

export const isSameSchemas = (a: Installation, b: Installation): boolean =>
  Object.keys({ ...a.schemas, ...b.schemas }).every((key) => a.schemas[key]?.hash === b.schemas[key]?.hash);

export function isSameInstallation(a: Installation, b: Installation): boolean {
  return (
    isSameSchemas(a, b) &&
    (['ovs', 'northd', 'baton', 'image'] as const).every((part) => a.versions[part] === b.versions[part])
  );
}
