import type * as z from 'zod/mini';
import { escapeId, recordsId } from '../../../schemas/names';
import { formatRecord, readRecord, type Stored } from '../../../schemas/record';
import { element, select, type XmlElement } from '../system/xml';
import { addition, type Change, creation, deletion, modification } from './changes';
import type { Cib } from './cib';
import { definePair, type Definition } from './decide/definitions';
import { idOf, type Item, itemOf, listConfigured } from './xml/tree';

// Records are the meta attributes of a resource template that nothing uses. As cluster properties, each
// write would hold up every node's controller for a second (Pacemaker 2.1.5), in the middle of a hand-over.

/** Records' texts, by name. */
type Texts = Record<string, string>;

interface StoredRecord extends Item {
  name: string;
  text?: string;
}

const setId = (resource: string): string => `${recordsId(resource)}-meta_attributes`;

const listTemplates = (cib: Cib): XmlElement[] =>
  listConfigured(cib, 'resources', 'template').filter((template) => idOf(template).startsWith(recordsId('')));

const listRecordSets = (cib: Cib): XmlElement[] =>
  listTemplates(cib).flatMap((template) => select(template, 'meta_attributes'));

/** Every resource's, or those of one. */
export const listStored = (cib: Cib, resource?: string): StoredRecord[] =>
  listRecordSets(cib)
    .filter((set) => resource === undefined || idOf(set) === setId(resource))
    .flatMap((set) => select(set, 'nvpair'))
    .map((pair) => ({ ...itemOf(pair), name: pair.attributes.name ?? '', text: pair.attributes.value }));

export const findStored = (cib: Cib, name: string): StoredRecord | undefined =>
  listStored(cib).find((record) => record.name === name);

export const readStored = <T>(cib: Cib, definition: z.ZodMiniType<T>, name: string): Stored<T> =>
  readRecord(definition, findStored(cib, name)?.text);

const definePairs = (texts: Texts): Definition[] =>
  Object.entries(texts).map(([name, text]) => definePair(escapeId(name), name, text));

const defineRecordSet = (resource: string, texts: Texts): Definition =>
  element('meta_attributes', { id: setId(resource) }, ...definePairs(texts));

/** The template with just `texts` in it. */
export const defineRecords = (resource: string, texts: Texts): Definition =>
  element(
    'template',
    { id: recordsId(resource), class: 'ocf', provider: 'pacemaker', type: 'Dummy' },
    defineRecordSet(resource, texts),
  );

/** With the set or the template, if that is missing. */
function addingRecords(cib: Cib, resource: string, texts: Texts): Change[] {
  const set = listRecordSets(cib).find((each) => idOf(each) === setId(resource));
  if (set) return definePairs(texts).map((pair) => creation(itemOf(set), pair));
  const template = listTemplates(cib).find((each) => idOf(each) === recordsId(resource));
  return template
    ? [creation(itemOf(template), defineRecordSet(resource, texts))]
    : [addition(cib, 'resources', defineRecords(resource, texts))];
}

/** The changes that store `records` by name, in the place and with the ids that the agent would give them. */
export function storingAll(cib: Cib, resource: string, records: Record<string, object>): Change[] {
  const fresh: Texts = {};
  const changes = Object.entries(records).flatMap(([name, record]) => {
    const present = findStored(cib, name);
    if (!present) fresh[name] = formatRecord(record);
    return present ? modification(present, 'value', formatRecord(record)) : [];
  });
  return Object.keys(fresh).length > 0 ? [...changes, ...addingRecords(cib, resource, fresh)] : changes;
}

/** Two of these in one patch could both create the template: `storingAll` is for that. */
export const storing = (cib: Cib, resource: string, name: string, record: object): Change =>
  storingAll(cib, resource, { [name]: record })[0] as Change;

/** No change if it is gone. */
export function deletingRecord(cib: Cib, name: string): Change[] {
  const present = findStored(cib, name);
  return present ? [deletion(present)] : [];
}

/** One resource's records. */
export const readRecords = (cib: Cib, resource: string): Texts =>
  Object.fromEntries(listStored(cib, resource).map(({ name, text = '' }) => [name, text]));

/** The changes that leave just `texts` as the resource's records. */
export function replacingRecords(cib: Cib, resource: string, texts: Texts): Change[] {
  const present = readRecords(cib, resource);
  const changed = listStored(cib, resource).flatMap((record) => {
    const text = texts[record.name];
    if (text === record.text) return [];
    return text === undefined ? deletion(record) : modification(record, 'value', text);
  });
  const fresh = Object.entries(texts).filter(([name]) => !(name in present));
  return [...changed, ...addingRecords(cib, resource, Object.fromEntries(fresh))];
}
