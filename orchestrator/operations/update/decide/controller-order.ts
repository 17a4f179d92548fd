import type { ControllerOrder } from '../../../../schemas/chassis';
import type { SchemaId } from '../../../../schemas/member-report';
import type { Observed } from '../../../../schemas/observed';
import type { DatabaseRehearsal } from '../../../../schemas/rehearsal';
import type { UpdateRecord } from '../../../../schemas/update-record';
import { isRunning } from '../../../core/decide/members';
import { isRolling, readSeries, recogniseReleases, type Series } from '../../../core/decide/ovn-releases';
import { findInstallation } from '../../../core/update/decide/installed';

/** What an update does to the release of the central nodes, as far as that shows yet. */
export interface Jump {
  /** False until the new software has shown itself, in its schemas or on a node. */
  known: boolean;
  from?: Series;
  to?: Series;
  /** The chassis are to meet a later release, or other schemas. */
  advances: boolean;
  order: ControllerOrder;
}

interface Software {
  schemas: Record<string, SchemaId | undefined>;
  versions: { northd?: string };
}

const listCandidates = ({ schemas }: Pick<Software, 'schemas'>): Series[] => [
  ...new Set(recogniseReleases(schemas.nb, schemas.sb).flatMap((release) => readSeries(release) ?? [])),
];

/** Schemas outrank northd, which may run ahead of them. Any of the northds tells apart the releases that share theirs. */
function listReleases(all: Software[]): Series[] {
  const northds = all.flatMap(({ versions }) => readSeries(versions.northd) ?? []);
  return all.flatMap((software) => {
    const [candidates, own] = [listCandidates(software), readSeries(software.versions.northd)];
    if (candidates.length === 0) return own ?? [];
    return [own ?? 0, ...northds].find((series) => candidates.includes(series)) ?? candidates.slice(0, 1);
  });
}

function listLive({ members }: Observed): Software[] {
  return members.filter(isRunning).flatMap(({ report }) => {
    const schemas = Object.entries(report?.databases ?? {}).map(([key, { live }]) => [key, live] as const);
    const northd = report?.running.northd ?? report?.installed.northd;
    return report ? { schemas: Object.fromEntries(schemas), versions: { northd } } : [];
  });
}

const oldest = (all: Series[]): Series | undefined => (all.length > 0 ? Math.min(...all) : undefined);

/** The release whose schemas clients get. */
export const findLiveRelease = (cluster: Observed): Series | undefined =>
  oldest(listReleases(listLive(cluster)));

/** `rehearsed` are the schemas that the command is to install. */
export function findJump(
  cluster: Observed,
  record?: Pick<UpdateRecord, 'kind' | 'nodes' | 'chassis'>,
  rehearsed?: Pick<DatabaseRehearsal, 'key' | 'from' | 'to'>[],
): Jump {
  const { nodes = [], kind, chassis } = record ?? {};
  const old = [...listLive(cluster), ...nodes.flatMap(({ before }) => before ?? [])];
  const installed = cluster.members.flatMap(({ node }) => findInstallation(cluster, node) ?? []);
  const updated = [...installed, ...nodes.flatMap(({ after }) => after ?? [])];
  const from = oldest(listReleases(old));

  const given = { schemas: Object.fromEntries(rehearsed?.map(({ key, to }) => [key, to]) ?? []) };
  const candidates = listCandidates(given).filter((series) => series >= (from ?? 0));
  const isSame = rehearsed?.every((each) => each.from.hash === each.to.hash) === true;
  const releases = [
    ...listReleases(updated),
    ...candidates.slice(0, 1),
    ...(chassis?.to ? [chassis.to] : []),
  ];
  const to = releases.length > 0 ? Math.max(...releases) : undefined;

  const isLater = from !== undefined && to !== undefined && to > from;
  const hashes = [...old, ...updated, given].flatMap(({ schemas }) => schemas.sb?.hash ?? []);
  const isShown = nodes.some(({ touched, after }) => touched && after) || chassis !== undefined;
  const isGiven = candidates.length === 1 || (isSame && candidates.length === 0);
  // A member that is ahead need not have what the others are to get, but none will get less.
  const known = isLater || isShown || isGiven || kind === 'schema-upgrade';
  const order = chassis?.order ?? (isLater && !isRolling(from, to) ? 'last' : 'first');
  return { known, from, to, advances: isLater || new Set(hashes).size > 1, order };
}
