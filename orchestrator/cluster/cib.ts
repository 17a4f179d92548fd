import { readFile } from 'node:fs/promises';
import { Deadline } from '../../agents/deadline';
import { messageOf } from '../../agents/errors';
import { element, type Markup, readXml, select, type XmlElement } from '../../agents/pacemaker/xml';
import { Refusal } from '../exit';
import { runTool, ToolError } from './tools';

const NOT_CONNECTED = 102;
const OUT_OF_DATE = 103;
const BUSY_CIB_PATIENCE = 30_000;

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

/** Where an element is, as a patch spells it. An id holds no quote. */
function pathOf(target: XmlElement): string {
  const { id } = target.attributes;
  const step = `/${target.name}${id === undefined ? '' : `[@id='${id}']`}`;
  return target.parent && 'attributes' in target.parent ? pathOf(target.parent) + step : step;
}

/** `after` counts the elements that the same patch has already added to `parent`. */
export function creation(parent: XmlElement, markup: Markup, after = 0): Markup {
  const position = parent.children.filter((child) => 'attributes' in child).length + after;
  return element('change', { operation: 'create', path: pathOf(parent), position }, markup);
}

export function deletion(target: XmlElement): Markup {
  return element('change', { operation: 'delete', path: pathOf(target) });
}

export function newValue(pair: XmlElement, value: string): Markup {
  return element(
    'change',
    { operation: 'modify', path: pathOf(pair) },
    element('change-list', {}, element('change-attr', { name: 'value', operation: 'set', value })),
    element('change-result', {}, element(pair.name, { ...pair.attributes, value })),
  );
}

/**
 * Makes all of `changes` at once, provided that the CIB, status included, is still `seen`.
 * Gives false, with nothing changed, if it is not: the caller then looks and decides again.
 */
export async function patchCib(seen: Cib, changes: Markup[]): Promise<boolean> {
  const { admin_epoch = '0', epoch = '0', num_updates = '0' } = seen.root.attributes;
  const version = element(
    'version',
    {},
    element('source', { admin_epoch, epoch, num_updates }),
    element('target', { admin_epoch, epoch: Number(epoch) + 1, num_updates: 0 }),
  );
  try {
    const input = element('diff', { format: 2 }, version, ...changes).xml;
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

export function sectionOf({ root }: Cib, name: string): XmlElement {
  const [section] = select(root, 'configuration', name);
  if (!section) throw new Error(`the CIB has no ${name}`);
  return section;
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
