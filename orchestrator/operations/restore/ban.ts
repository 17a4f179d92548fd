import { addClaim } from '../../../agents/lib/protocol/claim-rank';
import { findDaemons } from '../../../agents/lib/system/daemons';
import { Deadline } from '../../../agents/lib/system/deadline';
import type { Claim } from '../../../schemas/claims';
import type { Floor } from '../../../schemas/floor';
import { restoreBanId } from '../../../schemas/snapshot';
import type { Backend, Change, View } from '../../core/backend';
import { findRestore } from '../../core/decide/members';
import { DONE, halt, wait } from '../../core/decide/progress';
import { refuseIf } from '../../core/exit';
import { awaitFreeLease } from '../../core/lease';
import { haltIfAborted, runOperation } from '../../core/operation';
import { formatDuration } from '../../core/terminal/duration';
import { refuseLeased } from '../../core/update/decide/record';
import { findUser } from '../../nodes/tools';
import { isClaimOf, listUnstopped, refuseRestore } from './decide/plan';

const LIFETIME = 90_000;
/** Files are replaced only while the ban has this long left, which also allows for the clocks' skew. */
const LEAST_LEFT = 45_000;
/** An action that Pacemaker had decided on before the ban shows in the CIB within this time. */
const QUIET = 1000;
const STOPPING = wait('stopping', 'the members are stopping');

const listOthers = ({ cluster }: View): Claim[] => cluster.claims.filter(({ kind }) => kind !== 'restore');

/**
 * Keeps every member stopped, with a ban, and other commands away, with a claim. Both lapse unless they are
 * renewed, so the old data is served again if the restore dies before it has committed.
 */
export class RestoreBan {
  private claim: Claim | undefined;

  constructor(
    private readonly backend: Backend,
    private readonly resource: string,
    private readonly node: string,
  ) {}

  /** The caller holds this node's lock. */
  async begin(): Promise<void> {
    const { backend, resource, node } = this;
    const dead = await awaitFreeLease(backend, (await backend.observe(resource)).cluster);
    await backend.store.change(resource, (seen) => {
      refuseIf(refuseRestore(seen.cluster, node) ?? refuseLeased(seen.cluster, dead));
      backend.store.readFloor(seen);
      const request = { name: 'restore', kind: 'restore', to: node } as const;
      this.claim = addClaim({ ...seen.cluster, claims: listOthers(seen) }, request, { by: findUser() }).at(
        -1,
      );
      return this.renewing(seen);
    });
  }

  /** Returns with the time to replace files in. */
  async awaitStop(timeout: number, signal: AbortSignal): Promise<void> {
    const deadline = Deadline.after(timeout);
    let quiet = Deadline.after(QUIET);
    let wasQuiet = false;
    await runOperation<View, { kind: 'renew' }>({
      observe: () => {
        haltIfAborted(signal);
        wasQuiet = quiet.passed;
        return this.backend.observe(this.resource);
      },
      next: (seen) => {
        const left = this.requireStanding(seen);
        const running = listUnstopped(seen.cluster).map(({ node }) => node);
        if (running.length === 0 && findDaemons(this.resource).length > 0) running.push(this.node);
        if (running.length > 0) quiet = Deadline.after(QUIET);
        if (running.length > 0 && deadline.passed)
          return halt('timed-out', `${running.join(' and ')} did not stop within ${formatDuration(timeout)}`);
        if (left < LEAST_LEFT) return { kind: 'renew' };
        return running.length === 0 && wasQuiet ? DONE : STOPPING;
      },
      perform: (seen) => this.backend.store.commit(seen, this.renewing(seen)).then(() => STOPPING),
    });
  }

  /** The one step that makes the restore final. */
  commit(raise: (old: Floor | undefined) => Floor): Promise<void> {
    const { store } = this.backend;
    return store.change(this.resource, (seen) => {
      this.requireStanding(seen);
      const [running] = listUnstopped(seen.cluster);
      if (running) throw new Error(`${running.node} has started again`);
      return [...store.putFloor(seen, raise(store.readFloor(seen))), ...this.lifting(seen)];
    });
  }

  /** Leaves another restore's ban alone. */
  lift(): Promise<void> {
    const lifting = (seen: View): Change[] => {
      const standing = findRestore(seen.cluster);
      return !this.claim || (standing && !isClaimOf(standing, this.claim)) ? [] : this.lifting(seen);
    };
    return this.backend.store.change(this.resource, lifting, { evenWithoutQuorum: true });
  }

  /** Gives the milliseconds that are left. */
  private requireStanding(seen: View): number {
    const standing = findRestore(seen.cluster);
    if (!this.claim || !isClaimOf(standing, this.claim) || !this.backend.areAllOut(seen))
      throw new Error(`${restoreBanId(this.resource)} has lapsed, or was removed`);
    return (standing?.expires ?? 0) - seen.cluster.now;
  }

  private renewing(seen: View): Change[] {
    const expires = seen.cluster.now + LIFETIME;
    const claims = [...listOthers(seen), ...(this.claim ? [{ ...this.claim, expires }] : [])];
    return [...this.backend.store.putClaims(seen, claims), ...this.backend.takeAllOut(seen, expires)];
  }

  private lifting(seen: View): Change[] {
    return [...this.backend.store.putClaims(seen, listOthers(seen)), ...this.backend.bringAllBack(seen)];
  }
}
