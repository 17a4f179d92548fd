import { readFile } from 'node:fs/promises';
import { messageOf } from '../../agents/errors';
import { element, type Markup, readXml, select, type XmlElement } from '../../agents/pacemaker/xml';
import { runTool, ToolError } from './tools';

const NOT_CONNECTED = 102;
const OUT_OF_DATE = 103;

export interface Cib {
  text: string;
  root: XmlElement;
}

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

/** Every element below `parent`, in document order. */
export function descendants(parent: XmlElement): XmlElement[] {
  return parent.children.flatMap((child) => ('attributes' in child ? [child, ...descendants(child)] : []));
}

/** A CIB older than schema 3.7 knows only Master and Slave. */
export function spellRole({ root }: Cib, role: 'Promoted' | 'Unpromoted'): string {
  const [, major, minor] = /^pacemaker-(\d+)\.(\d+)/.exec(root.attributes['validate-with'] ?? '') ?? [];
  const old = Number(major) < 3 || (Number(major) === 3 && Number(minor) < 7);
  return old ? { Promoted: 'Master', Unpromoted: 'Slave' }[role] : role;
}

export const isPromoted = (role: string | undefined): boolean => /^(promoted|master)$/i.test(role ?? '');

export interface Addition {
  section: 'resources' | 'constraints';
  markup: Markup;
}

/**
 * Adds all of `additions` in one change, provided that the CIB, status included, is still `seen`.
 * Gives false, with nothing changed, if it is not: the caller then looks and decides again.
 */
export async function addToCib(seen: Cib, additions: Addition[]): Promise<boolean> {
  const { admin_epoch = '0', epoch = '0', num_updates = '0' } = seen.root.attributes;
  const version = element(
    'version',
    {},
    element('source', { admin_epoch, epoch, num_updates }),
    element('target', { admin_epoch, epoch: Number(epoch) + 1, num_updates: 0 }),
  );
  const changes = additions.map(({ section, markup }, index) => {
    const present = select(seen.root, 'configuration', section)[0]?.children ?? [];
    const position =
      present.filter((child) => 'attributes' in child).length +
      additions.slice(0, index).filter((earlier) => earlier.section === section).length;
    return element(
      'change',
      { operation: 'create', path: `/cib/configuration/${section}`, position },
      markup,
    );
  });
  try {
    const input = element('diff', { format: 2 }, version, ...changes).xml;
    await runTool('cibadmin', ['--patch', '--xml-pipe'], { input });
    return true;
  } catch (error) {
    if (error instanceof ToolError && error.exitCode === OUT_OF_DATE) return false;
    throw error;
  }
}
