import { element, select, type XmlElement } from '../system/xml';
import { type Cib, listIds } from './cib';
import { type Definition, findFreeId } from './decide/definitions';
import { copyElement, idOf, listChildren, listSharers } from './xml/tree';

// A list of operations that an `id-ref` shares is another resource's too, so one side gets a copy before it changes.

export type TakeId = (wanted: string) => string;

/** What gives out ids that the CIB lacks, each once. */
export function takingIds(cib: Cib): TakeId {
  const taken = listIds(cib);
  return (wanted) => {
    const id = findFreeId(wanted, taken);
    taken.push(id);
    return id;
  };
}

interface Move {
  sharers: XmlElement[];
  /** No resource is made from it. It is only a place for the copy. */
  template: Definition;
  /** Takes the place of each sharer's. */
  reference: Definition;
}

/**
 * Points those that refer to `list` at a copy, if there are any. They keep a reference, because Pacemaker would merge
 * a list of their own with a template's.
 */
export function moveSharers(list: XmlElement, takeId: TakeId): Move | undefined {
  const sharers = listSharers(list);
  if (sharers.length === 0) return undefined;
  const rename = (original: XmlElement): { id: string } => ({ id: takeId(`shared-${idOf(original)}`) });
  const { id } = rename(list);
  const copy = element('operations', { id }, ...select(list, 'op').map((op) => copyElement(op, rename)));
  const agent = { class: 'ocf', provider: 'pacemaker', type: 'Dummy' };
  const template = element('template', { id: takeId(`${id}-template`), ...agent }, copy);
  return { sharers, template, reference: element('operations', { 'id-ref': id }) };
}

/** The operations that `primitive` refers to, as its own. `amend` gives what is to differ in the copy `id`. */
export const copyShared = (
  primitive: XmlElement,
  takeId: TakeId,
  amend: (original: XmlElement, id: string) => Record<string, string | undefined>,
): Definition[] =>
  listChildren(primitive, 'operations')
    .flatMap((list) => select(list, 'op'))
    .map((op) =>
      copyElement(op, (original) => {
        const id = takeId(`${idOf(primitive)}-${idOf(original)}`);
        return { id, ...amend(original, id) };
      }),
    );
