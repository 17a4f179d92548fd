import { element, select, type XmlElement, xpathText } from '../system/xml';
import type { Cib } from './cib';
import { defineOperation, type Definition, type OperationSettings } from './decide/definitions';
import {
  type OperationChanges,
  toAddOperation,
  toAddTemplate,
  toChangeOperation,
  toReplaceOperations,
} from './decide/mends';
import type { ConfiguredResource } from './resources';
import { copyShared, moveSharers, type TakeId, takingIds } from './shared-operations';
import { ELEMENT, idOf } from './xml/tree';

// The commands that change one primitive's operations, and no other's. An operator may run any of those that
// come from one reading of the CIB, in any order, so none may undo another or fail for coming after it.

export type OperationEdit = { add: OperationSettings } | { id: string; changes: OperationChanges };

const pathOf = (owner: XmlElement): string => `//resources//${owner.name}[@id=${xpathText(idOf(owner))}]`;

function toMoveSharers(list: XmlElement, takeId: TakeId): string[][] {
  const move = moveSharers(list, takeId);
  if (!move) return [];
  const { sharers, template, reference } = move;
  return [
    toAddTemplate(template),
    ...sharers.map((sharer) => toReplaceOperations(pathOf(sharer), reference)),
  ];
}

/** A list of the primitive's own, with `edits` made, in place of the one that it refers to. */
function defineOwnList(primitive: XmlElement, edits: OperationEdit[], takeId: TakeId): Definition {
  const added = edits.flatMap((edit) => ('add' in edit ? { ...edit.add, id: takeId(edit.add.id) } : []));
  const copies = copyShared(primitive, takeId, (original) =>
    edits.reduce(
      (sum, edit) => ('id' in edit && edit.id === idOf(original) ? { ...sum, ...edit.changes } : sum),
      {},
    ),
  );
  return element('operations', {}, ...copies, ...added.map(defineOperation));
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
  const takeId = takingIds(cib);
  const [list] = select(primitive, 'operations');
  const moves = list ? toMoveSharers(list, takeId) : [];
  if (list && 'id-ref' in list.attributes)
    return [...moves, toReplaceOperations(pathOf(primitive), defineOwnList(primitive, all, takeId))];
  if ('id' in edit) return [...moves, toChangeOperation(edit.id, edit.changes)];
  return [...moves, toAddOperation(idOf(primitive), { ...edit.add, id: takeId(edit.add.id) })];
}
