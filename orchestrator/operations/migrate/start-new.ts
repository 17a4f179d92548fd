import type { Cib } from '../../../agents/lib/cib/cib';
import { messageOf } from '../../../agents/lib/system/errors';
import type { Migration } from '../../../schemas/migration';
import { pacemaker } from '../../backends/pacemaker/backend';
import { readCib } from '../../backends/pacemaker/cib';
import type { Observation } from '../../backends/pacemaker/observe';
import { openRaft, type RaftBackend } from '../../backends/raft/backend';
import type { RaftView } from '../../backends/raft/observe';
import { hasFailedStart } from '../../core/decide/mends';
import { type Wait, wait } from '../../core/decide/progress';
import { runOperation } from '../../core/operation';
import { enteringPacemaker, findVipOf, forwarderId, unpinning } from './configuration';
import { widenTargets } from './decide/listeners';
import { type Findings, listUnplaced, nextStartStep, type StartStep } from './decide/next-step';
import { askLeader, readListening } from './examine';
import { doesVipLead, handOver } from './node-steps';
import { amend, requireTurn, type Run } from './run';

// The second half: the side `to` gets its files and starts. A node that fails holds up no other.

const VIP_LIMIT = 60_000;

interface Seen {
  cib: Cib;
  record: Migration;
  onRaft?: RaftView;
  onPacemaker?: Observation;
}

async function place(run: Run, record: Migration, nodes: string[], { failed }: Findings): Promise<void> {
  run.say(
    `Starting ${nodes.join(', ')} ${record.to === 'raft' ? "under OVN's own units" : 'under Pacemaker'}.`,
  );
  await Promise.all(
    nodes.map((node) =>
      handOver(run, record, node).catch((error: unknown) => failed.set(node, messageOf(error))),
    ),
  );
  const placed = nodes.filter((node) => !failed.has(node));
  if (placed.length === 0) return;
  await amend(run, (now, cib) => ({
    record: { ...now, placed: [...now.placed, ...placed] },
    changes: now.to === 'pacemaker' && now.placed.length === 0 ? enteringPacemaker(cib, now) : [],
  }));
  if (record.to === 'raft' || record.placed.length === 0) return;
  // Pacemaker has tried to start these latecomers on the files of a cluster.
  const { cluster } = await pacemaker.observe(record.resource);
  for (const node of placed) if (hasFailedStart(cluster, node)) await pacemaker.clearFailures(cluster, node);
}

/** Gives whether nothing was left to change. */
async function openListeners({ spec }: Run, raft: RaftBackend, seen: RaftView): Promise<boolean> {
  const opened = spec.databases.map(async ({ key }) => {
    const updates = widenTargets((await readListening(raft, seen, key)).targets, spec.vip).map(
      ([old, target]) => ({
        op: 'update',
        table: 'Connection',
        where: [['target', '==', old]],
        row: { target },
      }),
    );
    if (updates.length > 0) await askLeader(raft, seen, key, updates);
    return updates.length === 0;
  });
  return (await Promise.all(opened)).every(Boolean);
}

export async function startNewSide(run: Run): Promise<void> {
  const raft = openRaft(run.shell.login);
  const findings: Findings = { failed: new Map(), areListenersOpen: false, doesVipAnswer: false };

  async function observe(): Promise<Seen> {
    const cib = await readCib();
    const record = requireTurn(cib, run);
    if (
      record.stage === 'finished' ||
      record.placed.length === 0 ||
      listUnplaced(record, findings).length > 0
    )
      return { cib, record };
    return record.to === 'raft'
      ? { cib, record, onRaft: await raft.observe() }
      : { cib, record, onPacemaker: await pacemaker.observe(record.resource) };
  }

  async function perform({ cib, record, onRaft }: Seen, step: StartStep): Promise<Wait | undefined> {
    // A leader may go at any moment, and the next look finds its successor.
    const retry = (error: unknown): Wait => wait('no-leader', messageOf(error));
    if (step.kind === 'place') await place(run, record, step.nodes, findings);
    else if (step.kind === 'finish')
      await amend(run, (now, latest) => ({
        record: { ...now, stage: 'finished' },
        changes: unpinning(latest, now),
      }));
    else if (step.kind === 'check-vip') {
      const asked = findVipOf(cib, record) ? record.placed.map((node) => doesVipLead(run, node)) : [];
      findings.doesVipAnswer = (await Promise.all(asked)).every(Boolean);
      const why = `the members serve, but the VIP does not lead to them: see ${forwarderId(record)} in pcs status`;
      if (!findings.doesVipAnswer) return wait('vip-silent', why);
    } else if (onRaft && step.kind === 'raise-timer')
      return raft.converter
        .setTimer(onRaft, step.node, step.key, step.milliseconds)
        .then(() => undefined, retry);
    else if (onRaft) {
      return openListeners(run, raft, onRaft).then((areOpen) => {
        findings.areListenersOpen = areOpen;
        return areOpen ? undefined : wait('not-listening', 'the members do not listen for clients yet');
      }, retry);
    }
    return undefined;
  }

  await runOperation<Seen, StartStep>({
    observe,
    next: ({ record, onRaft, onPacemaker }) =>
      nextStartStep(record, (onRaft ?? onPacemaker)?.cluster, findings),
    perform,
    timeout: run.timeout,
    limits: { 'vip-silent': VIP_LIMIT },
    // Only a second signal leaves the databases unserved.
    signal: run.interruption.now,
    report: ({ why }) => run.say(`Still waiting: ${why}.`),
  });
}
