import { leadsTo } from '../../../schemas/member-report';
import type { Observed, Peer } from '../../lib/protocol/observed';
import { findOwnRequest, findRequestToFollow, hashLiveSet, isLastToGoBack, isLeftAhead } from './ahead';
import { remoteOf } from './peers';
import { positionOf, reaches, sameTerm } from '../../lib/protocol/positions';

// Giving a large copy stalls a server for seconds. So the backups of a large master form a chain: one follows the
// master, and each other one a backup, its upstream. The first keeps its follower through its own promotion.

/** Whom to follow, or for whose copy to wait. */
export type Choice = { source: Peer; awaited?: undefined } | { source?: undefined; awaited: Peer };

export const findSource = ({ databases }: Observed): string | undefined =>
  databases.map(({ source }) => source).find(Boolean);

/** Whether a backup must ask the other backups too, although the master answers. */
export const mayChain = ({ published }: Pick<Observed, 'published'>, master: Peer): boolean =>
  master.report?.large === true || published.report?.relayed === true;

/** By the reports, its stream comes from the master, and not by way of this member. */
export function isFed({ peers }: Observed, { node, report }: Peer, master: Peer): boolean {
  return report?.role === 'backup' && report.sync !== 'detached' && leadsTo(peers, node, master.node);
}

function isLevel({ databases }: Observed, peer: Peer, master: Peer): boolean {
  return databases.every(({ key }) => {
    const [own, theirs] = [remoteOf(peer, key), remoteOf(master, key)];
    const [at, mark] = [positionOf(own?.copy), positionOf(theirs?.copy)];
    return own?.live.hash === theirs?.live.hash && sameTerm(at, mark) && reaches(at, mark);
  });
}

const isFollowed = ({ peers }: Observed, node: string): boolean =>
  peers.some(({ report }) => report?.source === node);

/** Of those that need a copy and have no source yet, the first by name takes one first. */
function findFirstToCopy(observed: Observed, master: Peer): Peer | undefined {
  return observed.peers.find((peer) => {
    const { node, report } = peer;
    if (report?.role !== 'backup' || report.problems.length > 0 || report.sync === 'detached') return false;
    if (isFed(observed, peer, master)) return report.sync !== 'in-sync' || peer.answer?.kind === 'busy';
    return report.source === undefined && node < observed.node;
  });
}

/** Rule 10: the chain moves behind the next master from its end, one member at a time. */
function findLastAhead(observed: Observed, master: Peer): Peer | undefined {
  const request = findRequestToFollow(observed, master);
  if (!request || isFollowed(observed, observed.node)) return undefined;
  return observed.peers.find(
    (peer) =>
      peer.report?.sync === 'in-sync' &&
      hashLiveSet(observed, peer) === request.to &&
      isFed(observed, peer, master) &&
      !isFollowed(observed, peer.node),
  );
}

export function chooseSource(observed: Observed, master: Peer): Choice {
  const { node, peers } = observed;
  const isDirect = findOwnRequest(observed, master) ?? isLastToGoBack(observed, master);
  const ahead = isDirect ? master : findLastAhead(observed, master);
  if (ahead) return { source: ahead };
  const current = findSource(observed);
  const upstream = peers.find(
    (peer) =>
      peer.node === current &&
      peer !== master &&
      isFed(observed, peer, master) &&
      !isLeftAhead(observed, peer, master),
  );
  if (upstream?.answer?.kind === 'answered') return { source: upstream };
  if (upstream?.answer?.kind === 'busy') return { awaited: upstream };
  if (!master.report?.large) return { source: master };

  const ready = peers.filter(
    (peer) =>
      peer.report?.sync === 'in-sync' && isFed(observed, peer, master) && isLevel(observed, peer, master),
  );
  const last = ready.find((peer) => !isFollowed(observed, peer.node));
  if (current === master.node) {
    const yields =
      observed.disk === 'ample' &&
      !isFollowed(observed, node) &&
      ready.some((peer) => peer.report?.source === current && peer.node < node);
    return { source: (yields ? last : undefined) ?? master };
  }
  if (last) return { source: last };
  const awaited = findFirstToCopy(observed, master);
  return awaited ? { awaited } : { source: ready[0] ?? master };
}

/** With no master, a backup stays with an upstream that answers: that is the likeliest to be promoted. */
export function findLiveUpstream(observed: Observed): Peer | undefined {
  const { report } = observed.published;
  return observed.peers.find(
    ({ node, answer }) =>
      report?.relayed &&
      node === report.source &&
      answer?.kind === 'answered' &&
      observed.databases.every(({ source }) => source === node),
  );
}
