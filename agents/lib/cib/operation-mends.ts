import { element, select, type XmlElement, xpathText } from '../system/xml';
import { type Cib, listIds } from './cib';
import { defineOperation, type Definition, findFreeId, type OperationSettings } from './decide/definitions';
import {
  type OperationChanges,
  toAddOperation,
  toAddTemplate,
  toChangeOperation,
  toReplaceOperations,
} from './decide/mends';
import type { ConfiguredResource } from './resources';
import { copyElement, ELEMENT, idOf, listChildren, listSharers } from './xml/tree';

// The commands that change one primitive's operations, and no other's. An operator may run any of those that
// come from one reading of the CIB, in any order, so none may undo another or fail for coming after it.

export type OperationEdit = { add: OperationSettings } | { id: string; changes: OperationChanges };

type TakeId = (wanted: string) => string;

const pathOf = (owner: XmlElement): string => `//resources//${owner.name}[@id=${xpathText(idOf(owner))}]`;

/**
 * Points those that refer to `list` at a copy. They keep a reference, because Pacemaker would merge a list of
 * their own with a template's.
 */
function toMoveSharers(list: XmlElement, takeId: TakeId): string[][] {
  const sharers = listSharers(list);
  if (sharers.length === 0) return [];
  const rename = (original: XmlElement): { id: string } => ({ id: takeId(`shared-${idOf(original)}`) });
  const { id } = rename(list);
  const copy = element('operations', { id }, ...select(list, 'op').map((op) => copyElement(op, rename)));
  const reference = element('operations', { 'id-ref': id });
  return [
    toAddTemplate(takeId(`${id}-template`), copy),
    ...sharers.map((sharer) => toReplaceOperations(pathOf(sharer), reference)),
  ];
}

/** A list of the primitive's own, with `edits` made, in place of the one that it refers to. */
function defineOwnList(primitive: XmlElement, edits: OperationEdit[], takeId: TakeId): Definition {
  const amend = (original: XmlElement): OperationChanges & { id: string } =>
    edits.reduce(
      (sum, edit) => ('id' in edit && edit.id === idOf(original) ? { ...sum, ...edit.changes } : sum),
      { id: takeId(`${idOf(primitive)}-${idOf(original)}`) },
    );
  const shared = listChildren(primitive, 'operations').flatMap((list) => select(list, 'op'));
  const added = edits.flatMap((edit) => ('add' in edit ? { ...edit.add, id: takeId(edit.add.id) } : []));
  return element(
    'operations',
    {},
    ...shared.map((op) => copyElement(op, amend)),
    ...added.map(defineOperation),
  );
}

/**
 * Makes `edit`, which is one of `all`. A primitive that refers to another's list gets a copy with all of them
 * made, since a second copy replaces the first.
 */
export function toEditOperation(
  cib: Cib,
  { [ELEMENT]: primitive }: ConfiguredResource,
  edit: OperationEdit,
  all: OperationEdit[],
): string[][] {
  const taken = listIds(cib);
  function takeId(wanted: string): string {
    const id = findFreeId(wanted, taken);
    taken.push(id);
    return id;
  }

  const [list] = select(primitive, 'operations');
  const moves = list ? toMoveSharers(list, takeId) : [];
  if (list && 'id-ref' in list.attributes)
    return [...moves, toReplaceOperations(pathOf(primitive), defineOwnList(primitive, all, takeId))];
  if ('id' in edit) return [...moves, toChangeOperation(edit.id, edit.changes)];
  return [...moves, toAddOperation(idOf(primitive), { ...edit.add, id: takeId(edit.add.id) })];
}
