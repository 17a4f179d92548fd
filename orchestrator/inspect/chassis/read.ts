import * as z from 'zod/mini';
import { OVN_DATABASES } from '../../../agents/lib/ovsdb/ovn-layout';
import { type Operation, readSet, TransactionError } from '../../../agents/lib/ovsdb/transact';
import type { DatabaseSpec } from '../../../agents/lib/protocol/spec';
import type { Backend, View } from '../../core/backend';
import { byText, type Chassis, type Fleet } from './decide/fleet';
import { PROBES } from './decide/release-probes';

const ANSWER_LIMIT = 30_000;

/** OVN's two databases, as one look at the cluster reaches them. */
export interface Ovn {
  backend: Backend;
  seen: View;
  nb: DatabaseSpec;
  sb: DatabaseSpec;
  /** For one transaction, in milliseconds. */
  limit: number;
}

/** Undefined for a saved cluster, and for a set of other databases. */
export function findOvn(backend: Backend, seen: View, limit = ANSWER_LIMIT): Ovn | undefined {
  const { databases } = backend.specify(seen);
  const [nb, sb] = OVN_DATABASES.map(({ name }) => databases.find((each) => each.name === name));
  return nb && sb && backend.isLive() ? { backend, seen, nb, sb, limit } : undefined;
}

export const select = (table: string, columns?: string[], ...where: unknown[]): Operation => ({
  op: 'select',
  table,
  where,
  columns,
});

/** Gives the rows of each operation. */
export async function transactOn(
  ovn: Ovn,
  key: 'nb' | 'sb',
  ...operations: Operation[]
): Promise<unknown[][]> {
  const results = await ovn.backend.data.transact(ovn.seen, ovn[key], operations, ovn.limit);
  return results.map(({ rows = [] }) => rows);
}

// The server has checked each column's type.
const Pairs = z.custom<['map', [string, string][]]>(Array.isArray);
const Uuid = z.custom<['uuid', string]>(Array.isArray);
export const Counter = z.coerce.number();

const ChassisRow = z.object({
  _uuid: Uuid,
  name: z.string(),
  hostname: z.string(),
});
const ReportRow = z.object({ _uuid: Uuid, name: z.string(), nb_cfg: Counter, nb_cfg_timestamp: Counter });
const NamedRow = z.object({ name: z.string() });
const SouthboundRow = z.object({ nb_cfg: Counter, options: Pairs });
const NorthboundRow = z.object({ sb_cfg: Counter, sb_cfg_timestamp: z.optional(Counter) });

export const readRows = <T>(row: z.ZodMiniType<T>, rows: unknown[] = []): T[] => z.parse(z.array(row), rows);

/** How much is read of each chassis. Each takes longer than the one before. */
type Detail = 'reports' | 'hosts' | 'releases';

async function selectChassis(ovn: Ovn, detail: Detail): Promise<unknown[][]> {
  const probes = detail === 'releases' ? PROBES : [];
  const isRemote = ['other_config', 'includes', ['map', [['is-remote', 'true']]]];
  const global = select('SB_Global', ['nb_cfg', 'options']);
  const columns = ['_uuid', 'name', 'hostname'];
  try {
    return await transactOn(
      ovn,
      'sb',
      global,
      select('Chassis', columns, ...(detail === 'reports' ? [isRemote] : [])),
      select('Chassis_Private', ['_uuid', 'name', 'nb_cfg', 'nb_cfg_timestamp']),
      select('Chassis', ['name'], isRemote),
      ...probes.map(({ where }) => select('Chassis', ['name'], ...where)),
    );
  } catch (error) {
    // A Southbound from before 20.09 has neither that table nor that column.
    if (!(error instanceof TransactionError)) throw error;
    return transactOn(ovn, 'sb', global, select('Chassis', columns));
  }
}

export async function readFleet(ovn: Ovn, detail: Detail = 'hosts'): Promise<Fleet> {
  const [globals, rows, reports, remotes, ...probed] = await selectChassis(ovn, detail);
  const remote = new Set(readRows(NamedRow, remotes).map(({ name }) => name));
  const found = new Map<string, Chassis>();
  for (const { _uuid, name, hostname } of readRows(ChassisRow, rows))
    found.set(name, { name, uuid: _uuid[1], hostname: hostname || undefined, remote: remote.has(name) });
  PROBES.forEach(({ atLeast, olderThan }, at) => {
    for (const { name } of readRows(NamedRow, probed[at]))
      Object.assign(found.get(name) ?? {}, { atLeast, olderThan });
  });
  for (const { _uuid, name, nb_cfg: nbCfg, nb_cfg_timestamp: time } of readRows(ReportRow, reports))
    found.set(name, { name, remote: false, ...found.get(name), report: { uuid: _uuid[1], nbCfg, time } });

  const [global] = readRows(SouthboundRow, globals);
  const nbCfg = global?.nb_cfg ?? 0;
  const settings = new Map(global?.options[1]);
  const fleet: Fleet = {
    chassis: [...found.values()].sort((a, b) => byText(a.name, b.name)),
    nbCfg,
    northd: settings.get('northd_internal_version'),
  };
  if (!reports) return { ...fleet, silenced: 'this Southbound has no Chassis_Private table' };
  if (settings.get('enable_chassis_nb_cfg_update')?.toLowerCase() === 'false')
    return { ...fleet, silenced: 'options:enable_chassis_nb_cfg_update is false' };
  const isAnyBehind = fleet.chassis.some(({ report }) => report && report.nbCfg < nbCfg);
  return isAnyBehind ? { ...fleet, requested: await readRequestTime(ovn, nbCfg) } : fleet;
}

/** northd notes the time only after the Southbound has the request. Until then, the time is that of an earlier one. */
async function readRequestTime(ovn: Ovn, nbCfg: number): Promise<number | undefined> {
  const [rows] = await transactOn(ovn, 'nb', select('NB_Global'));
  const [row] = readRows(NorthboundRow, rows);
  return row?.sb_cfg === nbCfg && row.sb_cfg_timestamp ? row.sb_cfg_timestamp : undefined;
}

const MemberRow = z.object({ _uuid: Uuid, chassis: z.unknown() });
const GroupRow = z.object({ ha_chassis: z.unknown() });

/** The UUIDs of the chassis that stand in for one another. northd makes such a group of each list of gateways too. */
export async function readGroups(ovn: Ovn): Promise<string[][]> {
  const selects = [select('HA_Chassis', ['_uuid', 'chassis']), select('HA_Chassis_Group', ['ha_chassis'])];
  const [members, groups] = await transactOn(ovn, 'sb', ...selects);
  const listUuids = (datum: unknown): string[] => readRows(Uuid, readSet(datum)).map(([, uuid]) => uuid);
  const chassisOf = new Map(
    readRows(MemberRow, members).map((row) => [row._uuid[1], listUuids(row.chassis)]),
  );
  return readRows(GroupRow, groups).map((row) =>
    listUuids(row.ha_chassis).flatMap((id) => chassisOf.get(id) ?? []),
  );
}
