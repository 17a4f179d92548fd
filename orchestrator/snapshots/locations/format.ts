import {
  formatCounts,
  type LocationList,
  type LocationStatus,
  type NodeStatus,
} from '../../../schemas/location';
import { formatDuration } from '../../core/terminal/duration';
import { formatTable } from '../../core/terminal/print';

const formatValidated = ({ lastValidationTime: time }: Pick<NodeStatus, 'lastValidationTime'>): string =>
  time?.replace(/\.\d+Z$/, 'Z') ?? '-';

function formatFrequency({ validationFrequency: seconds }: LocationStatus): string {
  if (seconds === null) return 'default';
  if (seconds === 0) return 'never';
  return seconds % 3600 === 0 ? `${seconds / 3600}h` : formatDuration(seconds * 1000);
}

function listRows(location: LocationStatus): string[][] {
  const { name, kind, phase, where, copies, nodes } = location;
  const place = copies === null ? where : `${where}, on ${copies} ${copies === 1 ? 'member' : 'members'}`;
  return [
    [
      location.default ? `${name} (default)` : name,
      kind,
      phase,
      formatValidated(location),
      formatFrequency(location),
      place,
    ],
    ...nodes.map((each) => [`  on ${each.node}`, '', each.phase, formatValidated(each)]),
  ];
}

function listReasons({ name, reason, nodes, lastValidationTime }: LocationStatus): string[] {
  if (reason === null) return [];
  if (nodes.length === 0 || lastValidationTime === null) return [`${name}: ${reason}`];
  return nodes.flatMap((each) => (each.reason === null ? [] : `${name} on ${each.node}: ${each.reason}`));
}

export function formatLocations(locations: LocationStatus[]): string[] {
  const reasons = locations.flatMap(listReasons);
  return [
    ...formatTable([
      ['NAME', 'KIND', 'PHASE', 'VALIDATED', 'EVERY', 'WHERE'],
      ...locations.flatMap(listRows),
    ]),
    ...(reasons.length > 0 ? ['', ...reasons] : []),
  ];
}

export const formatLocationList = ({ locations, counts }: LocationList): string[] => [
  ...formatLocations(locations),
  '',
  formatCounts(counts),
];
