// Names in the CIB. `resource` is always the primitive's id, never the clone's.

/** The transient node attribute that holds a `MemberReport` as JSON. */
export const reportAttribute = (resource: string): string => `baton-report-${resource}`;

/** Pacemaker's own name for a promotion score. */
export const scoreAttribute = (resource: string): string => `master-${resource}`;

/** The resource template that holds a resource's records. */
export const recordsId = (resource: string): string => `baton-records-${resource}`;

/** `name` as an id, which holds nothing that XML, an XPath or a shell minds, whatever a node is called. */
export const escapeId = (name: string): string =>
  name.replace(/[^\w.-]/g, (found) => `_${found.charCodeAt(0)}_`);

/** The record that holds a `Floor` as JSON. */
export const floorKey = (resource: string): string => `baton-floor-${resource}`;

/** The record that holds one member's `History`. Only that member writes it. */
export const historyKey = (resource: string, node: string): string => `baton-history-${resource}.${node}`;

/** The transient node attribute that asks a backup for a fresh copy. The member deletes it once it has begun. */
export const reseedAttribute = (resource: string): string => `baton-reseed-${resource}`;

export const AGENT = { class: 'ocf', provider: 'baton', type: 'ovndb-servers' } as const;

export const OCF_ROOT = '/usr/lib/ocf';

/** Begins the tag of the position that a bundle's adoption writes. No master of Baton's serves that term. */
export const ADOPTED_TAG = 'adopted';
