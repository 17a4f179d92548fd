import { findMaster, type Observed } from '../../schemas/observed';
import { addConstraints, removeConstraints } from '../cluster/constraints';
import type { Sighting } from '../cluster/observe';
import { runTool } from '../cluster/tools';
import { formatDuration } from '../terminal/duration';
import { listInstalledChanges } from './decide/installed';
import type { Action } from './decide/step';
import type { Journal } from './journal';
import { type Login, runRemote } from './remote';

/** What stays the same for a whole update. Times are in milliseconds. */
export interface Run {
  readonly command: string;
  readonly login: Login;
  readonly timeout: number;
  readonly syncTimeout: number;
  /** The cluster before anything was changed. */
  readonly before: Observed;
  readonly journal: Journal;
  readonly signal: AbortSignal;
}

/** The update cannot go on. */
export class Halted extends Error {
  constructor(
    readonly code: string,
    why: string,
  ) {
    super(why);
  }
}

async function runCommand({ command, login, timeout, signal, journal }: Run, node: string): Promise<void> {
  journal.tell('run-command', `${node}: stopped; running the command`, { node });
  journal.saveOutput(node, '');
  const began = journal.elapsed;
  const write = (output: Buffer): void => journal.saveOutput(node, output);
  const outcome = await runRemote(node, login, { command, timeout, signal, write });
  if (outcome.kind === 'succeeded') {
    journal.tell(
      'command-succeeded',
      `${node}: the command took ${formatDuration(journal.elapsed - began)}`,
      { node },
    );
    return;
  }
  const output = `Its output is in ${journal.outputFile(node)}`;
  if (outcome.kind === 'failed')
    throw new Halted('command-failed', `the command failed on ${node} (${outcome.why}). ${output}`);
  const fate = outcome.confirmed ? 'was ended' : 'may still be running there';
  if (outcome.kind === 'interrupted')
    throw new Halted('interrupted', `interrupted; the command on ${node} ${fate}. ${output}`);
  throw new Halted(
    'command-timed-out',
    `the command on ${node} timed out after ${formatDuration(timeout)}, and ${fate}. ${output}`,
  );
}

function tellInstalled({ before, journal }: Run, after: Observed, node: string): void {
  const [was, is] = [before, after].map(
    ({ members }) => members.find((member) => member.node === node)?.report,
  );
  const changes = was && is && listInstalledChanges(was, is);
  const unchanged = 'the command changed nothing: the installed schemas and versions are as before';
  const news = changes ? changes.join(', ') || unchanged : 'what it had installed before is unknown';
  journal.tell('accept', `${node}: in sync; ${news}`, { node, changes, installed: is?.installed });
}

/** By name rather than as observed, so that it works when the cluster cannot be observed. */
export function removeHandOver({ resource, members }: Observed): Promise<void> {
  const kinds = ['hand-over-from', 'hand-over-to'] as const;
  return removeConstraints(
    resource,
    members.flatMap(({ node }) => kinds.map((kind) => ({ kind, node }))),
  );
}

/** False if the cluster had changed since `seen`, so that nothing was done. */
export async function perform(
  run: Run,
  { cib, resource, cluster }: Sighting,
  action: Action,
): Promise<boolean> {
  const tell = (sentence: string): void => {
    const { kind, ...fields } = action;
    run.journal.tell(kind, sentence, fields);
  };
  switch (action.kind) {
    case 'keep-out':
      if (!(await addConstraints(cib, resource, [{ kind: 'keep-out', node: action.node }]))) return false;
      tell(`${action.node}: stopping the member`);
      break;
    case 'run-command':
      await runCommand(run, action.node);
      break;
    case 'clear-failures':
      await runTool('crm_resource', [
        '--cleanup',
        '--resource',
        resource.id,
        '--node',
        action.node,
        '--operation',
        'start',
      ]);
      tell(`${action.node}: cleared the failed start of ${resource.id}`);
      break;
    case 'let-in':
      await removeConstraints(resource.id, [{ kind: 'keep-out', node: action.node }]);
      tell(`${action.node}: starting the member`);
      break;
    case 'accept':
      tellInstalled(run, cluster, action.node);
      break;
    case 'hand-over': {
      const from = { kind: 'hand-over-from', node: action.from } as const;
      if (!(await addConstraints(cib, resource, [from, { kind: 'hand-over-to', node: action.to }])))
        return false;
      tell(`handing the master over from ${action.from} to ${action.to}`);
      break;
    }
    case 'end-hand-over':
      await removeHandOver(cluster);
      tell(`the master is on ${findMaster(cluster)?.node ?? 'no node'}; removed the hand-over's constraints`);
      break;
  }
  return true;
}
