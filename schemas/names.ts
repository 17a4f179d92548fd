// Names in the CIB. `resource` is always the primitive's id, never the clone's.

/** The transient node attribute that holds a `MemberReport` as JSON. */
export const reportAttribute = (resource: string): string => `baton-report-${resource}`;

/** Pacemaker's own name for a promotion score. */
export const scoreAttribute = (resource: string): string => `master-${resource}`;

/** The cluster property that holds a `Floor` as JSON, and the property set of Baton's that it stands in. */
export const floorProperty = (resource: string): string => `baton-floor-${resource}`;
export const propertySet = (resource: string): string => `baton-records-${resource}`;

/** The cluster property that holds one member's `History`. Only that member writes it. */
export const historyProperty = (resource: string, node: string): string =>
  `baton-history-${resource}.${node}`;

/** The transient node attribute that asks a backup for a fresh copy. The member deletes it once it has begun. */
export const reseedAttribute = (resource: string): string => `baton-reseed-${resource}`;
