import { rmSync, statSync, writeFileSync } from 'node:fs';
import type { Peer } from '../../lib/protocol/observed';
import { askPeer } from './ask-peer';
import { type Member, runFile } from './member';

// A server that is giving a copy accepts no connection. The kernel queues ten, and then lets further ones go
// unanswered, just as a broken network does. A backup that left for that would ask for the copy again, for ever.

/** Where the probe between members is off, or shorter. */
const LEAST_MILLISECONDS = 60_000;

/** As `askPeer`, but a peer that falls silent after it was busy is still busy, for as long as a copy may take. */
export async function askPatiently(member: Member, peer: Peer, patienceMilliseconds: number): Promise<Peer> {
  const mark = runFile(member, `busy-${encodeURIComponent(peer.node)}`);
  const asked = await askPeer(member, peer, patienceMilliseconds);
  const { answer } = asked;
  if (answer?.kind === 'busy') writeFileSync(mark, '');
  else if (answer?.kind !== 'unreachable' || !answer.silent) rmSync(mark, { force: true });
  else {
    const since = Date.now() - (statSync(mark, { throwIfNoEntry: false })?.mtimeMs ?? 0);
    if (since < Math.max(LEAST_MILLISECONDS, member.spec.peerProbeMilliseconds))
      return { ...peer, answer: { kind: 'busy' } };
  }
  return asked;
}
