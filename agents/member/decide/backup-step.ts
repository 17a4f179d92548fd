import { nextCopyStep, nextPeerListenerStep, waitForBusySource } from './copying';
import type { Observed, Peer } from './observed';
import { findMaster, remoteOf } from './peers';
import { positionOf, reaches, sameTerm } from './positions';
import type { Step } from './step';

/** Compared with the master itself, since ovsdb-server says "replicating" long after it has stopped. */
export function isInSync({ databases }: Observed, master: Peer): boolean {
  return databases.every(({ key, source, writable, live, copy }) => {
    const remote = remoteOf(master, key);
    const [own, theirs] = [positionOf(copy), positionOf(remote?.copy)];
    return (
      !writable &&
      source === master.node &&
      live.hash === remote?.live.hash &&
      sameTerm(own, theirs) &&
      reaches(own, theirs)
    );
  });
}

/** A backup follows the master if there is one, and is parked otherwise. */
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
  const master = findMaster(observed);
  const step =
    (master ? undefined : waitForBusySource(observed)) ??
    nextCopyStep(observed, () => master) ??
    nextPeerListenerStep(observed);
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
  if (master) {
    return isInSync(observed, master)
      ? { kind: 'rest', code: 'in-sync', why: `in sync with ${master.node}` }
      : { kind: 'wait', code: 'behind', why: `${master.node}'s latest position has not arrived` };
  }
  const busy = peers.find(({ report, answer }) => report?.role === 'master' && answer?.kind === 'busy');
  return busy
    ? { kind: 'wait', code: 'source-busy', why: `${busy.node} is slow to answer` }
    : { kind: 'rest', code: 'parked', why: 'no master answers' };
}
