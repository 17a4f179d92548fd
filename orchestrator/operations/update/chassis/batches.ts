import { Deadline } from '../../../../agents/lib/system/deadline';
import type { ChassisHost, ChassisProgress } from '../../../../schemas/chassis';
import type { Problem } from '../../../../schemas/member-report';
import { DONE, wait } from '../../../core/decide/progress';
import { describeFailure, Halted } from '../../../core/exit';
import { haltIfAborted, runOperation } from '../../../core/operation';
import { formatDuration } from '../../../core/terminal/duration';
import { listPresent } from '../../../core/update/decide/entries';
import { isNamed } from '../../../inspect/chassis/decide/fleet';
import { listSome } from '../../../inspect/chassis/decide/names';
import { findOvn, type Ovn } from '../../../inspect/chassis/read';
import { describeState } from '../decide/node-step';
import { runChassisCommand } from '../node-command';
import type { Run } from '../run';
import { askChassis, awaitAnswers } from './ask';
import { type Host, packHosts, planBatches, USUAL_BATCH } from './decide/batches';
import { EXCLUDE, refuseUnreachable } from './decide/verdict';
import { checkLogins, type PinAction, visit } from './hosts';
import { listDoneHosts, readScope } from './plan';

type Batch = NonNullable<ChassisProgress['batch']>;

export function haltIf(problem: Problem | undefined): void {
  if (problem) throw new Halted(problem.code, problem.why);
}

/** Whatever was rehearsed before a long wait for the chassis is rehearsed again. */
export async function noteProgress(
  { lease, settings }: Run,
  chassis: ChassisProgress,
): Promise<ChassisProgress> {
  await lease.amend(
    (record) => ({
      record: { ...record, chassis, rehearsed: record.rehearsed && { ...record.rehearsed, fresh: false } },
    }),
    settings.syncTimeout,
  );
  return chassis;
}

/** No chassis is disturbed unless the databases are whole. A command on a central node may have restarted them. */
export async function awaitWhole({ backend, lease, settings, journal, interruption }: Run): Promise<Ovn> {
  const seen = await runOperation({
    observe: () => backend.observe(lease.resource),
    next({ cluster }) {
      if (!cluster.quorum) return wait('no-quorum', 'the cluster has no quorum');
      const members = listPresent(cluster, lease.read(cluster));
      const lagging = members.find(({ role, sync }) => role !== 'master' && sync !== 'in-sync');
      return lagging ? wait('not-in-sync', describeState(cluster, lagging)) : DONE;
    },
    timeout: settings.syncTimeout,
    signal: interruption.soon,
    report: ({ code, why }) => journal.tell('wait', `waiting: ${why}`, { code }),
  });
  const ovn = findOvn(backend, seen);
  if (ovn) return ovn;
  throw new Halted('chassis-unchecked', `${lease.resource} no longer has OVN's databases`);
}

/** Says whether the host is left with a setting of Baton's. */
async function adjust(run: Run, host: ChassisHost, action: PinAction, release?: number): Promise<boolean> {
  const found = await visit(run.nodes, host, action, release);
  if ('answers' in found) return found.answers('saved').length > 0;
  if (found.isTooOld)
    throw new Halted('chassis-behind', `after the command on ${host.hostname}, ${found.error}`);
  throw new Halted('chassis-failed', `cannot ${action} ${host.hostname}: ${found.error}`);
}

/**
 * The pin gives way only after the command, so no old ovn-controller is let loose on a new northd. One that does not
 * say its version keeps Baton's pin until it has caught up, which proves that it matches.
 */
async function updateBatch(
  run: Run,
  ovn: Ovn,
  { order, to }: ChassisProgress,
  hosts: ChassisHost[],
): Promise<{ failures: Map<string, Problem>; unpinned: boolean }> {
  const { settings, interruption } = run;
  const failures = new Map<string, Problem>();
  const listSound = (): ChassisHost[] => hosts.filter(({ hostname }) => !failures.has(hostname));
  const onEach = (work: (host: ChassisHost) => Promise<unknown>): Promise<unknown> =>
    Promise.all(
      listSound().map((host) =>
        work(host).catch((error: unknown) => failures.set(host.hostname, describeFailure(error))),
      ),
    );

  const changed = new Set<ChassisHost>();
  await onEach(async (host) => {
    await runChassisCommand(run, host.hostname);
    if (await adjust(run, host, order === 'first' ? 'unpin' : 'restore', to)) changed.add(host);
  });
  const outcome = { failures, unpinned: order === 'first' && changed.size > 0 };
  const names = listSound().flatMap(({ chassis }) => chassis);
  if (names.length === 0) return outcome;

  const limits = { end: Deadline.after(settings.syncTimeout), signal: interruption.now };
  const { passedOn, late } = await awaitAnswers(ovn, await askChassis(ovn), names, limits);
  haltIfAborted(interruption.now);
  await onEach(async (host) => {
    if (host.chassis.some((name) => late.includes(name))) {
      const cause = passedOn
        ? 'its ovn-controller is down, or pinned to another version'
        : 'northd does not answer';
      const why = `${host.hostname} has not caught up ${formatDuration(settings.syncTimeout)} after its command: ${cause}`;
      throw new Halted('chassis-frozen', why);
    }
    if (order === 'last' && changed.has(host)) await adjust(run, host, 'restore');
  });
  return outcome;
}

function explain(failures: Map<string, Problem>, { order }: ChassisProgress, done: number): Halted {
  const [{ code, why } = { code: '', why: '' }] = failures.values();
  const others = failures.size > 1 ? ` The batch failed on ${listSome([...failures.keys()], String)}.` : '';
  const pinned = order === 'last' ? ', and the others stay pinned' : '';
  return new Halted(
    code,
    `${why.replace(/\.$/, '')}.${others} Hosts that are updated: ${done}${pinned}; ${EXCLUDE}`,
  );
}

/** Goes on until no host is left, also of those that appear meanwhile. It stops at the first batch that fails. */
export async function updateChassis(run: Run, begun: ChassisProgress): Promise<ChassisProgress> {
  const { settings, journal, interruption } = run;
  const { excludeChassis: excluded, chassisBatch: size = USUAL_BATCH } = settings;
  async function readHosts(): Promise<Host[]> {
    const scope = await readScope(await awaitWhole(run), settings);
    haltIf(refuseUnreachable(scope.fleet, scope.chassis));
    return scope.hosts;
  }
  let hosts = await readHosts();
  const done = listDoneHosts(hosts, begun);
  let progress: ChassisProgress = { ...begun, done: packHosts(done) };
  const count = (): number => done.size + Number(progress.canary !== undefined);

  async function takeBatch(batch: Batch): Promise<void> {
    haltIfAborted(interruption.soon);
    const ovn = await awaitWhole(run);
    const left = batch.filter((host) => !host.done);
    // The plan may be hours old, and a chassis can rewrite its host name at any time.
    const { problem, pinned } = await checkLogins(run.nodes, left);
    haltIf(problem);
    progress = await noteProgress(run, { ...progress, batch, changedPins: pinned || progress.changedPins });
    const hostnames = left.map(({ hostname }) => hostname);
    const canary = progress.canary === undefined;
    journal.tell(
      'chassis-batch',
      `${listSome(hostnames, String)}: running the chassis command${canary ? ', as the canary' : ''}`,
      { hosts: hostnames, canary },
    );
    const { failures, unpinned } = await updateBatch(run, ovn, progress, left);
    progress = { ...progress, changedPins: unpinned || progress.changedPins };
    if (failures.size > 0) {
      await noteProgress(run, {
        ...progress,
        batch: batch.map((host) => ({ ...host, done: !failures.has(host.hostname) })),
      });
      throw explain(failures, progress, count() + batch.length - failures.size);
    }
    const finished = batch.map(({ hostname }) => hostname).filter((hostname) => !done.has(hostname));
    if (!canary) for (const hostname of finished) done.add(hostname);
    const news = canary ? { canary: finished[0] } : { done: packHosts(finished, progress.done) };
    progress = await noteProgress(run, { ...progress, ...news, batch: undefined });
    const total = Math.max(hosts.length, count());
    journal.tell(
      'chassis-caught-up',
      `${listSome(hostnames, String)}: caught up; ${count()} of ${total} hosts are done`,
      { hosts: hostnames, done: count(), total },
    );
  }

  const isKept = ({ hostname, chassis }: ChassisHost): boolean =>
    !chassis.some((name) => isNamed({ name, hostname }, excluded));
  const unfinished = begun.batch?.filter(isKept) ?? [];
  if (unfinished.length > 0) await takeBatch(unfinished);
  for (;;) {
    const left = hosts.filter(({ hostname }) => !done.has(hostname));
    const batches = planBatches(left, size, progress.canary);
    if (batches.length === 0)
      return noteProgress(run, { ...progress, batch: undefined, done: undefined, allUpdated: true });
    for (const batch of batches)
      await takeBatch(batch.map(({ hostname, chassis }) => ({ hostname, chassis })));
    hosts = await readHosts();
  }
}
