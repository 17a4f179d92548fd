import { readFile } from 'node:fs/promises';
import { Deadline } from '../../../agents/lib/system/deadline';
import { messageOf } from '../../../agents/lib/system/errors';
import { buildPatch, type Cib, creation, sectionOf } from '../../../agents/lib/cib/cib';
import { type Markup, readXml } from '../../../agents/lib/cib/xml';
import { Refusal } from '../../core/exit';
import { NOT_CONNECTED } from '../../nodes/tool-call';
import { runTool, ToolError } from '../../nodes/tools';

export {
  type Cib,
  creation,
  deletion,
  isPromoted,
  newValue,
  sectionOf,
  spellRole,
} from '../../../agents/lib/cib/cib';
export { descendants } from '../../../agents/lib/cib/xml';

const OUT_OF_DATE = 103;
const BUSY_CIB_PATIENCE = 30_000;

async function queryCib(): Promise<Cib> {
  const text = await runTool('cibadmin', ['--query']);
  return { text, root: readXml(text, 'the CIB') };
}

async function readCibFile(file: string): Promise<Cib> {
  try {
    // cibadmin would mend a file that is cut off, and show a smaller cluster.
    if (!file.endsWith('.bz2')) readXml(await readFile(file, 'utf8'), 'it as XML');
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
export async function patchCib(seen: Cib, changes: Markup[]): Promise<boolean> {
  try {
    const input = buildPatch(seen, changes).xml;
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

export interface Addition {
  section: 'resources' | 'constraints';
  markup: Markup;
}

export function addToCib(seen: Cib, additions: Addition[]): Promise<boolean> {
  const changes = additions.map(({ section, markup }, index) => {
    const earlier = additions.slice(0, index).filter((each) => each.section === section);
    return creation(sectionOf(seen, section), markup, earlier.length);
  });
  return patchCib(seen, changes);
}
