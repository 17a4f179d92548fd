import { spellAddress } from '../../../../schemas/parameter';

/** In a Connection row's external_ids. Rows without it are the operator's, and are never changed. */
export const OWN_KEY = 'baton-managed';

/** On a row whose probe was tuned by hand, as one had to under the stock agent. */
export const TUNED_KEY = 'baton-keeps-probe';
export const DEFAULT_PROBE = 5000;

export interface ConnectionRow {
  uuid: unknown;
  target: string;
  probe?: number;
  /** Empty if it has none, or the schema has no roles. */
  role: string;
  /** It is read-only, or has an `other_config`. */
  hasOptions: boolean;
  ids: Map<string, string>;
}

type Operation = { op: string } & Record<string, unknown>;

export interface WantedListener {
  target: string;
  probeMilliseconds: number;
}

export interface ConnectionTable {
  /** The table whose one row links the Connection rows. */
  globalTable: string;
  rows: ConnectionRow[];
  /** Baton has never kept this table, so one of its rows may be the stock agent's. */
  isNew: boolean;
}

interface Place {
  secure: boolean;
  port: number;
  /** In one spelling. Absent where the target names none, which means every IPv4 address. */
  address?: string;
}

function readPlace(target: string): Place | undefined {
  const [, protocol, port, address] = /^p(tcp|ssl):(\d+)(?::\[?(.+?)\]?)?$/.exec(target) ?? [];
  if (protocol === undefined) return undefined;
  return { secure: protocol === 'ssl', port: Number(port), address: address && spellAddress(address) };
}

const isWildcard = ({ address = '0.0.0.0' }: Place): boolean => address === '0.0.0.0' || address === '::';

/** Whether a listener at `one` takes the connections that are meant for `other`. */
function covers(one: Place, other: Place): boolean {
  if (one.port !== other.port) return false;
  if (one.address === other.address || one.address === '::') return true;
  return isWildcard(one) && (isWildcard(other) || !other.address?.includes(':'));
}

const isOwn = ({ ids }: ConnectionRow): boolean => ids.has(OWN_KEY);

interface Listening {
  row: ConnectionRow;
  place: Place;
}

function listOperators(rows: ConnectionRow[], { port }: Place): Listening[] {
  return rows.flatMap((row) => {
    const place = readPlace(row.target);
    return !isOwn(row) && place?.port === port ? [{ row, place }] : [];
  });
}

/**
 * The stock agent makes a row with an address and nothing else, and moves it while it is the only one.
 * A row with TLS is never turned into one without.
 */
function isStockRow({ row, place }: Listening, wanted: Place, isAlone: boolean): boolean {
  const hasSettings = row.role !== '' || row.hasOptions || row.ids.size > 0;
  if (hasSettings || place.address === undefined || (place.secure && !wanted.secure)) return false;
  return place.address === wanted.address || (isAlone && !/^(127\.|::1$)/.test(place.address));
}

function updateOwn(row: ConnectionRow, { target, probeMilliseconds }: WantedListener): Operation[] {
  const { ids, probe = DEFAULT_PROBE } = row;
  const tuned = probeMilliseconds === DEFAULT_PROBE && probe !== DEFAULT_PROBE;
  const keepsProbe = tuned && (!ids.has(OWN_KEY) || ids.has(TUNED_KEY));
  const marks = [...ids].filter(([key]) => key !== OWN_KEY && key !== TUNED_KEY);
  marks.push([OWN_KEY, 'true']);
  if (keepsProbe) marks.push([TUNED_KEY, 'true']);
  const changes = {
    // The server drops a listener's clients for any change to the text.
    ...(JSON.stringify(readPlace(row.target)) !== JSON.stringify(readPlace(target)) && { target }),
    ...(!keepsProbe && row.probe !== probeMilliseconds && { inactivity_probe: probeMilliseconds }),
    ...((!ids.has(OWN_KEY) || ids.has(TUNED_KEY) !== keepsProbe) && { external_ids: ['map', marks] }),
  };
  if (Object.keys(changes).length === 0) return [];
  return [{ op: 'update', table: 'Connection', where: [['_uuid', '==', row.uuid]], row: changes }];
}

function requirePlace({ target }: WantedListener): Place {
  const place = readPlace(target);
  if (!place) throw new Error(`${target} is not a listener`);
  return place;
}

function sortRows(
  { rows, isNew }: ConnectionTable,
  place: Place,
): { own: ConnectionRow[]; others: Listening[] } {
  const [own, others] = [rows.filter(isOwn), listOperators(rows, place)];
  const stocks =
    isNew && own.length === 0 ? others.find((each) => isStockRow(each, place, rows.length === 1)) : undefined;
  return stocks ? { own: [stocks.row], others: others.filter((each) => each !== stocks) } : { own, others };
}

/** What would make the table as the parameters ask: nothing, if it is so already. */
export function planConnectionRows(table: ConnectionTable, wanted: WantedListener): Operation[] {
  const place = requirePlace(wanted);
  const { own, others } = sortRows(table, place);
  const link = (mutator: string, uuid: unknown): Operation => ({
    op: 'mutate',
    table: table.globalTable,
    where: [],
    mutations: [['connections', mutator, uuid]],
  });
  const unlink = (rows: ConnectionRow[]): Operation[] => rows.map((row) => link('delete', row.uuid));
  // Only one of the two could bind.
  if (others.some((other) => covers(other.place, place))) return unlink(own.filter(isOwn));

  const [kept, ...surplus] = own;
  if (kept) return [...unlink(surplus), ...updateOwn(kept, wanted)];
  // An operator's row that stood on the old VIP may have had a role, which a new VIP must not lift.
  const role = others.map(({ row }) => row.role).find(Boolean);
  const row = {
    target: wanted.target,
    inactivity_probe: wanted.probeMilliseconds,
    external_ids: ['map', [[OWN_KEY, 'true']]],
    ...(role && { role }),
  };
  return [
    { op: 'insert', table: 'Connection', 'uuid-name': 'own', row },
    link('insert', ['named-uuid', 'own']),
  ];
}

/** How an operator's row keeps clients from getting what the parameters promise, if one does. */
export function explainConflict(table: ConnectionTable, wanted: WantedListener): string | undefined {
  const place = requirePlace(wanted);
  const { others } = sortRows(table, place);
  const inPlace = others.find((other) => covers(other.place, place));
  if (inPlace) {
    return place.secure && !inPlace.place.secure
      ? `the protocol is ssl, but your Connection row ${inPlace.row.target} lets clients in without it`
      : undefined;
  }
  const rival = others.find((other) => covers(place, other.place));
  return rival && `only one of ${wanted.target} and your Connection row ${rival.row.target} can listen`;
}

/** Beside the position. Once it is there, no row is taken for the stock agent's. */
export const SEEN_KEY = 'baton-connection';
