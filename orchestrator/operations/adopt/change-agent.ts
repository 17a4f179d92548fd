import { randomBytes } from 'node:crypto';
import { type Change, deletion } from '../../../agents/lib/cib/changes';
import { type Adoption, adoptionKey, type AgentKind, type NodeStep } from '../../../schemas/adoption';
import { seenKey } from '../../../schemas/installation';
import { laggingKey } from '../../../schemas/lagging';
import { AGENT, floorKey } from '../../../schemas/names';
import type { Position } from '../../../schemas/position';
import { consentKey } from '../../../schemas/schema-consent';
import { patchCib, readCib, untilPatched } from '../../backends/pacemaker/cib';
import { requireQuorum, watch } from '../../backends/pacemaker/live';
import { type Observation, observe } from '../../backends/pacemaker/observe';
import { findStored, requireReadableFloor, storing } from '../../backends/pacemaker/records';
import { runTool } from '../../nodes/tools';
import { notingStockMaster, planConfiguration, planStockConfiguration } from './configuration';
import { type Answers, findProblems, findServing, NO_MASTER } from './decide/checks';
import { judgeProbes, judgeQuiet } from './decide/waits';
import { holding, releasing } from './maintenance';
import { askNodes, type Nodes } from './nodes';
import { listPastOperations } from './past-operations';
import { readAdoption, requireTurn } from './record';

// Both directions take the same steps, and each step starts from whatever it finds. So a run that was killed
// anywhere is finished, or undone, by taking all of them again.

export interface AgentChange {
  nodes: Nodes;
  towards: AgentKind;
  /** The stock agent's. */
  provider: string;
  /** From `--param`. */
  given: Record<string, string>;
  timeout: number;
  /** Heeded only until a server has been touched: from there on, the end is nearer than the way back. */
  signal: AbortSignal;
  say: (sentence: string) => void;
}

interface Run extends AgentChange {
  resource: string;
  token: string;
}

export const providerOf = ({ towards, provider }: Pick<AgentChange, 'towards' | 'provider'>): string =>
  towards === 'baton' ? AGENT.provider : provider;

export const listOnline = ({ cluster }: Observation): string[] =>
  cluster.members.filter(({ role }) => role !== 'offline').map(({ node }) => node);

const saving = ({ cib, resource: { id } }: Observation, record: Adoption): Change =>
  storing(cib, id, adoptionKey(id), record);

function amend(run: Run, change: (seen: Observation, record: Adoption) => Change[]): Promise<void> {
  return untilPatched(async () => {
    const [seen] = await Promise.all([observe(run.resource), requireQuorum()]);
    return patchCib(seen.cib, change(seen, requireTurn(seen.cib, run.resource, run.token)));
  });
}

async function tell(run: Run, names: string[], step: NodeStep): Promise<Answers> {
  const answers = await askNodes(run.nodes, names, step);
  const problem = findProblems(answers);
  if (!problem) return answers;
  requireTurn(await readCib(), run.resource, run.token);
  throw new Error(problem.why);
}

/** Gives whether anything is left to change. */
async function hold(run: Run): Promise<boolean> {
  const { token, towards, provider, given } = run;
  let isNeeded = true;
  await untilPatched(async () => {
    const [seen] = await Promise.all([observe(run.resource), requireQuorum()]);
    const earlier = readAdoption(seen.cib, run.resource);
    const { stage, master } =
      earlier?.stage === 'changing' ? earlier : { stage: 'holding' as const, master: undefined };
    isNeeded = stage === 'changing' || seen.resource.agent !== towards;
    const record: Adoption = {
      format: 1,
      token,
      towards,
      stage,
      master,
      provider,
      parameters: given,
      undo: earlier?.undo,
    };
    return patchCib(seen.cib, [...holding(seen.cib, seen.resource), saving(seen, record)]);
  });
  return isNeeded;
}

/** Gives the node that serves, if one does, and the others. */
async function begin(run: Run): Promise<{ master: string | undefined; others: string[] }> {
  const { resource, token, towards } = run;
  await watch(run, ({ cib, cluster }) => {
    requireTurn(cib, resource, token);
    return judgeQuiet(cluster, listPastOperations(cib, resource));
  });
  const seen = await observe(resource);
  const answers = await tell(run, listOnline(seen), { kind: 'inspect', provider: providerOf(run) });
  const record = requireTurn(seen.cib, resource, token);
  const serving = findServing(seen.cluster, answers, record);
  if (serving.kind === 'refuse') throw new Error(serving.why);
  const { master } = serving;
  if (master === undefined && towards === 'stock') throw new Error(NO_MASTER.why);
  if (run.signal.aborted && record.stage === 'holding') throw new Error('interrupted');

  await amend(run, (now, current) => {
    const changes = [saving(now, { ...current, stage: 'changing', master: master ?? current.master })];
    if (now.resource.agent === 'baton') return changes;
    // Any floor is from an earlier life. The term tells the agents that positions on the master alone are its own.
    const term = (requireReadableFloor(now.cib, resource)?.term ?? 0) + 1;
    return [
      ...changes,
      storing(now.cib, resource, floorKey(resource), { format: 1, term, positions: {}, holders: [] }),
    ];
  });
  return { master, others: listOnline(seen).filter((node) => node !== master) };
}

function switchToBaton(
  run: Run,
  master: string | undefined,
  positions: Record<string, Position> = {},
): Promise<void> {
  return amend(run, (seen, record) => {
    const { cib, resource } = seen;
    const { changes, undo } = planConfiguration(cib, resource, run.given);
    changes.push(saving(seen, { ...record, undo: resource.agent === 'stock' ? undo : record.undo }));
    if (master === undefined) return changes;
    const term = Math.max(...Object.values(positions).map((position) => position.term));
    const floor = { format: 1, term, positions, holders: [master] };
    return [
      ...changes,
      storing(cib, resource.id, floorKey(resource.id), floor),
      ...notingStockMaster(cib, undefined),
    ];
  });
}

function switchToStock(run: Run, master: string | undefined): Promise<void> {
  return amend(run, (seen, record) => {
    const { cib, resource } = seen;
    const { changes } =
      resource.agent === 'baton'
        ? planStockConfiguration(cib, resource, run.provider, record.undo)
        : { changes: [] };
    return [...changes, ...notingStockMaster(cib, master), saving(seen, { ...record, undo: undefined })];
  });
}

/** Without its history, Pacemaker probes the resource and has no change of agent to restart it for. */
async function probeAnew(run: Run, master: string | undefined): Promise<void> {
  const { resource, timeout } = run;
  const before = await observe(resource);
  requireTurn(before.cib, resource, run.token);
  const old = new Set(listPastOperations(before.cib, resource).map(({ key }) => key));
  await runTool('crm_resource', ['--refresh', `--resource=${before.resource.parent.id}`], {
    timeout: 120_000,
  });
  await watch({ resource, timeout, signal: new AbortController().signal }, ({ cib, cluster }) => {
    requireTurn(cib, resource, run.token);
    const fresh = listPastOperations(cib, resource).filter(
      (it) => it.provider === providerOf(run) && !old.has(it.key),
    );
    return judgeProbes(cluster, fresh, master);
  });
}

function release(run: Run): Promise<void> {
  return amend(run, (seen, record) => {
    const { cib, resource, cluster } = seen;
    const changes = releasing(cib, resource);
    if (run.towards === 'baton')
      return [...changes, saving(seen, { ...record, stage: 'finished', master: undefined, parameters: {} })];
    const { id } = resource;
    const names = [
      adoptionKey(id),
      floorKey(id),
      consentKey(id),
      ...cluster.members.flatMap(({ node }) => [seenKey(id, node), laggingKey(id, node)]),
    ];
    return [...changes, ...names.flatMap((name) => findStored(cib, name) ?? []).map(deletion)];
  });
}

/** Resolves once Pacemaker manages the resource again, with the agent that was asked for. */
export async function changeAgent(change: AgentChange): Promise<void> {
  const token = randomBytes(8).toString('hex');
  const run = { ...change, resource: change.nodes.resource, token };
  const { towards, say } = run;
  if (await hold(run)) {
    say('In maintenance; waiting for Pacemaker to let go.');
    const { master, others } = await begin(run);
    await tell(run, others, { kind: 'stand-down', token });
    if (others.length > 0) say(`Stopped on ${others.join(', ')}.`);
    const kind = towards === 'baton' ? 'take-over' : 'give-back';
    const [answer] = Object.values(await tell(run, master === undefined ? [] : [master], { kind, token }));
    if (master !== undefined) say(`The master on ${master} is ready for its new agent.`);
    await (towards === 'baton' ? switchToBaton(run, master, answer?.positions) : switchToStock(run, master));
    say(`The agent is ocf:${providerOf(run)}:${AGENT.type}; probing.`);
    await probeAnew(run, master);
  }
  await release(run);
  say('Out of maintenance.');
}
