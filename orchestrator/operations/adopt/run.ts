import type { Cib } from '../../../agents/lib/cib/cib';
import { readStored } from '../../../agents/lib/cib/records';
import { Adoption, adoptionKey, type AgentKind, type Undo } from '../../../schemas/adoption';
import { AGENT } from '../../../schemas/names';
import { valueOf } from '../../../schemas/record';
import { type Observation, observe } from '../../backends/pacemaker/observe';
import { requireReadable } from '../../backends/pacemaker/records';
import type { Progress } from '../../core/decide/progress';
import { Halted } from '../../core/exit';
import { awaitProgress } from '../../core/operation';
import type { Login } from '../../nodes/ssh';

export interface Goal {
  resource: string;
  towards: AgentKind;
  /** The stock agent's. */
  provider: string;
  /** From `--param`. */
  given: Record<string, string>;
  /** The resource's, with those. */
  parameters: Record<string, string>;
  /** What the last adoption added to the resource. */
  undo?: Undo;
  /** The record of a run on a clone that was cut short. */
  unfinished?: Adoption;
  login: Login;
}

export interface Run extends Goal {
  /** For each wait, in milliseconds. */
  timeout: number;
  signal: AbortSignal;
  say: (sentence: string) => void;
}

/** How a clone or a bundle gets to the goal, once every check has passed. */
export interface Plan {
  /** In words. */
  steps: string[];
  /** Whether a master serves, and no change has begun. */
  canSnapshot: boolean;
  /** `converged` is absent where Pacemaker has yet to bring the members back. */
  carryOut: (run: Run) => Promise<{ why: string; converged?: boolean }>;
}

export const providerOf = ({ towards, provider }: Goal): string =>
  towards === 'baton' ? AGENT.provider : provider;

export const nameAgent = (goal: Goal): string => `ocf:${providerOf(goal)}:${AGENT.type}`;

export const waitFor = (run: Run, judge: (seen: Observation) => Progress): Promise<void> =>
  awaitProgress(run, async () => judge(await observe(run.resource)));

export const readAdoption = (cib: Cib, resource: string): Adoption | undefined =>
  requireReadable(cib, Adoption, adoptionKey(resource));

export const TAKEN_OVER = 'taken-over';

/** The record, as long as the run with `token` is the one that may act. */
export function requireTurn(cib: Cib, { resource, token }: { resource: string; token: string }): Adoption {
  const record = valueOf(readStored(cib, Adoption, adoptionKey(resource)));
  if (record?.token === token && record.stage !== 'finished') return record;
  throw new Halted(TAKEN_OVER, 'another baton adopt has taken over, so this one changes nothing more');
}
