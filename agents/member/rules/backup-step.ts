import { chooseProxyUse, findRequestToFollow, isLastToGoBack } from './ahead';
import { isOnSchemaOf, nextCopyStep, nextPeerListenerStep, waitForBusySource } from './copying';
import { DISK_FULL, RECORDS_REWOUND } from './fitness';
import { findLagReporter } from './lag';
import type { Observed, Peer } from '../../lib/protocol/observed';
import { findMaster, remoteOf } from './peers';
import { positionOf, reaches, sameTerm } from '../../lib/protocol/positions';
import { chooseSource, findLiveUpstream } from './source';
import type { Reason, Step } from '../../lib/protocol/step';

/** Compared with the master itself, since ovsdb-server says "replicating" long after it has stopped. */
export function isInSync(observed: Observed, master: Peer): boolean {
  const { databases } = observed;
  const feeder = chooseSource(observed, master).source;
  const proxy = chooseProxyUse(observed, master);
  const model = feeder?.report?.ahead ? feeder : master;
  return databases.every((database) => {
    const { key, source, writable, copy } = database;
    const [own, theirs] = [positionOf(copy), positionOf(remoteOf(master, key)?.copy)];
    return (
      !writable &&
      source !== undefined &&
      source === feeder?.node &&
      isOnSchemaOf(database, model, proxy) &&
      sameTerm(own, theirs) &&
      reaches(own, theirs) &&
      findLagReporter(observed, observed.node, own) === undefined
    );
  });
}

export const DISK_TIGHT: Reason = {
  code: 'disk-tight',
  why: 'the disk has no room for a new copy beside the old one',
};

/** Why this member cannot follow a master that answers. A replicated write that fails turns a server active. */
export function findObstacle(observed: Observed, master: Peer): Reason | undefined {
  const { disk, databases } = observed;
  if (disk !== 'tight') return disk === 'full' ? DISK_FULL : undefined;
  const { source: feeder, awaited } = chooseSource(observed, master);
  return databases.every(({ source }) => source === (feeder ?? awaited).node) ? undefined : DISK_TIGHT;
}

/** A backup follows the master if there is one, by way of an upstream if that is large, and is parked otherwise. */
export function nextBackupStep(observed: Observed): Step {
  const { databases, peers } = observed;
  if (databases.some(({ open }) => open.clients)) {
    return {
      kind: 'listen',
      listener: 'clients',
      open: false,
      code: 'not-master',
      why: 'only the master serves clients',
    };
  }
  const found = findMaster(observed);
  if (!found && observed.floor && observed.floorRecord === 'unwritten') {
    const why = "the last master's demote could not write its seal";
    return { kind: 'write-floor', floor: observed.floor, code: 'unheld-seal', why };
  }
  const obstacle = found && findObstacle(observed, found);
  const master = obstacle ? undefined : found;
  if (master && observed.reseed && observed.disk === 'ample') {
    const keys = databases.map(({ key }) => key);
    return { kind: 'reclaim', keys, reseed: true, code: 'reseed', why: 'an operator asked for a fresh copy' };
  }
  const choice = master && chooseSource(observed, master);
  const source = found ? choice?.source : findLiveUpstream(observed);
  const proxy = master && source === master ? chooseProxyUse(observed, master) : undefined;
  const step =
    (choice?.source ? undefined : waitForBusySource(observed)) ??
    nextCopyStep(observed, () => source, proxy) ??
    nextPeerListenerStep(observed);
  // A backup that the master never saw could vanish with a copy of its step, and never be left behind.
  const followers = master?.answer?.kind === 'answered' ? master.answer.followers : undefined;
  if (step?.kind === 'copy' && followers?.includes(observed.node) === false) {
    return { kind: 'wait', code: 'not-noted', why: `${master?.node ?? ''} has not noted this member yet` };
  }
  if (step) return step;

  if (databases.some(({ open }) => !open.local)) {
    return {
      kind: 'listen',
      listener: 'local',
      open: true,
      code: 'local-closed',
      why: 'the local socket was closed',
    };
  }
  if (choice?.awaited) {
    const why = `${choice.awaited.node} takes its copy first, to spare the master`;
    return { kind: 'wait', code: 'awaiting-upstream', why };
  }
  if (observed.floorRecord === 'rewound') return { kind: 'wait', ...RECORDS_REWOUND };
  if (master && findRequestToFollow(observed, master))
    return { kind: 'wait', code: 'awaiting-ahead', why: 'the next master takes its copy first' };
  if (master && isLastToGoBack(observed, master))
    return {
      kind: 'wait',
      code: 'going-back',
      why: "another backup goes back to the master's schemas first",
    };
  if (master) {
    return isInSync(observed, master)
      ? { kind: 'rest', code: 'in-sync', why: `in sync with ${master.node}` }
      : { kind: 'wait', code: 'behind', why: `${master.node}'s latest writes have not arrived` };
  }
  if (obstacle) return { kind: 'rest', ...obstacle };
  const busy = peers.find(({ report, answer }) => report?.role === 'master' && answer?.kind === 'busy');
  return busy
    ? { kind: 'wait', code: 'source-busy', why: `${busy.node} is slow to answer` }
    : { kind: 'rest', code: 'parked', why: 'no master answers' };
}
