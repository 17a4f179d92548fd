import * as z from 'zod/mini';
import type { MasterNote } from '../../../schemas/master-note';
import type { Problem } from '../../../schemas/member-report';
import type { JsonRpc } from '../../lib/ovsdb/json-rpc';
import type { DatabaseSpec } from '../../lib/protocol/spec';
import type { Member } from './member';

/** A northd that has lost the old master notices within two probes of 5 s, and then waits up to 8 s to connect. */
const RECONNECT_MILLISECONDS = 20_000;

/**
 * A master asks whether any northd is at work: the active one holds a lock in the Southbound, and a paused one
 * does not. The lock is let go in the same write that asks for it, so no northd waits for it.
 */
export async function checkNorthd(
  { deadline, spec }: Member,
  session: JsonRpc,
  { northdLock }: DatabaseSpec,
  { since = 0 }: MasterNote,
): Promise<Problem[]> {
  if (northdLock === undefined || Math.abs(Date.now() - since) < RECONNECT_MILLISECONDS) return [];
  const [answer] = await session.callTogether(
    [
      ['lock', [northdLock]],
      ['unlock', [northdLock]],
    ],
    deadline,
  );
  if (!z.parse(z.object({ locked: z.boolean() }), answer).locked) return [];
  const effect = 'so nothing that is written to the Northbound takes effect';
  return spec.companion
    ? [{ code: 'northd-inactive', why: `its ovn-northd is paused or not connected, ${effect}` }]
    : [{ code: 'no-northd', why: `no ovn-northd serves the databases, ${effect}` }];
}
