import { findGuest } from '../../../agents/lib/cib/bundle';
import { readStored } from '../../../agents/lib/cib/records';
import { requirePrimitive } from '../../../agents/lib/cib/resources';
import { isInstanceOf, listResourceHistories } from '../../../agents/lib/cib/status';
import { Adoption, adoptionKey, type AgentKind, type Undo } from '../../../schemas/adoption';
import { AGENT } from '../../../schemas/names';
import { valueOf } from '../../../schemas/record';
import { type Observation, observe } from '../../backends/pacemaker/observe';
import { runOperation } from '../../core/operation';
import type { Login } from '../../nodes/ssh';
import { type Act, type Await, type Known, type Look, nextStep } from './decide/steps';
import type { PastOperation } from './decide/waits';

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

export function listPastOperations({ cib, resource }: Observation): PastOperation[] {
  return listResourceHistories(cib)
    .filter((history) => isInstanceOf(history.resource, resource.id))
    .flatMap(({ node, provider, results }) =>
      results
        // A failure is shown until it is cleaned up, whatever has happened since.
        .filter(({ entry }) => entry !== 'last_failure')
        .map(({ transitionKey: key, recurring, pending }) => ({ node, provider, key, recurring, pending })),
    );
}

function readLook(seen: Observation, { signal }: Run): Look {
  const { cib, cluster, resource } = seen;
  const { provider } = requirePrimitive(cib, resource.id);
  return {
    cluster,
    provider,
    record: valueOf(readStored(cib, Adoption, adoptionKey(resource.id))),
    history: listPastOperations(seen),
    unreplaced: listResourceHistories(cib)
      .filter((history) => history.resource === resource.id && history.provider !== provider)
      .flatMap(({ node }) =>
        cluster.members.filter((host) => findGuest(cib, resource.id, host.node) === node),
      )
      .map(({ node }) => node),
    interrupted: signal.aborted,
  };
}

/** Takes `steps` in their order. `act` gives what it has found out, for the steps that follow. */
export async function takeSteps<Action extends { kind: string }>(
  run: Run,
  steps: (Action | Await)[],
  act: (action: Action, seen: Observation, known: Known) => Promise<Known>,
  known: Known = {},
): Promise<void> {
  let last: Observation | undefined;
  await runOperation({
    // A look that failed after the last step would have a finished change taken back.
    observe: async () => (last = last && steps.length === 0 ? last : await observe(run.resource)),
    next: (seen) => nextStep(readLook(seen, run), steps, known),
    async perform(seen, { action, rest }: Act<Action>) {
      known = { ...known, ...(await act(action, seen, known)) };
      steps = rest;
      return undefined;
    },
    timeout: run.timeout,
  });
}
