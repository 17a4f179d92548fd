import type { Row } from '../../../schemas/datum';

/** Only these are ever shown: options and external_ids may hold keys and passwords, and so may a column yet to come. */
const NAMING_COLUMNS = [
  ...[
    'name',
    'chassis_name',
    'hostname',
    'logical_port',
    'type',
    'ip',
    'dst_ip',
    'logical_ip',
    'external_ip',
  ],
  ...['ip_prefix', 'nexthop', 'cidr', 'mac', 'direction', 'pipeline', 'table_id', 'priority', 'tunnel_key'],
];
const MOST_COLUMNS = 4;
const MOST_CHARACTERS = 80;

/** Enough of a row for an operator to recognise it. */
export function nameRow(row: Row): Record<string, string> {
  const pairs = NAMING_COLUMNS.flatMap((name): [string, string][] => {
    const datum = row[name];
    const isPlain = typeof datum === 'string' || typeof datum === 'number';
    return isPlain ? [[name, String(datum).slice(0, MOST_CHARACTERS)]] : [];
  });
  return Object.fromEntries(pairs.slice(0, MOST_COLUMNS));
}

export const formatRowName = (name: Record<string, string>): string[] =>
  Object.entries(name).map(([column, value]) => `${column}=${JSON.stringify(value)}`);
