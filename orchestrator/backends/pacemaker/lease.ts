import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Change } from '../../../agents/lib/cib/changes';
import { Deadline } from '../../../agents/lib/system/deadline';
import type { Observed } from '../../../schemas/observed';
import {
  heartbeatAttribute,
  LEASE_MILLISECONDS,
  updateKey,
  type UpdateRecord,
} from '../../../schemas/update-record';
import { Refusal } from '../../core/exit';
import { refuseRunning, refuseUnreadable } from '../../core/update/decide/record';
import { runTool } from '../../nodes/tools';
import { patchCib, untilPatched } from './cib';
import { requireQuorum } from './live';
import { type Observation, observe } from './observe';
import { storing } from './records';

const BEAT_MILLISECONDS = 1500;

export const newToken = (): string => randomBytes(8).toString('hex');

/** Another process has taken the update over, or has aborted it. This one may change nothing more. */
export class LeaseLost extends Error {
  constructor() {
    super('another process has taken this update over, or has aborted it');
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
export async function awaitVacancy(first: Observed): Promise<string | undefined> {
  const deadline = Deadline.after(LEASE_MILLISECONDS);
  for (let cluster = first; ; cluster = (await observe(first.resource)).cluster) {
    const unreadable = refuseUnreadable(cluster);
    if (unreadable) throw new Refusal(unreadable);
    const { record, heartbeat } = cluster.update ?? {};
    if (!record?.lease) return undefined;
    const { token } = record.lease;
    if (token !== first.update?.record.lease?.token || (heartbeat && heartbeat !== first.update.heartbeat))
      throw new Refusal(refuseRunning(record));
    if (deadline.passed) return token;
    await sleep(500);
  }
}

/** The right to write the update's record. Each write checks it, so a holder that was taken for dead does no harm. */
export class Lease {
  private readonly token = newToken();
  private timer: NodeJS.Timeout | undefined;

  private constructor(readonly resource: string) {}

  /** `dead` is what `awaitVacancy` gave. `prepare` may refuse, and is asked again whenever the CIB has changed. */
  static async take(
    resource: string,
    dead: string | undefined,
    prepare: (cluster: Observed) => UpdateRecord,
  ): Promise<Lease> {
    const lease = new Lease(resource);
    await untilPatched(async () => {
      const seen = await observe(resource);
      const unreadable = refuseUnreadable(seen.cluster);
      if (unreadable) throw new Refusal(unreadable);
      const present = seen.cluster.update?.record;
      if (present?.lease?.token === lease.token) return true;
      if (present?.lease && present.lease.token !== dead) throw new Refusal(refuseRunning(present));
      const held = { token: lease.token, host: hostname(), since: seen.cluster.now };
      return lease.write(seen, { record: { ...prepare(seen.cluster), lease: held } });
    });
    lease.beat();
    return lease;
  }

  /** The record, as long as this lease stands. */
  read({ update }: Observed): UpdateRecord {
    if (update?.record.lease?.token !== this.token) throw new LeaseLost();
    return update.record;
  }

  /** False, with nothing changed, if the CIB is no longer as it was `seen`. */
  async write(seen: Observation, { record, changes = [] }: Amendment): Promise<boolean> {
    await requireQuorum();
    const { cib } = seen;
    return patchCib(cib, [...changes, storing(cib, this.resource, updateKey(this.resource), record)]);
  }

  /** For what must be recorded whatever else has changed. It outwaits a Pacemaker that is restarting. */
  async amend(
    change: (record: UpdateRecord, seen: Observation) => Amendment,
    patience: number,
  ): Promise<void> {
    const deadline = Deadline.after(patience);
    for (;;) {
      try {
        const seen = await observe(this.resource);
        if (await this.write(seen, change(this.read(seen.cluster), seen))) return;
        if (deadline.passed) throw new Error('the CIB kept changing');
      } catch (error) {
        if (error instanceof LeaseLost || deadline.passed) throw error;
      }
      await sleep(200);
    }
  }

  /** The last amendment. */
  async release(
    change: (record: UpdateRecord, seen: Observation) => Amendment,
    patience: number,
  ): Promise<void> {
    try {
      await this.amend((record, seen) => {
        const amendment = change(record, seen);
        return { ...amendment, record: { ...amendment.record, lease: undefined } };
      }, patience);
    } finally {
      this.drop();
    }
  }

  /** Falls silent, so that the lease lapses. */
  drop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private beat(): void {
    const timer = setTimeout(() => {
      const value = `--update=${this.token}.${Date.now()}`;
      void runTool('attrd_updater', ['--private', `--name=${heartbeatAttribute(this.resource)}`, value])
        .catch(() => undefined)
        .then(() => this.timer === timer && this.beat());
    }, BEAT_MILLISECONDS).unref();
    this.timer = timer;
  }
}
