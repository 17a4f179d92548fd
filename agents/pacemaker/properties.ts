import type * as z from 'zod/mini';
import { propertySet } from '../../schemas/names';
import { formatRecord, readRecord, type Stored } from '../../schemas/record';
import { type Cib, creation, newValue, sectionOf } from './cib';
import { element, type Markup, select, type XmlElement } from './xml';

export const listProperties = ({ root }: Cib): XmlElement[] =>
  select(root, 'configuration', 'crm_config', 'cluster_property_set', 'nvpair');

export const findProperty = (cib: Cib, name: string): XmlElement | undefined =>
  listProperties(cib).find(({ attributes }) => attributes.name === name);

export const readProperty = <T>(cib: Cib, definition: z.ZodMiniType<T>, name: string): Stored<T> =>
  readRecord(definition, findProperty(cib, name)?.attributes.value);

/** The change that stores `record` under `name`, in the set and with the id that the agent would give it. */
export function storing(cib: Cib, resource: string, name: string, record: object): Markup {
  const value = formatRecord(record);
  const present = findProperty(cib, name);
  if (present) return newValue(present, value);
  const id = propertySet(resource);
  const pair = element('nvpair', { id: `${id}-${name}`, name, value });
  const section = sectionOf(cib, 'crm_config');
  const set = select(section, 'cluster_property_set').find(({ attributes }) => attributes.id === id);
  return set ? creation(set, pair) : creation(section, element('cluster_property_set', { id }, pair));
}
