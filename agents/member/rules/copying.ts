import type { Database, Observed, Peer } from '../../lib/protocol/observed';
import { findMaster, namesOf, remoteOf, stillServing } from './peers';
import { holdsAllOf, isAhead, positionOf, sameTerm } from '../../lib/protocol/positions';
import type { ProxyUse, Step } from '../../lib/protocol/step';

// Rules 1 and 7: a member copies on its source's live schema, and no copy is destroyed by a worse one.

const keysOf = (databases: Database[]): string[] => databases.map(({ key }) => key);

export function nextFileStep({ databases, disk }: Observed): Step | undefined {
  const keys = keysOf(databases.filter(({ fileLost }) => fileLost));
  if (keys.length === 0 || disk === 'full') return undefined;
  return {
    kind: 'rewrite-file',
    keys,
    code: 'file-lost',
    why: `the file of ${keys.join(' and ')} is gone or damaged`,
  };
}

/** Decides what becomes of the previous file once the new copy is whole. */
function nextPreviousFileStep(observed: Observed): Step | undefined {
  for (const { key, copy, previous, source } of observed.databases) {
    if (!previous || copy.kind === 'empty') continue;
    const master = findMaster(observed);
    const [at, before] = [positionOf(copy), positionOf(previous)];
    // An upstream may lag behind a file that had followed the master itself.
    const fromMaster =
      sameTerm(at, positionOf(remoteOf(master, key)?.copy)) &&
      (source === undefined || source === master?.node || !sameTerm(at, before));
    const worse = before !== undefined && (at === undefined || isAhead(before, at));
    if (worse && !fromMaster) {
      const reason = { code: 'worse-copy', why: `the new copy of ${key} is behind the one that it replaced` };
      return source === undefined
        ? { kind: 'restore-previous', key, setAside: !holdsAllOf(previous, copy, false), ...reason }
        : { kind: 'park', keys: [key], ...reason };
    }
    const setAside = !holdsAllOf(copy, previous, fromMaster);
    const why = `the copy of ${key} is whole${setAside ? ', and the old file may hold writes that it lacks' : ''}`;
    return { kind: 'drop-previous', key, setAside, code: 'copied', why };
  }
  return undefined;
}

export function isOnSchemaOf(
  { key, live, installed, proxied }: Database,
  peer: Peer,
  proxy?: ProxyUse,
): boolean {
  const served = remoteOf(peer, key)?.live.hash;
  return proxied
    ? proxy === 'keep'
    : live.hash === served && (proxy !== 'convert' || installed?.hash === served);
}

function follows({ key, source, copy }: Database, peer: Peer, wasChained: boolean): boolean {
  const remote = remoteOf(peer, key);
  const [own, theirs] = [positionOf(copy), positionOf(remote?.copy)];
  // An upstream's new term is on its way down the stream that it kept through its promotion.
  const forked = remote?.copy.kind === 'placed' ? remote.copy.record.forks[0] : undefined;
  const related = !own || !theirs || sameTerm(own, theirs) || (wasChained && sameTerm(own, forked));
  return source === peer.node && related;
}

/**
 * The next step towards a whole copy of each database from `sourceOf` it, or a parked one where that is
 * no one. Parking is a step of its own, so that a file is only ever replaced after it has stopped changing.
 */
export function nextCopyStep(
  observed: Observed,
  sourceOf: (key: string) => Peer | undefined,
  proxy?: ProxyUse,
): Step | undefined {
  const { databases } = observed;
  const active = keysOf(databases.filter(({ writable }) => writable));
  if (active.length > 0) {
    return {
      kind: 'reclaim',
      keys: active,
      reseed: false,
      code: 'was-active',
      why: `${active.join(' and ')} turned writable`,
    };
  }
  if (observed.converting)
    return { kind: 'undo-conversion', code: 'cut-short', why: 'a conversion was cut short' };
  const settle = nextFileStep(observed) ?? nextPreviousFileStep(observed);
  if (settle) return settle;

  const astray = databases.filter((database) => {
    const peer = sourceOf(database.key);
    const wasChained = observed.published.report?.relayed === true;
    if (peer) return !follows(database, peer, wasChained) || !isOnSchemaOf(database, peer, proxy);
    return !observed.peers.some(
      (each) => each.node === database.source && stillServing(each).includes(database.key),
    );
  });
  const attached = keysOf(astray.filter(({ source }) => source !== undefined));
  if (attached.length > 0) {
    return {
      kind: 'park',
      keys: attached,
      code: 'source-changed',
      why: 'the source is no longer the one to follow',
    };
  }
  const source = astray.map(({ key }) => sourceOf(key)).find(Boolean);
  if (source) {
    const keys = keysOf(astray.filter(({ key }) => sourceOf(key) === source));
    return {
      kind: 'copy',
      keys,
      source: source.node,
      proxy,
      code: 'new-source',
      why: `${source.node} is the one to follow${proxy ? `, by the proxy (${proxy})` : ''}`,
    };
  }
  const abandoned = astray.find(({ copy, previous }) => copy.kind === 'empty' && previous);
  if (abandoned) {
    const why = `the copy of ${abandoned.key} never arrived`;
    return { kind: 'restore-previous', key: abandoned.key, code: 'copy-abandoned', why };
  }
  if (databases.some(({ key, copy }) => copy.kind === 'empty' && sourceOf(key))) {
    return { kind: 'wait', code: 'copying', why: 'a copy is on its way' };
  }
  return undefined;
}

/** A source that is giving a large copy answers no one, and leaving it would only ask for another. */
export function waitForBusySource({ databases, peers }: Observed): Step | undefined {
  if (databases.some(({ writable }) => writable)) return undefined;
  const busy = peers.find(
    ({ node, answer }) => answer?.kind === 'busy' && databases.some(({ source }) => source === node),
  );
  return busy && { kind: 'wait', code: 'source-busy', why: `${busy.node} is slow to answer` };
}

/** It has copied from someone since its last report, which therefore does not tell where it points. */
function hasOutrunReport(peer: Peer): boolean {
  return Object.entries(peer.report?.role === 'backup' ? peer.report.databases : {}).some(
    ([key, { position }]) => {
      const held = positionOf(remoteOf(peer, key)?.copy);
      return held !== undefined && !sameTerm(held, position);
    },
  );
}

/** Whoever still points here would reconnect and wipe itself, with no agent there to keep its file. */
export function nextPeerListenerStep(observed: Observed): Step | undefined {
  const { node, databases, peers } = observed;
  if (databases.every(({ open }) => open.peer)) return undefined;
  if (databases.some(({ copy, damaged }) => copy.kind === 'empty' || damaged)) return undefined;
  // With no other master, this member may have been the last, and have lost the end of its files with its power.
  const mayHaveLed = !findMaster(observed);
  const pointing = namesOf(
    peers.filter((peer) => peer.report?.source === node || (mayHaveLed && hasOutrunReport(peer))),
  );
  if (pointing.length > 0) {
    return {
      kind: 'wait',
      code: 'listener-closed',
      why: `the peer listener waits for ${pointing.join(', ')} to park`,
    };
  }
  return {
    kind: 'listen',
    listener: 'peer',
    open: true,
    code: 'whole-copy',
    why: 'every copy here is whole',
  };
}
