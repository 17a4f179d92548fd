import { createHash } from 'node:crypto';
import type {
  Location,
  LocationStatus,
  NodeStatus,
  S3Location,
  Validation,
} from '../../../../schemas/location';
import { formatTime } from '../../../../schemas/time';

/** By node. All are of the location as it is now. */
export type Validations = ReadonlyMap<string, Validation>;

type PhaseStatus = Omit<NodeStatus, 'node'>;

const NEVER: PhaseStatus = { phase: 'Unverified', reason: 'not validated yet', lastValidationTime: null };
const OFFLINE: PhaseStatus = { ...NEVER, reason: 'it is offline' };

const statusOf = (validation: Validation | undefined): PhaseStatus =>
  validation
    ? {
        phase: validation.phase,
        reason: validation.reason ?? null,
        lastValidationTime: formatTime(validation.time),
      }
    : NEVER;

const findNewest = (validations: Iterable<Validation>): Validation | undefined =>
  [...validations].sort((a, b) => b.time - a.time)[0];

export function fingerprint(location: Location): string {
  const fields = Object.entries<unknown>(location).filter(
    ([key, value]) => key !== 'validationFrequency' && key !== 'copies' && value !== undefined,
  );
  return createHash('sha256').update(JSON.stringify(fields.sort())).digest('hex').slice(0, 12);
}

export const keepCurrent = (found: Map<string, Validation>, location: Location): Validations =>
  new Map([...found].filter(([, { of }]) => of === fingerprint(location)));

export function locateBucket({ endpoint, bucket, addressing }: S3Location): string {
  return addressing === 'path' ? `${endpoint}/${bucket}` : endpoint.replace('://', `://${bucket}.`);
}

export const formatPlace = (location: Location): string =>
  location.kind === 's3'
    ? `${locateBucket(location)}${location.prefix && `/${location.prefix}`}`
    : location.path;

/** A directory can be used while one node takes a copy. The reason names those that do not. */
function combineNodes(nodes: NodeStatus[]): PhaseStatus {
  const times = nodes.flatMap(({ lastValidationTime }) => lastValidationTime ?? []).sort();
  if (times.length === 0) return NEVER;
  const phases = nodes.map(({ phase }) => phase);
  const reasons = nodes.flatMap(({ node, reason }) => (reason === null ? [] : `${node}: ${reason}`));
  return {
    phase: (['Available', 'Unavailable'] as const).find((phase) => phases.includes(phase)) ?? 'Unverified',
    reason: reasons.join('; ') || null,
    lastValidationTime: times.at(-1) ?? null,
  };
}

export interface Host {
  node: string;
  online: boolean;
}

export function deriveStatus(
  location: Location,
  validations: Validations,
  { hosts, isDefault }: { hosts: Host[]; isDefault: boolean },
): LocationStatus {
  const { name, kind, validationFrequency: frequency } = location;
  const head = { name, kind, default: isDefault };
  const validationFrequency = frequency === undefined ? null : frequency / 1000;
  if (location.kind === 'directory') {
    const nodes = hosts.map(({ node, online }) => ({
      node,
      ...(online ? statusOf(validations.get(node)) : OFFLINE),
    }));
    const { path: where, copies } = location;
    return { ...head, where, validationFrequency, ...combineNodes(nodes), copies, nodes, s3: null };
  }
  const { endpoint, bucket, prefix, region, addressing } = location;
  const { credentialsFile = null, profile = null, caFile = null } = location;
  return {
    ...head,
    where: formatPlace(location),
    validationFrequency,
    ...statusOf(findNewest(validations.values())),
    copies: null,
    nodes: [],
    s3: { endpoint, bucket, prefix, region, addressing, credentialsFile, profile, caFile },
  };
}

/** A little short, so that the time to start a validation does not carry a change past the period. */
export const shortenPeriod = (frequency: number): number =>
  frequency - Math.min(Math.floor(frequency / 10), 2000);

/** In how many milliseconds the next validation is due: 0 if it is, and Infinity if none ever will be. */
export function findDueIn(
  location: Location,
  validations: Validations,
  { online, now, defaultFrequency }: { online: string[]; now: number; defaultFrequency: number },
): number {
  const frequency = shortenPeriod(location.validationFrequency ?? defaultFrequency);
  if (frequency === 0) return Infinity;
  const judged =
    location.kind === 's3' ? [findNewest(validations.values())] : online.map((node) => validations.get(node));
  // A validation from the future is another clock's, and must not put validation off.
  const waits = judged.map((validation) =>
    validation && validation.time <= now ? Math.max(0, validation.time + frequency - now) : 0,
  );
  return Math.min(frequency, ...waits);
}
