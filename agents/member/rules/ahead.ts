import { type Ahead, converts } from '../../../schemas/ahead';
import { leadsTo, type MemberReport } from '../../../schemas/member-report';
import { hashSchemas } from '../../../schemas/schema-consent';
import type { Observed, Peer } from '../../lib/protocol/observed';
import { heldCopy } from '../../lib/protocol/positions';
import { hashSchemaSet } from '../../lib/protocol/schema-move';
import type { ProxyUse } from '../../lib/protocol/step';
import { findMaster, followersOf, remoteOf } from './peers';

// Rule 10. At an update's request a backup follows the master through a proxy, which takes its copy without stalling
// the master. The next master does so on the new schemas, and the backups of a large master follow it. One backup
// stays in sync while another takes its copy, there and back.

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

function explainUnable(observed: Observed, request: Ahead): string | undefined {
  const { node, attempt, databases, disk } = observed;
  if (attempt?.until === request.until) return attempt.failure ?? 'its stream has ended';
  if (request.node === node && converts(request) && hashSchemaSet(databases, 'installed') !== request.to)
    return 'it has other schemas installed';
  return disk === 'ample' ? undefined : 'its disk has no room for another copy';
}

const isMet = (observed: Observed, master: Peer, { node, to }: Ahead): boolean =>
  node === observed.node && isStreaming(observed, master) && hashSchemaSet(observed.databases, 'live') === to;

/** The request that this member is to meet, or has met. It makes one attempt at each. */
export function findOwnRequest(observed: Observed, master: Peer): Ahead | undefined {
  const request = findRequest(observed, master);
  if (request?.node !== observed.node) return undefined;
  const mayBegin = explainUnable(observed, request) === undefined && hasSpare(observed, master);
  return mayBegin || isMet(observed, master, request) ? request : undefined;
}

/** Whether this member is on the new schemas only until another backup has gone back from them. */
export const isLastToGoBack = (observed: Observed, master: Peer): boolean =>
  isStreaming(observed, master) &&
  isAheadOfData(observed) &&
  !findOwnRequest(observed, master) &&
  !hasSpare(observed, master) &&
  followersOf(observed.peers).length > 0;

/** How this member uses the proxy, if it follows `master`. On the master's schemas a stream is as good as any. */
export function chooseProxyUse(observed: Observed, master: Peer): ProxyUse | undefined {
  const request = findOwnRequest(observed, master);
  if (request && !isMet(observed, master, request)) return converts(request) ? 'convert' : 'copy';
  const isKept = request ?? (!isAheadOfData(observed) || isLastToGoBack(observed, master));
  return isKept && isStreaming(observed, master) ? 'keep' : undefined;
}

/** The request, if this member has yet to move behind the one that it names. */
export function findRequestToFollow(observed: Observed, master: Peer): Ahead | undefined {
  const request = master.report?.large ? findRequest(observed, master) : undefined;
  const isLeft = request?.node !== observed.node && !isAheadOfData(observed) && observed.disk === 'ample';
  return isLeft && request && converts(request) ? request : undefined;
}

/** Whether `peer` is still on the new schemas, although the request is over. */
export const isLeftAhead = (observed: Observed, peer: Peer, master: Peer): boolean =>
  peer.report?.ahead === true &&
  peer.answer?.kind === 'answered' &&
  ![hashLiveSet(observed, master), findRequest(observed, master)?.to].includes(hashLiveSet(observed, peer));

/** Tells the update not to wait for this member. */
export function reportRefusal(observed: Observed): MemberReport['notAhead'] {
  const master = findMaster(observed);
  const request = master && findRequest(observed, master);
  if (!request || isMet(observed, master, request)) return undefined;
  const why = explainUnable(observed, request);
  return why === undefined ? undefined : { until: request.until, why };
}
