import type { BaseType, Column, OvsdbSchema, Table } from '../../../../schemas/ovsdb-schema';

interface Placing {
  globalTable: string;
  positionColumn: string;
  listensThroughHelper?: boolean;
}

const find = <T>(record: Record<string, T>, name: string): T | undefined =>
  Object.hasOwn(record, name) ? record[name] : undefined;

const isFreeText = (base: BaseType | undefined): boolean =>
  base?.type === 'string' && [base.enum, base.min, base.max].every((limit) => limit === undefined);

/** Whatever a client has put there, one more pair fits, and is kept on disk. */
const takesAnyPair = ({ key, value, min, max, ephemeral, mutable }: Column): boolean =>
  isFreeText(key) && isFreeText(value) && min === 0 && max === 'unlimited' && !ephemeral && mutable;

const DEFAULTS = { string: '""', boolean: 'false', integer: '0', real: '0', uuid: '' };

function allowsDefault(base: BaseType): boolean {
  const { type, min = 0, max = 0, refTable } = base;
  return refTable === undefined && min <= 0 && max >= 0 && (base.enum?.includes(DEFAULTS[type]) ?? true);
}

/** A column that an inserted row could not leave out. */
const findRequired = ({ columns }: Table): string | undefined =>
  Object.entries(columns).find(
    ([, { key, value, min }]) => min > 0 && !(allowsDefault(key) && (!value || allowsDefault(value))),
  )?.[0];

function judgePositionTable({ name, tables }: OvsdbSchema, placing: Placing): string | undefined {
  const [tableName, columnName] = [placing.globalTable, placing.positionColumn];
  const table = find(tables, tableName);
  if (!table) return `${name} has no table ${tableName}`;
  if (!table.isRoot || table.maxRows !== 1) return `${tableName} must be a root table with maxRows 1`;
  const column = find(table.columns, columnName);
  if (!column)
    return `${tableName} has no column ${columnName}; name a map of strings as ${tableName}.COLUMN`;
  if (!takesAnyPair(column))
    return `${tableName}.${columnName} must be a map of strings that is mutable, unlimited and not ephemeral`;
  const required = findRequired(table);
  return required && `Baton cannot create the row of ${tableName}, since ${required} has no valid default`;
}

function judgeConnectionTable({ tables }: OvsdbSchema, { globalTable }: Placing): string | undefined {
  const link = tables[globalTable]?.columns.connections;
  const table = tables.Connection;
  if (!table || link?.key.refTable !== 'Connection' || link.max !== 'unlimited')
    return `${globalTable} has no column connections that is a set of Connection rows`;
  // Baton removes its row by unlinking it.
  if (table.isRoot || link.key.weak) return 'Connection must not be a root table, nor be referred to weakly';
  const missing = ['target', 'inactivity_probe', 'external_ids'].find((each) => !(each in table.columns));
  return missing && `Connection has no column ${missing}`;
}

/** Why the rules cannot be kept on this schema, beginning with the parameter to mend. Undefined if they can. */
export function judgeSchema(schema: OvsdbSchema, placing: Placing): string | undefined {
  const position = judgePositionTable(schema, placing);
  if (position !== undefined) return `position_tables: ${position}`;
  const connection = placing.listensThroughHelper ? undefined : judgeConnectionTable(schema, placing);
  return connection && `use_connection_table: ${connection}`;
}
