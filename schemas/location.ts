import * as z from 'zod/mini';

// Where snapshots are kept, and whether that is known to work.

/** The location that every cluster has. */
export const BUILT_IN = 'local';
export const BUILT_IN_PATH = '/var/lib/baton/snapshots';
export const DEFAULT_COPIES = 2;

/** The record that holds `Locations`. */
export const locationsKey = (resource: string): string => `baton-locations-${resource}`;

/** The private node attribute that holds a `Validation`. No location's name has a dot. */
export const validationAttribute = (resource: string, location: string): string =>
  `baton-location-${resource}.${location}`;

const Name = z.string().check(z.regex(/^[A-Za-z0-9][\w-]{0,39}$/));
export const isLocationName = (text: string): boolean => z.safeParse(Name, text).success;

const common = {
  name: Name,
  /** Milliseconds. Unset is the controller's default, and 0 is never. */
  validationFrequency: z.optional(z.int().check(z.minimum(0))),
};

export const DirectoryFields = z.object({
  path: z.string().check(z.startsWith('/')),
  /** On how many members each snapshot is kept. */
  copies: z.int().check(z.minimum(1)),
});

const bucketPlace = {
  endpoint: z.string(),
  bucket: z.string(),
  // With no slash at either end.
  prefix: z.string(),
  region: z.string(),
  addressing: z.enum(['path', 'virtual']),
};

/** None of them could hold a secret. */
export const S3Fields = z.object({
  ...bucketPlace,
  credentialsFile: z.optional(z.string()),
  profile: z.optional(z.string()),
  caFile: z.optional(z.string()),
});

const DirectoryLocation = z.object({ ...common, kind: z.literal('directory'), ...DirectoryFields.shape });
export type DirectoryLocation = z.infer<typeof DirectoryLocation>;

const S3Location = z.object({ ...common, kind: z.literal('s3'), ...S3Fields.shape });
export type S3Location = z.infer<typeof S3Location>;

export const Location = z.discriminatedUnion('kind', [DirectoryLocation, S3Location]);
export type Location = z.infer<typeof Location>;

export const Locations = z.object({ format: z.literal(1), default: Name, locations: z.array(Location) });
export type Locations = z.infer<typeof Locations>;

export const Phase = z.enum(['Available', 'Unavailable', 'Unverified']);
export type Phase = z.infer<typeof Phase>;

/** The outcome of one validation: of a directory on one node, or of a bucket. */
export const Validation = z.object({
  format: z.literal(1),
  /** A hash of what was validated, so that an outcome does not outlive a change. */
  of: z.string(),
  phase: Phase,
  reason: z.optional(z.string()),
  time: z.int().check(z.minimum(0), z.maximum(8.64e15)),
});
export type Validation = z.infer<typeof Validation>;

// `baton snapshot location list --json`. Every field is always there; null means unknown or none.

const phaseStatus = {
  phase: Phase,
  reason: z.nullable(z.string()),
  /** ISO 8601. */
  lastValidationTime: z.nullable(z.string()),
};

export const NodeStatus = z.object({ node: z.string(), ...phaseStatus });
export type NodeStatus = z.infer<typeof NodeStatus>;

export const LocationStatus = z.object({
  name: z.string(),
  kind: z.enum(['directory', 's3']),
  default: z.boolean(),
  /** The directory, or the URL of the bucket with its prefix. */
  where: z.string(),
  /** Seconds. Null is the controller's default, and 0 is never. */
  validationFrequency: z.nullable(z.number()),
  ...phaseStatus,
  /** Null for S3. */
  copies: z.nullable(z.int()),
  /** Empty for S3. */
  nodes: z.array(NodeStatus),
  /** Null for a directory. */
  s3: z.nullable(
    z.object({
      ...bucketPlace,
      credentialsFile: z.nullable(z.string()),
      profile: z.nullable(z.string()),
      caFile: z.nullable(z.string()),
    }),
  ),
});
export type LocationStatus = z.infer<typeof LocationStatus>;

export const PhaseCounts = z.object({ Available: z.int(), Unavailable: z.int(), Unverified: z.int() });
export type PhaseCounts = z.infer<typeof PhaseCounts>;

export const LocationList = z.object({
  resource: z.string(),
  counts: PhaseCounts,
  locations: z.array(LocationStatus),
});
export type LocationList = z.infer<typeof LocationList>;

export function countPhases(locations: Pick<LocationStatus, 'phase'>[]): PhaseCounts {
  const counts = { Available: 0, Unavailable: 0, Unverified: 0 };
  for (const { phase } of locations) counts[phase]++;
  return counts;
}

export const formatCounts = (counts: PhaseCounts): string =>
  Object.entries(counts)
    .map(([phase, count]) => `${count} ${phase}`)
    .join(', ');
