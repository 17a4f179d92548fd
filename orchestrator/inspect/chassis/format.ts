import type { ChassisCounts, ChassisList, ChassisPlan, ChassisStatus } from '../../../schemas/chassis';
import { formatTable } from '../../core/terminal/print';
import { showText } from './decide/names';
import { countStates } from './decide/standing';

const UNKNOWN = '?';

/** Nothing where there is no chassis. */
export function formatCensus(counts: ChassisCounts | null): string[] {
  const parts = Object.entries(counts ?? {}).flatMap(([state, count]) =>
    count > 0 ? `${count} ${state.replace('-', ' ')}` : [],
  );
  return parts.length > 0 ? ['', `Chassis: ${parts.join(', ')}`] : [];
}

function formatAnswer({ caughtUp, state, remote }: ChassisStatus): string {
  if (caughtUp === null) return remote ? `${UNKNOWN} (remote)` : UNKNOWN;
  return caughtUp ? 'yes' : `no (${state})`;
}

export function formatChassis({ chassis, northd }: ChassisList): string[] {
  if (chassis.length === 0) return ['There is no chassis.'];
  const rows = chassis.map((each) => [
    showText(each.name),
    each.hostname === null ? UNKNOWN : showText(each.hostname),
    each.atLeast ?? UNKNOWN,
    each.olderThan ?? UNKNOWN,
    formatAnswer(each),
  ]);
  return [
    ...formatTable([['CHASSIS', 'HOST', 'AT LEAST', 'OLDER THAN', 'CAUGHT UP'], ...rows]),
    ...formatCensus(countStates(chassis.map(({ state }) => state))),
    `northd: ${northd === null ? UNKNOWN : showText(northd)}. ${UNKNOWN}: unknown.`,
  ];
}

export function formatChassisPlan({ order, to, batches }: ChassisPlan): string[] {
  const when =
    order === 'first' ? 'before the central nodes' : 'after the central nodes, and are pinned until then';
  return [
    `For OVN ${to ?? UNKNOWN}, the chassis go ${when}.`,
    ...batches.map((hosts, at) => `  ${at + 1}. ${hosts.map(({ hostname }) => hostname).join(', ')}`),
  ];
}
