import type * as z from 'zod/mini';
import { laggingKey } from '../../../schemas/lagging';
import { recordId, recordsId } from '../../../schemas/names';
import { formatRecord, readRecord, type Stored } from '../../../schemas/record';
import { type Cib, creation, deletion, findById, newValue, sectionOf } from './cib';
import { element, type Markup, select, type XmlElement } from './xml';

// Records are the meta attributes of a resource template that nothing uses. As cluster properties, each
// write would hold up every node's controller for a second (Pacemaker 2.1.5), in the middle of a hand-over.

const listSets = ({ root }: Cib): XmlElement[] =>
  select(root, 'configuration', 'resources', 'template')
    .filter(({ attributes }) => attributes.id?.startsWith(recordsId('')))
    .flatMap((template) => select(template, 'meta_attributes'));

export const listStored = (cib: Cib): XmlElement[] => listSets(cib).flatMap((set) => select(set, 'nvpair'));

export const findStored = (cib: Cib, name: string): XmlElement | undefined =>
  listStored(cib).find(({ attributes }) => attributes.name === name);

export const readStored = <T>(cib: Cib, definition: z.ZodMiniType<T>, name: string): Stored<T> =>
  readRecord(definition, findStored(cib, name)?.attributes.value);

const setId = (resource: string): string => `${recordsId(resource)}-meta_attributes`;

export const recordMarkup = (name: string, value: string): Markup =>
  element('nvpair', { id: recordId(name), name, value });

/** The template with just `records` in it. `cibadmin --modify` leaves the others as they are. */
export const templateMarkup = (resource: string, ...records: Markup[]): Markup =>
  element(
    'template',
    { id: recordsId(resource), class: 'ocf', provider: 'pacemaker', type: 'Dummy' },
    element('meta_attributes', { id: setId(resource) }, ...records),
  );

/** The change that stores `record` under `name`, in the place and with the id that the agent would give it. */
export function storing(cib: Cib, resource: string, name: string, record: object): Markup {
  const value = formatRecord(record);
  const present = findStored(cib, name);
  if (present) return newValue(present, value);
  const pair = recordMarkup(name, value);
  const set = findSet(cib, resource);
  return set ? creation(set, pair) : creation(sectionOf(cib, 'resources'), templateMarkup(resource, pair));
}

const findSet = (cib: Cib, resource: string): XmlElement | undefined =>
  listSets(cib).find(({ attributes }) => attributes.id === setId(resource));

/** Who lags is true only of the moment, and its writers put it right themselves. */
function listLasting(cib: Cib, resource: string): XmlElement[] {
  const set = findSet(cib, resource);
  const pairs = set ? select(set, 'nvpair') : [];
  return pairs.filter(({ attributes }) => !attributes.name?.startsWith(laggingKey(resource, '')));
}

/** The texts of one resource's lasting records, by name. */
export const readRecords = (cib: Cib, resource: string): Record<string, string> =>
  Object.fromEntries(
    listLasting(cib, resource).map(({ attributes: { name = '', value = '' } }) => [name, value]),
  );

/** The changes that leave just `records` as the resource's lasting ones. */
export function replacingRecords(cib: Cib, resource: string, records: Record<string, string>): Markup[] {
  const [set, present] = [findSet(cib, resource), readRecords(cib, resource)];
  const added = Object.entries(records).flatMap(([name, value]) =>
    name in present ? [] : recordMarkup(name, value),
  );
  if (set) {
    const changed = listLasting(cib, resource).flatMap((pair) => {
      const value = records[pair.attributes.name ?? ''];
      return value === pair.attributes.value
        ? []
        : value === undefined
          ? deletion(pair)
          : newValue(pair, value);
    });
    return [...changed, ...added.map((pair, at) => creation(set, pair, at))];
  }
  const template = findById(cib, recordsId(resource));
  return template
    ? [creation(template, element('meta_attributes', { id: setId(resource) }, ...added))]
    : [creation(sectionOf(cib, 'resources'), templateMarkup(resource, ...added))];
}
