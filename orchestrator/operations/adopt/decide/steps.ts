import type { Observed } from '../../../../schemas/observed';
import type { Adoption } from '../../../../schemas/adoption';
import { type Done, type Halt, halt, type Progress, type Wait, wait } from '../../../core/decide/progress';
import { judgeArrival, judgeGone } from './bundle';
import { judgeProbes, judgeQuiet, type PastOperation } from './waits';

/** What must hold before the next action. */
export type Await =
  | { kind: 'await'; until: 'quiet' | 'probed' }
  | { kind: 'await'; until: 'gone'; nodes: string[] }
  | { kind: 'await'; until: 'master' | 'backup'; node: string };

export interface CloneAction {
  kind: 'hold' | 'inspect' | 'stop-backups' | 'switch' | 'refresh' | 'release';
}

export type BundleAction =
  { kind: 'keep-out' | 'let-in'; nodes: string[]; say?: string } | { kind: 'switch' };

/**
 * A clone changes its agent in maintenance, under a master that goes on serving. Both directions take these steps,
 * and each starts from whatever it finds. So a run that was killed is finished, or undone, by taking all of them again.
 */
export const CLONE_STEPS: (CloneAction | Await)[] = [
  { kind: 'hold' },
  { kind: 'await', until: 'quiet' },
  { kind: 'inspect' },
  { kind: 'stop-backups' },
  { kind: 'switch' },
  { kind: 'refresh' },
  { kind: 'await', until: 'probed' },
  { kind: 'release' },
];

/** A bundle changes its agent while the master's container is the only one. The backups on `restart` first try the image. */
export const listBundleSteps = ({
  holder,
  others,
  restart,
}: {
  holder: string;
  others: string[];
  restart: string[];
}): (BundleAction | Await)[] => [
  ...restart.flatMap((node): (BundleAction | Await)[] => [
    { kind: 'keep-out', nodes: [node], say: `${node}: restarting the backup from the new image` },
    { kind: 'await', until: 'gone', nodes: [node] },
    { kind: 'let-in', nodes: [node] },
    { kind: 'await', until: 'backup', node },
  ]),
  { kind: 'keep-out', nodes: others, say: `Stopping the backups; ${holder} goes on serving` },
  { kind: 'await', until: 'gone', nodes: others },
  { kind: 'switch' },
];

/** One look at the cluster. */
export interface Look {
  cluster: Observed;
  /** Of the agent that is configured. */
  provider?: string;
  record?: Adoption;
  history: PastOperation[];
  /** The hosts of the containers in which Pacemaker still shows what the former agent did. */
  unreplaced: string[];
  interrupted: boolean;
}

/** What earlier steps have found out. */
export interface Known {
  /** The run's, once it is in the record. */
  token?: string;
  /** The node whose servers go on running. */
  master?: string;
  backups?: string[];
  /** The keys of results and failures that are from before the change, and say nothing of it. */
  old?: string[];
}

export interface Act<Action> {
  kind: 'act';
  action: Action;
  rest: (Action | Await)[];
}

export const TAKEN_OVER = halt(
  'taken-over',
  'another baton adopt has taken over, so this one changes nothing more',
);

export const hasTurn = (record: Adoption | undefined, token: string): record is Adoption =>
  record?.token === token && record.stage !== 'finished';

function judge(look: Look, step: Await, { master, old = [] }: Known): Progress {
  const { cluster, history } = look;
  switch (step.until) {
    case 'quiet':
      return judgeQuiet(cluster, history);
    case 'probed': {
      const fresh = history.filter(({ provider, key }) => provider === look.provider && !old.includes(key));
      return judgeProbes(cluster, fresh, master);
    }
    case 'gone':
      return judgeGone(cluster, step.nodes);
    default:
      return look.unreplaced.includes(step.node)
        ? { kind: 'waiting', why: `the container on ${step.node} has not been replaced yet` }
        : judgeArrival(cluster, step.node, step.until, old);
  }
}

const isAwait = (step: { kind: string }): step is Await => step.kind === 'await';

/** The first action of `steps`, once all that is awaited before it holds. */
export function nextStep<Action extends { kind: string }>(
  look: Look,
  steps: (Action | Await)[],
  known: Known,
): Act<Action> | Wait | Halt | Done {
  const { cluster, record } = look;
  const [step, ...rest] = steps;
  if (!step) return { kind: 'done' };
  if (known.token !== undefined && !hasTurn(record, known.token)) return TAKEN_OVER;
  if (!isAwait(step)) return { kind: 'act', action: step, rest };
  // The agent is the right one and no server has been touched, so only the maintenance is left to end.
  if (step.until === 'quiet' && record?.stage === 'holding' && record.towards === cluster.agent)
    return nextStep(look, steps.slice(-1), known);
  const progress = judge(look, step, known);
  if (progress.kind === 'done') return nextStep(look, rest, known);
  if (progress.kind === 'failed') return halt('failed', progress.why);
  // Once a clone has its new agent, the end is nearer than the way back.
  return look.interrupted && step.until !== 'probed'
    ? halt('interrupted', 'interrupted')
    : wait(step.until, progress.why);
}
