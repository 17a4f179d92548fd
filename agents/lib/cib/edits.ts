import type { Undo } from '../../../schemas/adoption';
import { descendants, element, select, type XmlElement } from '../system/xml';
import type { Bundle } from './bundle';
import { addition, type Change, creation, deletion, modification } from './changes';
import { type Cib, readScore } from './cib';
import { defineOperation, definePair, type Definition, type OperationSettings } from './decide/definitions';
import type { ConfiguredResource } from './resources';
import { copyShared, moveSharers, type TakeId, takingIds } from './shared-operations';
import { findPairs, listSets, readValues } from './xml/attribute-sets';
import { ELEMENT, idOf, itemOf, listConfigured, parentOf } from './xml/tree';

/** Undefined removes one. */
type Pairs = Record<string, string | undefined>;

/** Gathers the changes that one patch makes to an operator's resources, and what would undo them. */
export class Edits {
  readonly changes: Change[] = [];
  readonly undo: Undo = { added: [], changed: [] };
  private readonly takeId: TakeId;

  /** The sets of pairs whose ids `isReserved` accepts are left alone. */
  constructor(
    private readonly cib: Cib,
    private readonly isReserved: (id: string) => boolean = () => false,
  ) {
    this.takeId = takingIds(cib);
  }

  setProvider(primitive: ConfiguredResource, provider: string): void {
    this.set(primitive[ELEMENT], 'provider', provider);
  }

  /** Gives the names that it was to remove, and that the resource still has by an `id-ref`. */
  setParameters(resource: ConfiguredResource, pairs: Pairs): string[] {
    return this.setPairs(resource[ELEMENT], 'instance_attributes', pairs);
  }

  setMeta(resource: ConfiguredResource, pairs: Pairs): void {
    this.setPairs(resource[ELEMENT], 'meta_attributes', pairs);
  }

  /**
   * Sets `timeouts`, by the operations' ids, and adds `operations`. A list that is shared is copied first, which a
   * revert leaves. Says whether one was.
   */
  changeOperations(
    { [ELEMENT]: primitive }: ConfiguredResource,
    timeouts: Map<string, string>,
    operations: OperationSettings[],
  ): boolean {
    if (timeouts.size + operations.length === 0) return false;
    const fresh = operations.map((each) => defineOperation({ ...each, id: this.newId(each.id) }));
    const [list] = select(primitive, 'operations');
    if (!list) {
      this.add(primitive, element('operations', {}, ...fresh));
      return false;
    }
    if ('id-ref' in list.attributes) {
      this.copyOperations(primitive, timeouts, fresh);
      return true;
    }
    const move = moveSharers(list, this.takeId);
    if (move) {
      this.changes.push(addition(this.cib, 'resources', move.template));
      for (const sharer of move.sharers) this.replaceOperations(sharer, move.reference);
    }
    for (const op of select(list, 'op')) {
      const timeout = timeouts.get(idOf(op));
      if (timeout !== undefined) this.set(op, 'timeout', timeout);
    }
    for (const op of fresh) this.add(list, op);
    return move !== undefined;
  }

  setContainerOptions({ container }: Bundle, options: string): void {
    this.set(container[ELEMENT], 'options', options);
  }

  /** Only to a bundle that has storage. */
  mapReadOnly(bundle: Bundle, id: string, source: string, target: string): void {
    const mapping = { 'source-dir': source, 'target-dir': target, options: 'ro' };
    for (const storage of select(bundle[ELEMENT], 'storage'))
      this.add(storage, element('storage-mapping', { id: this.newId(id), ...mapping }));
  }

  /** What an operator has changed since, or has put into something that was added, stays. */
  revert({ added, changed }: Undo): void {
    const all = listConfigured(this.cib).flatMap(descendants);
    const gone = all.filter((each) => [each, ...descendants(each)].every((it) => added.includes(idOf(it))));
    for (const each of gone) if (!gone.some((other) => other === each.parent)) this.remove(each);
    for (const { id, attribute, was, now } of changed) {
      const target = all.find((each) => idOf(each) === id);
      if (target?.attributes[attribute] !== now) continue;
      if (was === undefined) this.unset(target, attribute);
      else this.set(target, attribute, was);
    }
  }

  /** A patch cannot change what it creates, so the copy is made with `timeouts` and `fresh` in it. */
  private copyOperations(owner: XmlElement, timeouts: Map<string, string>, fresh: Definition[]): void {
    const copies = copyShared(owner, this.takeId, (original, id) => {
      const [was, now] = [original.attributes.timeout, timeouts.get(idOf(original))];
      if (now !== undefined) this.undo.changed.push({ id, attribute: 'timeout', was, now });
      return { timeout: now ?? was };
    });
    this.replaceOperations(owner, element('operations', {}, ...copies, ...fresh));
  }

  private replaceOperations(owner: XmlElement, list: Definition): void {
    for (const reference of select(owner, 'operations')) this.remove(reference);
    this.add(owner, list);
  }

  /** For something that a revert removes. */
  private newId(wanted: string): string {
    const id = this.takeId(wanted);
    this.undo.added.push(id);
    return id;
  }

  private add(parent: XmlElement, definition: Definition): void {
    this.changes.push(creation(itemOf(parent), definition));
  }

  private remove(target: XmlElement): void {
    this.changes.push(deletion(itemOf(target)));
  }

  private set(target: XmlElement, attribute: string, now: string): void {
    const was = target.attributes[attribute];
    if (was === now) return;
    this.changes.push(modification(itemOf(target), attribute, now));
    this.undo.changed.push({ id: idOf(target), attribute, was, now });
  }

  /** It is made anew without the attribute, so one that has children is left as it is. */
  private unset(target: XmlElement, attribute: string): void {
    const parent = parentOf(target);
    if (!parent || descendants(target).length > 0) return;
    this.remove(target);
    this.add(parent, element(target.name, { ...target.attributes, [attribute]: undefined }));
  }

  /**
   * Sets the pairs of `owner` wherever they are, or else where pcs looks for them. What it has by an `id-ref` is
   * another resource's too, and so is outranked instead of changed.
   */
  private setPairs(owner: XmlElement, kind: string, pairs: Pairs): string[] {
    const isFree = (set: XmlElement): boolean => !this.isReserved(idOf(set));
    const sets = select(owner, kind).filter((set) => isFree(set) && idOf(set) !== '');
    const own = sets.flatMap((set) => select(set, 'nvpair')).filter((pair) => idOf(pair) !== '');
    const ranked = listSets([owner], kind).filter(isFree);
    const isShared = (among: XmlElement[], name: string): boolean => {
      const prevailing = findPairs(among).get(name);
      return prevailing !== undefined && !own.some((pair) => idOf(pair) === prevailing.id);
    };
    const [missing, outranked]: [Pairs, Pairs] = [{}, {}];
    for (const [name, value] of Object.entries(pairs)) {
      const present = own.filter((pair) => pair.attributes.name === name);
      for (const pair of present) {
        if (value === undefined) this.remove(pair);
        else this.set(pair, 'value', value);
      }
      if (isShared(ranked, name))
        outranked[name] = readValues(ranked).get(name) === value ? undefined : value;
      else if (present.length === 0) missing[name] = value;
    }
    const top = readScore(ranked[0]?.attributes.score ?? '0');
    const unconditional = sets.find((set) => select(set, 'rule').length === 0);
    this.addPairs(owner, kind, missing, unconditional);
    this.addPairs(owner, kind, outranked, undefined, top + 1);
    return Object.keys(pairs).filter(
      (name) => pairs[name] === undefined && ranked.some((set) => isShared([set], name)),
    );
  }

  /** Without a `set`, they go into a new one. */
  private addPairs(owner: XmlElement, kind: string, pairs: Pairs, set?: XmlElement, score?: number): void {
    const given = Object.entries(pairs).flatMap(([name, value]) =>
      value === undefined ? [] : { name, value },
    );
    if (given.length === 0) return;
    const id = set ? idOf(set) : this.newId(`${idOf(owner)}-${kind}`);
    const fresh = given.map(({ name, value }) => definePair(this.newId(`${id}-${name}`), name, value));
    if (set) for (const pair of fresh) this.add(set, pair);
    else this.add(owner, element(kind, { id, score }, ...fresh));
  }
}
