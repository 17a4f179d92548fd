import type { Cib } from '../../../agents/lib/cib/cib';
import { messageOf } from '../../../agents/lib/system/errors';
import type { MigrateResult, Migration } from '../../../schemas/migration';
import type { BackendName } from '../../../schemas/observed';
import { chooseBackend } from '../../backends/choose';
import { pacemaker } from '../../backends/pacemaker/backend';
import { editCib, readCib } from '../../backends/pacemaker/cib';
import { recordOutcome } from '../../backends/pacemaker/history/record';
import { requireLiveCluster } from '../../backends/pacemaker/live';
import { readMigration } from '../../backends/pacemaker/migration';
import type { Observation } from '../../backends/pacemaker/observe';
import { openRaft } from '../../backends/raft/backend';
import { withRepairLock } from '../../backends/raft/lock';
import { describeFailure, Refusal, refuseIf } from '../../core/exit';
import { confirm } from '../../core/terminal/confirm';
import { chooseSay, warn } from '../../core/terminal/print';
import { catchInterruptions, interruptibly } from '../../core/terminal/signals';
import { warnOfNoFencing } from '../../inspect/doctor/warn-of-fencing';
import { Nodes } from '../../nodes/nodes';
import type { Login } from '../../nodes/ssh';
import { findNodeName, isRemote, setMembership } from '../../nodes/tools';
import { createSnapshot, describeCreated } from '../../snapshots/create';
import { isConfigured, requireLocations } from '../../snapshots/locations/registry';
import { banning } from './configuration';
import { refuseUnhealthy } from './decide/checks';
import { chooseOpening } from './decide/next-step';
import { adviseClients, formatAdvice, listSteps, TITLES } from './describe';
import { discardCopies } from './node-steps';
import { type Plan, planToPacemaker, planToRaft, type SetupOptions } from './plan';
import { listChanges, nextTurn, type Run, specify, TAKEN_OVER } from './run';
import { startNewSide } from './start-new';
import { stopOldSide, turnBack } from './stop-old';

export interface MigrateOptions extends SetupOptions, Login {
  to: BackendName;
  dryRun?: boolean;
  yes?: boolean;
  json?: boolean;
  /** In milliseconds, for each wait. */
  timeout: number;
}

/** The ways in which a run may go on are the same however it came to hold the record. */
async function carryOut(run: Run, record: Migration, isTurningBack = false): Promise<void> {
  const again = (to: BackendName): string => `run baton migrate --to ${to} to go on`;
  let [to, failure] = [record.to, ''];
  if (record.stage === 'stopping') {
    try {
      if (!isTurningBack) await stopOldSide(run, record);
    } catch (error) {
      if (describeFailure(error).code === TAKEN_OVER) throw error;
      failure = run.interruption.soon.aborted ? 'interrupted' : describeFailure(error).why;
      run.say(`Turning back: ${failure}.`);
    }
    if (isTurningBack || failure) {
      const hasTurned = await turnBack(run).catch((error: unknown) => {
        const why = `${failure || 'cannot turn back'}. The members may be stopped (${messageOf(error)})`;
        throw new Error(`${why}: ${again(to)}, or the opposite to go back`, { cause: error });
      });
      if (hasTurned) to = to === 'raft' ? 'pacemaker' : 'raft';
      else failure = '';
    }
  }
  await startNewSide(run).catch((error: unknown) => {
    if (describeFailure(error).code === TAKEN_OVER) throw error;
    throw new Error(`${describeFailure(error).why}. The migration is unfinished: ${again(to)}`, {
      cause: error,
    });
  });
  if (to !== record.to || record.stage === 'returning') await discardCopies(run, record);
  if (failure)
    throw new Error(`${failure}. Nothing was migrated, and ${TITLES[to]} runs the databases again`);
}

function openRun(shell: Nodes, record: Migration, turn: number, options: MigrateOptions): Run {
  const say = chooseSay(options.json);
  const warnOfPause = (): void =>
    say('Interrupted. It goes on until the databases are served again, unless it is interrupted once more.');
  return {
    turn,
    shell,
    say,
    spec: specify(record),
    timeout: options.timeout,
    interruption: catchInterruptions(warnOfPause),
  };
}

function requireSameRecord(cib: Cib, earlier: Migration | undefined): void {
  if (readMigration(cib)?.turn !== earlier?.turn)
    throw new Refusal({ code: 'migration-running', why: 'another baton migrate has begun meanwhile' });
}

const inHistory = (resource: string, to: BackendName, act: () => Promise<void>): Promise<string> =>
  recordOutcome({ resource, what: `baton migrate --to ${to}`, why: `to run on ${TITLES[to]}` }, async () => {
    await act();
    return `${TITLES[to]} runs the databases`;
  });

/** It takes the record from a run that may still be alive, which then stops at its next step. */
async function takeOver(
  shell: Nodes,
  found: Migration,
  isTurningBack: boolean,
  options: MigrateOptions,
): Promise<void> {
  const run = openRun(shell, found, nextTurn(found), options);
  let latest = found;
  await editCib((cib) => {
    requireSameRecord(cib, found);
    latest = { ...(readMigration(cib) ?? found), turn: run.turn };
    return listChanges(cib, { record: latest });
  });
  const to = isTurningBack && latest.stage === 'stopping' ? options.to : latest.to;
  await inHistory(found.resource, to, () => carryOut(run, latest, isTurningBack));
}

/** Gives the snapshot's name. The cluster is looked at again, since the question and the snapshot take their time. */
async function begin(
  shell: Nodes,
  plan: Plan,
  earlier: Migration | undefined,
  options: MigrateOptions,
): Promise<string> {
  const { sshUser, sudo } = options;
  const created = await interruptibly((signal) =>
    createSnapshot(plan.seen, { reason: 'migrate', sshUser, sudo, signal }),
  );
  for (const { why } of created.warnings) warn(why);
  chooseSay(options.json)(`First, ${describeCreated(created)}.`);

  const locations = isConfigured(plan.seen) ? requireLocations(plan.seen) : undefined;
  const first = { ...plan.record, turn: nextTurn(earlier), snapshot: created.name, locations };
  const run = openRun(shell, first, first.turn, options);
  const go = (): Promise<string> => inHistory(first.resource, first.to, () => carryOut(run, first));
  if (first.to === 'raft') {
    await pacemaker.store.change(first.resource, (view) => {
      const { cib, cluster } = view as Observation;
      requireSameRecord(cib, earlier);
      refuseIf(refuseUnhealthy(cluster));
      return listChanges(cib, banning(cib, first, cluster.vip?.node));
    });
    await go();
  } else {
    const raft = openRaft(options);
    await withRepairLock(raft, await raft.observe(), 'baton migrate', async () => {
      refuseIf(refuseUnhealthy((await raft.observe()).cluster));
      await editCib((cib) => {
        requireSameRecord(cib, earlier);
        return listChanges(cib, { record: first });
      });
      await go();
    });
  }
  return created.name;
}

async function findBackend({ to, resource, sshUser, sudo }: MigrateOptions): Promise<BackendName> {
  // Towards Pacemaker, --resource names what is to be made.
  const { name } = await chooseBackend({ sshUser, sudo, resource: to === 'raft' ? resource : undefined });
  setMembership(undefined);
  return name;
}

/** Moves the databases to the other backend. Run again, it finishes what was cut short, and the opposite undoes it. */
export async function migrate(options: MigrateOptions): Promise<MigrateResult> {
  requireLiveCluster('a migration');
  const { to } = options;
  const say = chooseSay(options.json);
  const result: MigrateResult = {
    to,
    changed: false,
    snapshot: null,
    steps: [],
    connections: {},
    retireVip: null,
  };
  const unchanged = `${TITLES[to]} already runs the databases. Nothing was changed.`;
  let cib = await readCib().catch(async (error: unknown) => {
    if ((await findBackend(options)) === 'pacemaker') throw error;
    if (to === 'raft') return undefined;
    const why = 'Pacemaker must run on every member first, with fencing and with baton install-agents done';
    throw new Refusal({ code: 'no-pacemaker', why });
  });
  if (!cib) {
    say(unchanged);
    return result;
  }
  const shell = new Nodes(options, isRemote() ? undefined : await findNodeName());
  let earlier = readMigration(cib);
  const opening = chooseOpening(earlier, to);

  if (earlier && opening !== 'begin') {
    const deed = {
      resume: 'finish it',
      'turn-back': `go back to ${TITLES[to]}, whose files are untouched`,
      'finish-first': `finish it, since it is past turning back, and then migrate to ${TITLES[to]}`,
    }[opening];
    say(
      `The migration to ${TITLES[earlier.to]} that ${earlier.by} began is unfinished. To take it over:`,
      `  ${deed}`,
    );
    Object.assign(result, { changed: true, steps: [deed], snapshot: earlier.snapshot ?? null });
    if (options.dryRun) return result;
    await confirm('Go ahead?', options);
    await takeOver(shell, earlier, opening === 'turn-back', options);
    cib = await readCib();
    earlier = readMigration(cib);
  }

  if ((await findBackend(options)) !== to) {
    const plan = await (to === 'raft'
      ? planToRaft(shell, options.resource)
      : planToPacemaker(cib, earlier, options));
    Object.assign(
      result,
      { changed: true, steps: listSteps(cib, plan.record) },
      adviseClients(cib, plan.record),
    );
    if (to === 'pacemaker') warnOfNoFencing(cib);
    say(
      'Every check has passed.',
      `To migrate to ${TITLES[to]}:`,
      ...result.steps.map((step) => `  ${step}`),
    );
    say(...formatAdvice(result));
    if (options.dryRun) return result;
    await confirm('Go ahead?', options);
    result.snapshot = await begin(shell, plan, earlier, options);
  } else if (earlier?.to === to) {
    Object.assign(result, adviseClients(cib, earlier));
    say(...formatAdvice(result));
  }
  say(result.changed ? `${TITLES[to]} runs the databases.` : unchanged);
  return result;
}
