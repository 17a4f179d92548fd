import type { Change } from '../../../agents/lib/cib/changes';
import { storingClaims } from '../../../agents/lib/cib/claims';
import { deletingLocation, hasLocation } from '../../../agents/lib/cib/constraints';
import { banningUntil } from '../../../agents/lib/cib/own-constraints';
import { storing } from '../../../agents/lib/cib/records';
import { addClaim } from '../../../agents/lib/protocol/claim-rank';
import { findDaemons } from '../../../agents/lib/system/daemons';
import { Deadline } from '../../../agents/lib/system/deadline';
import type { Claim } from '../../../schemas/claims';
import type { Floor } from '../../../schemas/floor';
import { floorKey } from '../../../schemas/names';
import { restoreBanId } from '../../../schemas/snapshot';
import { pacemaker } from '../../backends/pacemaker/backend';
import { findUser } from '../../backends/pacemaker/history/record';
import { changeCib, commitCib } from '../../backends/pacemaker/live';
import { type Observation, observe } from '../../backends/pacemaker/observe';
import { requireReadableFloor } from '../../backends/pacemaker/records';
import { findRestore } from '../../core/decide/members';
import { halt, wait } from '../../core/decide/progress';
import { refuseIf } from '../../core/exit';
import { awaitFreeLease } from '../../core/lease';
import { haltIfAborted, runOperation } from '../../core/operation';
import { formatDuration } from '../../core/terminal/duration';
import { refuseRunning } from '../../core/update/decide/record';
import { isClaimOf, listUnstopped, refuseRestore } from './decide/plan';

const LIFETIME = 90_000;
/** Files are replaced only while the ban has this long left, which also allows for the clocks' skew. */
const LEAST_LEFT = 45_000;
/** An action that Pacemaker had decided on before the ban shows in the CIB within this time. */
const QUIET = 1000;
const STOPPING = wait('stopping', 'the members are stopping');

const listOthers = ({ cluster }: Observation): Claim[] =>
  cluster.claims.filter(({ kind }) => kind !== 'restore');

/**
 * Keeps every member stopped, with a ban, and other commands away, with a claim. Both lapse unless they are
 * renewed, so the old data is served again if the restore dies before it has committed.
 */
export class RestoreBan {
  private claim: Claim | undefined;

  constructor(
    private readonly resource: string,
    private readonly node: string,
  ) {}

  /** The caller holds this node's lock. */
  async begin(): Promise<void> {
    const dead = await awaitFreeLease(pacemaker, (await observe(this.resource)).cluster);
    await changeCib(this.resource, (seen) => {
      const { cluster } = seen;
      const update = cluster.update?.record;
      refuseIf(
        refuseRestore(cluster, this.node) ??
          (update?.lease && update.lease.token !== dead ? refuseRunning(update) : undefined),
      );
      requireReadableFloor(seen.cib, this.resource);
      const wish = { name: 'restore', kind: 'restore', to: this.node } as const;
      this.claim = addClaim({ ...cluster, claims: listOthers(seen) }, wish, { by: findUser() }).at(-1);
      return this.renewing(seen);
    });
  }

  /** Returns with the time to replace files in. */
  async awaitStop(timeout: number, signal: AbortSignal): Promise<void> {
    const deadline = Deadline.after(timeout);
    let quiet = Deadline.after(QUIET);
    let wasQuiet = false;
    await runOperation<Observation, { kind: 'renew' }>({
      observe: () => {
        haltIfAborted(signal);
        wasQuiet = quiet.passed;
        return observe(this.resource);
      },
      next: (seen) => {
        const left = this.requireStanding(seen);
        const running = listUnstopped(seen.cluster).map(({ node }) => node);
        if (running.length === 0 && findDaemons(this.resource).length > 0) running.push(this.node);
        if (running.length > 0) quiet = Deadline.after(QUIET);
        if (running.length > 0 && deadline.passed)
          return halt('timed-out', `${running.join(' and ')} did not stop within ${formatDuration(timeout)}`);
        if (left < LEAST_LEFT) return { kind: 'renew' };
        return running.length === 0 && wasQuiet ? { kind: 'done' } : STOPPING;
      },
      perform: (seen) => commitCib(seen, this.renewing(seen)).then(() => STOPPING),
    });
  }

  /** The one step that makes the restore final. */
  commit(raise: (old: Floor | undefined) => Floor): Promise<void> {
    return changeCib(this.resource, (seen) => {
      this.requireStanding(seen);
      const [running] = listUnstopped(seen.cluster);
      if (running) throw new Error(`${running.node} has started again`);
      const floor = raise(requireReadableFloor(seen.cib, this.resource));
      return [storing(seen.cib, this.resource, floorKey(this.resource), floor), ...this.lifting(seen)];
    });
  }

  /** Leaves another restore's ban alone. */
  lift(): Promise<void> {
    const lifting = (seen: Observation): Change[] => {
      const standing = findRestore(seen.cluster);
      return !this.claim || (standing && !isClaimOf(standing, this.claim)) ? [] : this.lifting(seen);
    };
    return changeCib(this.resource, lifting, { evenWithoutQuorum: true });
  }

  /** Gives the milliseconds that are left. */
  private requireStanding({ cib, cluster }: Observation): number {
    const [id, standing] = [restoreBanId(this.resource), findRestore(cluster)];
    if (!this.claim || !isClaimOf(standing, this.claim) || !hasLocation(cib, id))
      throw new Error(`${id} has lapsed, or was removed`);
    return (standing?.expires ?? 0) - cluster.now;
  }

  private renewing(seen: Observation): Change[] {
    const expires = seen.cluster.now + LIFETIME;
    const claims = [...listOthers(seen), ...(this.claim ? [{ ...this.claim, expires }] : [])];
    return [
      ...storingClaims(seen.cib, this.resource, claims),
      ...banningUntil(seen.cib, restoreBanId(this.resource), seen.resource.parent.id, expires),
    ];
  }

  private lifting(seen: Observation): Change[] {
    return [
      ...storingClaims(seen.cib, this.resource, listOthers(seen)),
      ...deletingLocation(seen.cib, restoreBanId(this.resource)),
    ];
  }
}
