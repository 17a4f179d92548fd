import type { Ahead } from '../../../schemas/ahead';
import { leadsTo, type MemberReport } from '../../../schemas/member-report';
import { hashSchemas } from '../../../schemas/schema-consent';
import type { Observed, Peer } from '../../lib/protocol/observed';
import { heldCopy } from '../../lib/protocol/positions';
import { hashSchemaSet } from '../../lib/protocol/schema-move';
import { findMaster, followersOf, remoteOf } from './peers';

// Rule 10. At an update's request the next master follows the old one on the new schemas, through a proxy, and the
// backups of a large master follow it. One backup stays in sync while another takes its copy, there and back.

export const hashLiveSet = ({ databases }: Observed, peer: Peer): string =>
  hashSchemas(databases.map(({ key }) => [key, remoteOf(peer, key)?.live]));

/** The request, for as long as `master` serves the schemas that it moves from. */
export const findRequest = (observed: Observed, master: Peer): Ahead | undefined =>
  observed.ahead?.from === hashLiveSet(observed, master) ? observed.ahead : undefined;

/** Whether this member runs other schemas than its data was last served with. The data shows that after a power cut too. */
export function isAheadOfData({ databases }: Observed): boolean {
  return databases.map(heldCopy).some((copy) => {
    const served = copy.kind === 'placed' ? copy.record.schemas[0] : undefined;
    return served !== undefined && served !== hashSchemaSet(databases, 'live');
  });
}

const isStreaming = ({ databases }: Observed, master: Peer): boolean =>
  databases.some(({ proxied }) => proxied) &&
  databases.every(
    ({ key, source, proxied, live }) =>
      source === master.node && (proxied === true || live.hash === remoteOf(master, key)?.live.hash),
  );

/** Whether another backup is in sync on the master's schemas, and not by way of this one. */
const hasSpare = ({ peers }: Observed, master: Peer): boolean =>
  peers.some(
    ({ node, report }) => report?.sync === 'in-sync' && !report.ahead && leadsTo(peers, node, master.node),
  );

function explainUnable(observed: Observed, { node, to, until }: Ahead): string | undefined {
  const { attempt, databases, disk } = observed;
  if (attempt?.until === until) return attempt.failure ?? 'its stream has ended';
  if (node === observed.node && hashSchemaSet(databases, 'installed') !== to)
    return 'it has other schemas installed';
  return disk === 'ample' ? undefined : 'its disk has no room for another copy';
}

/** Whether this member is to follow `master` through the proxy. It makes one attempt for each request. */
export function goesAhead(observed: Observed, master: Peer): boolean {
  const request = findRequest(observed, master);
  const isAsked = request?.node === observed.node;
  if (isStreaming(observed, master))
    return isAsked || (!hasSpare(observed, master) && followersOf(observed.peers).length > 0);
  return isAsked && explainUnable(observed, request) === undefined && hasSpare(observed, master);
}

/** The request, if this member has yet to move behind the one that it names. */
export function findRequestToFollow(observed: Observed, master: Peer): Ahead | undefined {
  const request = master.report?.large ? findRequest(observed, master) : undefined;
  const isLeft = request?.node !== observed.node && !isAheadOfData(observed) && observed.disk === 'ample';
  return isLeft ? request : undefined;
}

/** Whether `peer` is still on the new schemas, although the request is over. */
export const isLeftAhead = (observed: Observed, peer: Peer, master: Peer): boolean =>
  peer.report?.ahead === true &&
  peer.answer?.kind === 'answered' &&
  !findRequest(observed, master) &&
  hashLiveSet(observed, peer) !== hashLiveSet(observed, master);

/** Tells the update not to wait for this member. */
export function reportRefusal(observed: Observed): MemberReport['notAhead'] {
  const master = findMaster(observed);
  const request = master && findRequest(observed, master);
  if (!request || isStreaming(observed, master)) return undefined;
  const why = explainUnable(observed, request);
  return why === undefined ? undefined : { until: request.until, why };
}
