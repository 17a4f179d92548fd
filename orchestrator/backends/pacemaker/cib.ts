import { readFile } from 'node:fs/promises';
import { type Change, formatPatch } from '../../../agents/lib/cib/changes';
import { type Cib, parseCib } from '../../../agents/lib/cib/cib';
import { NO_QUORUM } from '../../../agents/lib/cib/quorum';
import { Deadline } from '../../../agents/lib/system/deadline';
import { messageOf } from '../../../agents/lib/system/errors';
import { Refusal } from '../../core/exit';
import { NOT_CONNECTED, OUT_OF_DATE, ToolError } from '../../nodes/tool-call';
import { findGateway, isLive, runTool } from '../../nodes/tools';

const BUSY_CIB_PATIENCE = 30_000;

/** One that has not changed is not parsed again. */
let latest: Cib | undefined;

async function queryCib(): Promise<Cib> {
  const text = await runTool('cibadmin', ['--query']);
  return (latest = latest?.text === text ? latest : parseCib(text));
}

async function readCibFile(file: string): Promise<Cib> {
  try {
    // cibadmin would mend a file that is cut off, and show a smaller cluster.
    if (!file.endsWith('.bz2')) parseCib(await readFile(file, 'utf8'), 'it as XML');
    return await queryCib();
  } catch (error) {
    throw new Error(`cannot read CIB_file ${file}: ${messageOf(error)}`, { cause: error });
  }
}

export async function readCib(): Promise<Cib> {
  if (process.env.CIB_file) return readCibFile(process.env.CIB_file);
  try {
    return await queryCib();
  } catch (error) {
    if (!(error instanceof ToolError) || error.exitCode !== NOT_CONNECTED) throw error;
    throw new Error('cannot reach Pacemaker: it must run on this node, and you must be root or in haclient', {
      cause: error,
    });
  }
}

/**
 * Makes all of `changes` at once, provided that the CIB, status included, is still `seen`.
 * Gives false, with nothing changed, if it is not: the caller then looks and decides again.
 */
export async function patchCib(seen: Cib, changes: Change[]): Promise<boolean> {
  try {
    const input = formatPatch(seen, changes);
    await runTool('cibadmin', ['--patch', '--xml-pipe'], { input });
    return true;
  } catch (error) {
    if (error instanceof ToolError && error.exitCode === OUT_OF_DATE) return false;
    throw error;
  }
}

/** Repeats `attempt`, which looks, decides and patches, until the CIB has held still for it. */
export async function untilPatched(attempt: () => Promise<boolean>): Promise<void> {
  if (await Deadline.after(BUSY_CIB_PATIENCE).until(attempt, 200)) return;
  throw new Refusal({ code: 'cib-busy', why: 'the CIB kept changing; try again' });
}

/** The CIB takes writes without quorum, and its own have-quorum lags behind Corosync. A saved CIB needs none. */
export async function requireQuorum(): Promise<void> {
  if (!isLive()) return;
  const answer = await runTool('crm_node', ['--quorum']).catch((error: unknown) => {
    if (error instanceof ToolError && error.exitCode === NO_QUORUM) return error.stdout;
    throw error;
  });
  if (answer.trim() === '1') return;
  throw new Refusal({ code: 'no-quorum', why: `${findGateway() ?? 'this node'} has no quorum` });
}

/** For a change that needs no look at the cluster. `decide` may refuse, and is asked again if the CIB has changed. */
export function editCib(decide: (cib: Cib) => Change[]): Promise<void> {
  return untilPatched(async () => {
    await requireQuorum();
    const cib = await readCib();
    const changes = decide(cib);
    return changes.length === 0 || patchCib(cib, changes);
  });
}
