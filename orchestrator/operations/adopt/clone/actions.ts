import { randomBytes } from 'node:crypto';
import type { Change } from '../../../../agents/lib/cib/changes';
import { deletingRecord, storing } from '../../../../agents/lib/cib/records';
import { raiseFloor } from '../../../../agents/lib/protocol/floor';
import { type Adoption, adoptionKey, type NodeStep } from '../../../../schemas/adoption';
import { seenKey } from '../../../../schemas/installation';
import { laggingKey } from '../../../../schemas/lagging';
import { floorKey } from '../../../../schemas/names';
import { consentKey } from '../../../../schemas/schema-consent';
import { readCib } from '../../../backends/pacemaker/cib';
import { changeCib } from '../../../backends/pacemaker/live';
import type { Observation } from '../../../backends/pacemaker/observe';
import { requireReadableFloor } from '../../../backends/pacemaker/records';
import { haltIfAborted } from '../../../core/operation';
import { describeFailure } from '../../../core/exit';
import { runTool } from '../../../nodes/tools';
import { notingStockMaster, planConfiguration, planStockConfiguration } from '../configuration';
import { type Answers, findProblems, findServing, listOnline, NO_MASTER } from '../decide/checks';
import { CLONE_STEPS, type CloneAction, type Known, TAKEN_OVER } from '../decide/steps';
import { readAdoption, requireTurn } from '../record';
import { listPastOperations, nameAgent, providerOf, type Run, takeSteps } from '../run';
import { askNodes } from './ask-nodes';
import { enteringMaintenance, leavingMaintenance } from './maintenance';

/** A run, with the token that gives it the turn. */
type Turn = Run & { token: string };

const saving = ({ cib, resource: { id } }: Observation, record: Adoption): Change =>
  storing(cib, id, adoptionKey(id), record);

const amend = (
  { resource, token }: Turn,
  change: (seen: Observation, record: Adoption) => Change[],
): Promise<void> => changeCib(resource, (seen) => change(seen, requireTurn(seen.cib, resource, token)));

async function tell(run: Turn, nodes: string[], step: NodeStep): Promise<Answers> {
  const answers = await askNodes(run, nodes, step);
  const problem = findProblems(answers);
  if (!problem) return answers;
  requireTurn(await readCib(), run.resource, run.token);
  throw new Error(problem.why);
}

/** Takes the turn, and begins the maintenance. */
async function hold({ resource, token, towards, provider, given: parameters, say }: Turn): Promise<Known> {
  let isNeeded = true as boolean;
  await changeCib(resource, (seen) => {
    const earlier = readAdoption(seen.cib, resource);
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
      parameters,
      undo: earlier?.undo,
    };
    return [...enteringMaintenance(seen.cib, seen.resource), saving(seen, record)];
  });
  if (isNeeded) say('In maintenance; waiting for Pacemaker to let go.');
  return { token };
}

/** Finds the node that serves, if one does, and records that the servers are about to be touched. */
async function inspect(run: Turn, { cib, cluster }: Observation): Promise<Known> {
  const { resource, token, towards } = run;
  const online = listOnline(cluster);
  const answers = await tell(run, online, { kind: 'inspect', provider: providerOf(run) });
  const record = requireTurn(cib, resource, token);
  const serving = findServing(cluster, answers, record);
  if (serving.kind === 'refuse') throw new Error(serving.why);
  const { master } = serving;
  if (master === undefined && towards === 'stock') throw new Error(NO_MASTER.why);
  if (record.stage === 'holding') haltIfAborted(run.signal);

  await amend(run, (now, current) => {
    const changes = [saving(now, { ...current, stage: 'changing', master: master ?? current.master })];
    if (now.resource.agent === 'baton') return changes;
    // Any floor is from an earlier life. The term tells the agents that positions on the master alone are its own.
    const term = (requireReadableFloor(now.cib, resource)?.term ?? 0) + 1;
    const floor = { format: 1, term, positions: {}, holders: [] };
    return [...changes, storing(now.cib, resource, floorKey(resource), floor)];
  });
  return { master, backups: online.filter((node) => node !== master) };
}

async function stopBackups(run: Turn, { backups = [] }: Known): Promise<void> {
  await tell(run, backups, { kind: 'stand-down', token: run.token });
  if (backups.length > 0) run.say(`Stopped on ${backups.join(', ')}.`);
}

/** Readies the master's servers for the other agent, and then configures that one. */
async function switchAgent(run: Turn, { master }: Known): Promise<void> {
  const { token, towards, say } = run;
  const kind = towards === 'baton' ? 'take-over' : 'give-back';
  const [answer] = Object.values(await tell(run, master === undefined ? [] : [master], { kind, token }));
  if (master !== undefined) say(`The master on ${master} is ready for its new agent.`);
  await amend(run, (seen, record) => {
    const { cib, resource } = seen;
    const isStock = resource.agent === 'stock';
    if (towards === 'stock') {
      const changes = isStock ? [] : planStockConfiguration(cib, resource, run.provider, record.undo).changes;
      return [...changes, ...notingStockMaster(cib, master), saving(seen, { ...record, undo: undefined })];
    }
    const { changes, undo } = planConfiguration(cib, resource, run.given);
    changes.push(saving(seen, { ...record, undo: isStock ? undo : record.undo }));
    if (master === undefined) return changes;
    const floor = raiseFloor(undefined, answer?.positions ?? {}, [master]);
    return [
      ...changes,
      storing(cib, resource.id, floorKey(resource.id), floor),
      ...notingStockMaster(cib, undefined),
    ];
  });
  say(`The agent is ${nameAgent(run)}; probing.`);
}

/** Without its history, Pacemaker probes the resource and has no change of agent to restart it for. */
async function refresh(before: Observation): Promise<Known> {
  await runTool('crm_resource', ['--refresh', `--resource=${before.resource.parent.id}`], {
    timeout: 120_000,
  });
  return { old: listPastOperations(before).map(({ key }) => key) };
}

async function release(run: Turn): Promise<void> {
  await amend(run, (seen, record) => {
    const { cib, resource, cluster } = seen;
    const changes = leavingMaintenance(cib, resource);
    if (run.towards === 'baton')
      return [...changes, saving(seen, { ...record, stage: 'finished', master: undefined, parameters: {} })];
    const { id } = resource;
    const ofMembers = cluster.members.flatMap(({ node }) => [seenKey(id, node), laggingKey(id, node)]);
    const names = [adoptionKey(id), floorKey(id), consentKey(id), ...ofMembers];
    return [...changes, ...names.flatMap((name) => deletingRecord(cib, name))];
  });
  run.say('Out of maintenance.');
}

/** Resolves once Pacemaker manages the resource again, with the agent that was asked for. */
function changeAgent(run: Run): Promise<void> {
  const turn = { ...run, token: randomBytes(8).toString('hex') };
  return takeSteps(run, CLONE_STEPS, async ({ kind }: CloneAction, seen, known) => {
    if (kind === 'hold') return hold(turn);
    if (kind === 'inspect') return inspect(turn, seen);
    if (kind === 'refresh') return refresh(seen);
    await { 'stop-backups': stopBackups, switch: switchAgent, release }[kind](turn, known);
    return {};
  });
}

/** A run that began on a settled cluster leaves one, if it can. */
export async function changeOrGoBack(run: Run): Promise<void> {
  try {
    await changeAgent(run);
  } catch (error) {
    const { code, why } = describeFailure(error);
    if (code === TAKEN_OVER.code) throw error;
    const stuck = `${run.resource} stays in maintenance: baton adopt finishes the change, and baton adopt --revert goes back`;
    if (run.unfinished) throw new Error(`${why}. ${stuck}`, { cause: error });
    run.say(`Going back: ${why}`);
    const back: Run = {
      ...run,
      towards: run.towards === 'baton' ? 'stock' : 'baton',
      signal: new AbortController().signal,
    };
    const end = await changeAgent(back).then(
      () => `The agent is ${nameAgent(back)} as before`,
      (second: unknown) => `Going back failed too (${describeFailure(second).why}), so ${stuck}`,
    );
    throw new Error(`${why}. ${end}`, { cause: error });
  }
}
