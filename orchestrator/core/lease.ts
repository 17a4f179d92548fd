import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { Deadline } from '../../agents/lib/system/deadline';
import type { Observed } from '../../schemas/observed';
import { LEASE_MILLISECONDS, type UpdateRecord } from '../../schemas/update-record';
import type { Backend, Change, View } from './backend';
import { Halted, Refusal, refuseIf } from './exit';
import { refuseLeased, refuseRunning, refuseUnreadable } from './update/decide/record';

const BEAT_MILLISECONDS = 1500;

export const newToken = (): string => randomBytes(8).toString('hex');

/** The process that this is thrown in may change nothing more. */
export class LeaseLost extends Halted {
  constructor() {
    super('lease-lost', 'another process has taken this update over, or has aborted it');
  }
}

/** The next record, and what else is to change with it. */
export interface Amendment {
  record: UpdateRecord;
  changes?: Change[];
}

/**
 * Refuses while the lease's holder lives, and else gives the token that it left, if any. Only a change of
 * heartbeat counts as life, so no two clocks are compared.
 */
export async function awaitFreeLease(backend: Backend, first: Observed): Promise<string | undefined> {
  let cluster: Observed | undefined;
  await Deadline.after(LEASE_MILLISECONDS).until(async () => {
    cluster = cluster ? (await backend.observe(first.resource)).cluster : first;
    refuseIf(refuseUnreadable(cluster));
    const { record, heartbeat } = cluster.update ?? {};
    if (!record?.lease) return true;
    const { token } = record.lease;
    if (token !== first.update?.record.lease?.token || (heartbeat && heartbeat !== first.update.heartbeat))
      throw new Refusal(refuseRunning(record));
    return false;
  }, 500);
  return cluster?.update?.record.lease?.token;
}

/** The right to write the update's record. Each write checks it, so a holder that was taken for dead does no harm. */
export class Lease {
  private readonly token = newToken();
  private timer: NodeJS.Timeout | undefined;

  private constructor(
    private readonly backend: Backend,
    readonly resource: string,
  ) {}

  /** `dead` is what `awaitFreeLease` gave. `prepare` may refuse, and is asked again whenever the cluster has changed. */
  static async take(
    backend: Backend,
    resource: string,
    dead: string | undefined,
    prepare: (cluster: Observed) => UpdateRecord,
  ): Promise<Lease> {
    const lease = new Lease(backend, resource);
    await backend.store.change(resource, (seen) => {
      refuseIf(refuseUnreadable(seen.cluster));
      if (seen.cluster.update?.record.lease?.token === lease.token) return [];
      refuseIf(refuseLeased(seen.cluster, dead));
      const held = { token: lease.token, host: hostname(), since: seen.cluster.now };
      return backend.store.put(seen, { ...prepare(seen.cluster), lease: held });
    });
    lease.beat();
    return lease;
  }

  /** The record, as long as this lease stands. */
  read({ update }: Observed): UpdateRecord {
    if (update?.record.lease?.token !== this.token) throw new LeaseLost();
    return update.record;
  }

  /** False, with nothing changed, if the cluster is no longer as it was `seen`. */
  write(seen: View, { record, changes = [] }: Amendment): Promise<boolean> {
    const { store } = this.backend;
    return store.commit(seen, [...changes, ...store.put(seen, record)]);
  }

  /** For what must be recorded whatever else has changed. It outwaits a cluster that is restarting. */
  async amend(change: (record: UpdateRecord, seen: View) => Amendment, timeout: number): Promise<void> {
    let failure: unknown;
    const written = await Deadline.after(timeout).until(async () => {
      try {
        const seen = await this.backend.observe(this.resource);
        if (await this.write(seen, change(this.read(seen.cluster), seen))) return true;
        failure = new Error(
          this.backend.name === 'raft' ? 'the Northbound did not take the record' : 'the CIB kept changing',
        );
      } catch (error) {
        if (error instanceof LeaseLost) throw error;
        failure = error;
      }
      return false;
    }, 200);
    if (!written) throw failure;
  }

  /** The last amendment. */
  async release(change: (record: UpdateRecord, seen: View) => Amendment, timeout: number): Promise<void> {
    await this.amend((record, seen) => {
      const amendment = change(record, seen);
      return { ...amendment, record: { ...amendment.record, lease: undefined } };
    }, timeout).finally(() => this.drop());
  }

  /** After a refusal, which changes nothing: puts back the record as it was before the lease was taken. */
  async giveBack(earlier: UpdateRecord | undefined): Promise<void> {
    const { store } = this.backend;
    const putBack = (seen: View): Change[] => {
      this.read(seen.cluster);
      return store.put(seen, earlier && { ...earlier, lease: undefined });
    };
    await store.change(this.resource, putBack, { evenWithoutQuorum: !earlier }).finally(() => this.drop());
  }

  /** Falls silent, so that the lease lapses. */
  drop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private beat(): void {
    const timer = setTimeout(() => {
      void this.backend.store
        .beat(this.resource, this.token)
        .catch(() => undefined)
        .then(() => this.timer === timer && this.beat());
    }, BEAT_MILLISECONDS).unref();
    this.timer = timer;
  }
}
