import { setTimeout as sleep } from 'node:timers/promises';
import type { Change } from '../../../agents/lib/cib/changes';
import { storingClaims } from '../../../agents/lib/cib/claims';
import { deletingLocation, hasLocation } from '../../../agents/lib/cib/constraints';
import { banningUntil } from '../../../agents/lib/cib/own-constraints';
import { addClaim } from '../../../agents/lib/protocol/claim-rank';
import { findDaemons } from '../../../agents/lib/system/daemons';
import { Deadline } from '../../../agents/lib/system/deadline';
import type { Claim } from '../../../schemas/claims';
import type { Floor } from '../../../schemas/floor';
import { floorKey } from '../../../schemas/names';
import { restoreBanId } from '../../../schemas/snapshot';
import { patchCib, untilPatched } from '../../backends/pacemaker/cib';
import { findUser } from '../../backends/pacemaker/history/record';
import { awaitVacancy } from '../../backends/pacemaker/lease';
import { requireQuorum } from '../../backends/pacemaker/live';
import { type Observation, observe } from '../../backends/pacemaker/observe';
import { requireReadableFloor, storing } from '../../backends/pacemaker/records';
import { findRestore } from '../../core/decide/members';
import { Refusal } from '../../core/exit';
import { formatDuration } from '../../core/terminal/duration';
import { refuseRunning } from '../../core/update/decide/record';
import { isClaimOf, listUnstopped, refuseRestore } from './decide/plan';

const LIFETIME = 90_000;
/** Files are replaced only while the ban has this long left, which also allows for the clocks' skew. */
const LEAST_LEFT = 45_000;
/** An action that Pacemaker had decided on before the ban shows in the CIB within this time. */
const QUIET = 1000;
const POLL_INTERVAL = 300;

const listOthers = ({ cluster }: Observation): Claim[] =>
  cluster.claims.filter(({ kind }) => kind !== 'restore');

/**
 * Keeps every member stopped, with a ban, and other commands away, with a claim. Both lapse unless they are
 * renewed, so the old data is served again if the restore dies before it has committed.
 */
export class Standstill {
  private claim: Claim | undefined;

  constructor(
    private readonly resource: string,
    private readonly node: string,
  ) {}

  /** The caller holds this node's lock. */
  async begin(): Promise<void> {
    const dead = await awaitVacancy((await observe(this.resource)).cluster);
    await untilPatched(async () => {
      const seen = await observe(this.resource);
      const { cluster } = seen;
      const update = cluster.update?.record;
      const refused =
        refuseRestore(cluster, this.node) ??
        (update?.lease && update.lease.token !== dead ? refuseRunning(update) : undefined);
      if (refused) throw new Refusal(refused);
      requireReadableFloor(seen.cib, this.resource);
      const wish = { name: 'restore', kind: 'restore', to: this.node } as const;
      const claims = addClaim({ ...cluster, claims: listOthers(seen) }, wish, { by: findUser() });
      this.claim = claims.at(-1);
      return this.renew(seen);
    });
  }

  /** Returns with the time to replace files in. */
  async awaitStop(timeout: number, signal: AbortSignal): Promise<void> {
    const deadline = Deadline.after(timeout);
    for (let quiet = Deadline.after(QUIET); ;) {
      if (signal.aborted) throw new Error('interrupted');
      const wasQuiet = quiet.passed;
      const seen = await observe(this.resource);
      const left = this.requireStanding(seen);
      const running = listUnstopped(seen.cluster).map(({ node }) => node);
      if (running.length === 0 && findDaemons(this.resource).length > 0) running.push(this.node);
      if (running.length > 0) quiet = Deadline.after(QUIET);
      if (left < LEAST_LEFT) await this.renew(seen);
      else if (running.length === 0 && wasQuiet) return;
      if (deadline.passed && running.length > 0)
        throw new Error(`${running.join(' and ')} did not stop within ${formatDuration(timeout)}`);
      await sleep(POLL_INTERVAL);
    }
  }

  /** The one step that makes the restore final. */
  commit(raise: (old: Floor | undefined) => Floor): Promise<void> {
    return untilPatched(async () => {
      const seen = await observe(this.resource);
      this.requireStanding(seen);
      const [running] = listUnstopped(seen.cluster);
      if (running) throw new Error(`${running.node} has started again`);
      const floor = raise(requireReadableFloor(seen.cib, this.resource));
      await requireQuorum();
      return patchCib(seen.cib, [
        storing(seen.cib, this.resource, floorKey(this.resource), floor),
        ...this.lifting(seen),
      ]);
    });
  }

  /** Leaves another restore's ban alone. */
  lift(): Promise<void> {
    return untilPatched(async () => {
      const seen = await observe(this.resource);
      const standing = findRestore(seen.cluster);
      const changes = !this.claim || (standing && !isClaimOf(standing, this.claim)) ? [] : this.lifting(seen);
      return changes.length === 0 || patchCib(seen.cib, changes);
    });
  }

  private lifting(seen: Observation): Change[] {
    return [
      ...storingClaims(seen.cib, this.resource, listOthers(seen)),
      ...deletingLocation(seen.cib, restoreBanId(this.resource)),
    ];
  }

  /** Gives the milliseconds that are left. */
  private requireStanding(seen: Observation): number {
    const standing = findRestore(seen.cluster);
    if (
      !this.claim ||
      !isClaimOf(standing, this.claim) ||
      !hasLocation(seen.cib, restoreBanId(this.resource))
    )
      throw new Error(`${restoreBanId(this.resource)} has lapsed, or was removed`);
    return (standing?.expires ?? 0) - seen.cluster.now;
  }

  private async renew(seen: Observation): Promise<boolean> {
    const expires = seen.cluster.now + LIFETIME;
    const claims = [...listOthers(seen), ...(this.claim ? [{ ...this.claim, expires }] : [])];
    await requireQuorum();
    return patchCib(seen.cib, [
      ...storingClaims(seen.cib, this.resource, claims),
      ...banningUntil(seen.cib, restoreBanId(this.resource), seen.resource.parent.id, expires),
    ]);
  }
}
