import { randomBytes } from 'node:crypto';
import type { Change } from '../../../../agents/lib/cib/changes';
import { deletingRecord, storing } from '../../../../agents/lib/cib/records';
import { requirePrimitive } from '../../../../agents/lib/cib/resources';
import { isInstanceOf, listResourceHistories } from '../../../../agents/lib/cib/status';
import { raiseFloor } from '../../../../agents/lib/protocol/floor';
import { type Adoption, adoptionKey, type NodeStep } from '../../../../schemas/adoption';
import { seenKey } from '../../../../schemas/installation';
import { laggingKey } from '../../../../schemas/lagging';
import { floorKey } from '../../../../schemas/names';
import { consentKey } from '../../../../schemas/schema-consent';
import { readCib } from '../../../backends/pacemaker/cib';
import { changeCib } from '../../../backends/pacemaker/live';
import { type Observation, observe } from '../../../backends/pacemaker/observe';
import { requireReadableFloor } from '../../../backends/pacemaker/records';
import { listOnline } from '../../../core/decide/members';
import { describeFailure } from '../../../core/exit';
import { haltIfAborted } from '../../../core/operation';
import { runTool } from '../../../nodes/tools';
import { notingStockMaster, planConfiguration, planStockConfiguration } from '../configuration';
import { type Answers, findProblems, findServing, NO_MASTER } from '../decide/checks';
import { judgeProbes, judgeQuiet, type PastOperation } from '../decide/waits';
import { nameAgent, providerOf, readAdoption, requireTurn, type Run, TAKEN_OVER, waitFor } from '../run';
import { askNodes } from './ask-nodes';
import { enteringMaintenance, leavingMaintenance } from './maintenance';

/** A run, with the token that gives it the turn. */
type Turn = Run & { token: string };

const NO_SIGNAL = new AbortController().signal;

const saving = ({ cib, resource: { id } }: Observation, record: Adoption): Change =>
  storing(cib, id, adoptionKey(id), record);

const changeInTurn = (run: Turn, change: (seen: Observation, record: Adoption) => Change[]): Promise<void> =>
  changeCib(run.resource, (seen) => change(seen, requireTurn(seen.cib, run)));

async function tell(run: Turn, nodes: string[], step: NodeStep): Promise<Answers> {
  const answers = await askNodes(run, nodes, step);
  const problem = findProblems(answers);
  if (!problem) return answers;
  requireTurn(await readCib(), run);
  throw new Error(problem.why);
}

function listPastOperations({ cib, resource }: Observation): PastOperation[] {
  return listResourceHistories(cib)
    .filter((history) => isInstanceOf(history.resource, resource.id))
    .flatMap(({ node, provider, results }) =>
      results
        // A failure is shown until it is cleaned up, whatever has happened since.
        .filter(({ entry }) => entry !== 'last_failure')
        .map(({ transitionKey: key, recurring, pending }) => ({ node, provider, key, recurring, pending })),
    );
}

/** Takes the turn too. Gives false if the agent is the right one, and no server has been touched. */
async function enterMaintenance(run: Turn): Promise<boolean> {
  const { resource, token, towards, provider, given: parameters } = run;
  let isNeeded = true;
  await changeCib(resource, (seen) => {
    const earlier = readAdoption(seen.cib, resource);
    const { stage, master } =
      earlier?.stage === 'changing' ? earlier : { stage: 'holding' as const, master: undefined };
    isNeeded = stage === 'changing' || seen.resource.agent !== towards;
    const record = { token, towards, stage, master, provider, parameters, undo: earlier?.undo };
    return [...enteringMaintenance(seen.cib, seen.resource), saving(seen, { format: 1, ...record })];
  });
  return isNeeded;
}

/** Finds the node that serves, if one does, and records that the servers are about to be touched. */
async function inspect(run: Turn): Promise<{ master?: string; backups: string[] }> {
  const { resource, towards } = run;
  const { cib, cluster } = await observe(resource);
  const record = requireTurn(cib, run);
  const online = listOnline(cluster);
  const answers = await tell(run, online, { kind: 'inspect', provider: providerOf(run) });
  const serving = findServing(cluster, answers, record);
  if (serving.kind === 'refuse') throw new Error(serving.why);
  const { master } = serving;
  if (master === undefined && towards === 'stock') throw new Error(NO_MASTER.why);
  if (record.stage === 'holding') haltIfAborted(run.signal);

  await changeInTurn(run, (now, current) => {
    const changes = [saving(now, { ...current, stage: 'changing', master: master ?? current.master })];
    if (now.resource.agent === 'baton') return changes;
    // Any floor is from an earlier life. The term tells the agents that positions on the master alone are its own.
    const term = (requireReadableFloor(now.cib, resource)?.term ?? 0) + 1;
    const floor = { format: 1, term, positions: {}, holders: [] };
    return [...changes, storing(now.cib, resource, floorKey(resource), floor)];
  });
  return { master, backups: online.filter((node) => node !== master) };
}

/** Readies the master's servers for the other agent, and then configures that one. */
async function switchAgent(run: Turn, master: string | undefined): Promise<void> {
  const { token, towards, say } = run;
  const kind = towards === 'baton' ? 'take-over' : 'give-back';
  const [answer] = Object.values(await tell(run, master === undefined ? [] : [master], { kind, token }));
  if (master !== undefined) say(`The master on ${master} is ready for its new agent.`);
  await changeInTurn(run, (seen, record) => {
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
async function probeAnew(run: Turn, master: string | undefined): Promise<void> {
  const before = await observe(run.resource);
  requireTurn(before.cib, run);
  const old = listPastOperations(before).map(({ key }) => key);
  const refresh = ['--refresh', `--resource=${before.resource.parent.id}`];
  await runTool('crm_resource', refresh, { timeout: 120_000 });
  // With the new agent in place, the end is nearer than the way back.
  await waitFor({ ...run, signal: NO_SIGNAL }, (seen) => {
    requireTurn(seen.cib, run);
    const { provider } = requirePrimitive(seen.cib, run.resource);
    const fresh = listPastOperations(seen).filter((it) => it.provider === provider && !old.includes(it.key));
    return judgeProbes(seen.cluster, fresh, master);
  });
}

async function leaveMaintenance(run: Turn): Promise<void> {
  await changeInTurn(run, (seen, record) => {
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

/**
 * A clone changes its agent in maintenance, under a master that goes on serving. Both directions take these steps,
 * and each starts from whatever it finds. So a run that was killed is finished, or undone, by taking all of them again.
 */
async function changeAgent(run: Run): Promise<void> {
  const token = randomBytes(8).toString('hex');
  const turn = { ...run, token };
  if (await enterMaintenance(turn)) {
    run.say('In maintenance; waiting for Pacemaker to let go.');
    await waitFor(run, (seen) => {
      requireTurn(seen.cib, turn);
      return judgeQuiet(seen.cluster, listPastOperations(seen));
    });
    const { master, backups } = await inspect(turn);
    // Each node makes sure that this run still has the turn, before it touches a server.
    await tell(turn, backups, { kind: 'stand-down', token });
    if (backups.length > 0) run.say(`Stopped on ${backups.join(', ')}.`);
    await switchAgent(turn, master);
    await probeAnew(turn, master);
  }
  await leaveMaintenance(turn);
}

/** A run that began on a settled cluster leaves one, if it can. */
export async function changeOrGoBack(run: Run): Promise<void> {
  try {
    await changeAgent(run);
  } catch (error) {
    const { code, why } = describeFailure(error);
    if (code === TAKEN_OVER) throw error;
    const stuck = `${run.resource} stays in maintenance: baton adopt finishes the change, and baton adopt --revert goes back`;
    if (run.unfinished) throw new Error(`${why}. ${stuck}`, { cause: error });
    run.say(`Going back: ${why}`);
    const back: Run = { ...run, towards: run.towards === 'baton' ? 'stock' : 'baton', signal: NO_SIGNAL };
    const end = await changeAgent(back).then(
      () => `The agent is ${nameAgent(back)} as before`,
      (second: unknown) => `Going back failed too (${describeFailure(second).why}), so ${stuck}`,
    );
    throw new Error(`${why}. ${end}`, { cause: error });
  }
}
