import { messageOf } from '../../../agents/lib/system/errors';
import type { Location, LocationStatus, Validation } from '../../../schemas/location';
import type { View } from '../../core/backend';
import type { Login } from '../../nodes/ssh';
import { warn } from '../../core/terminal/print';
import {
  deriveStatus,
  findDueIn,
  fingerprint,
  keepCurrent,
  shortenPeriod,
  type Validations,
} from './decide/status';
import { Unreached } from '../../nodes/stream';
import { listHosts, listOnline, openStore } from './open';
import { requireLocations } from './registry';
import type { Store } from './store';
import { snapshotBackendOf } from '../backends/choose';

const LONGEST_REASON = 400;

async function readValidations(observation: View, location: Location): Promise<Validations> {
  const found = await snapshotBackendOf(observation).openValidations(location.name)?.read();
  return keepCurrent(found ?? new Map<string, Validation>(), location);
}

function describe(observation: View, location: Location, validations: Validations): LocationStatus {
  const isDefault = requireLocations(observation).default === location.name;
  return deriveStatus(location, validations, { hosts: listHosts(observation), isDefault });
}

async function runProbe(location: Location, probe: () => Promise<void>): Promise<Validation> {
  // When it began, so that a slow probe does not lengthen the period.
  const validation = { format: 1, of: fingerprint(location), time: Date.now() } as const;
  try {
    await probe();
    return { ...validation, phase: 'Available' };
  } catch (error) {
    const reason = messageOf(error).slice(0, LONGEST_REASON);
    return { ...validation, phase: error instanceof Unreached ? 'Unverified' : 'Unavailable', reason };
  }
}

async function probeStore(store: Store, nodes: string[], create: boolean): Promise<Validations> {
  const { location } = store;
  // A bucket's validation is filed under every node, since a node's attributes go when it leaves.
  const shared = location.kind === 's3' ? await runProbe(location, () => store.probe()) : undefined;
  const probe = async (node: string): Promise<[string, Validation]> => [
    node,
    shared ?? (await runProbe(location, () => store.probe(node, create))),
  ];
  return new Map(await Promise.all(nodes.map(probe)));
}

/** Validates now, and tells the cluster. `create` makes a directory that is missing. */
export async function validate(observation: View, store: Store, create = false): Promise<LocationStatus> {
  const { location } = store;
  const validations = await probeStore(store, listOnline(observation), create);
  try {
    const record = snapshotBackendOf(observation).openValidations(location.name);
    for (const [node, validation] of validations) await record?.write(node, validation);
  } catch (error) {
    warn(`the phase of location ${location.name} was not recorded: ${messageOf(error)}`);
  }
  return describe(observation, location, validations);
}

/** What was last found of each location. It asks nothing of any. */
export async function readLocationStatuses(observation: View): Promise<LocationStatus[]> {
  return Promise.all(
    requireLocations(observation).locations.map(async (location) =>
      describe(observation, location, await readValidations(observation, location)),
    ),
  );
}

interface Round {
  /** Every location, whether it was due or not. */
  locations: LocationStatus[];
  /** Milliseconds until the next is due; Infinity if none ever is. */
  dueIn: number;
}

/** Validates the locations whose time has come. `defaultFrequency` is in milliseconds, and 0 is never. */
export async function validateDue(
  observation: View,
  { defaultFrequency, ...access }: Login & { defaultFrequency: number },
): Promise<Round> {
  const online = listOnline(observation);
  const began = Date.now();
  const results = await Promise.all(
    requireLocations(observation).locations.map(async (location) => {
      const validations = await readValidations(observation, location);
      const now = Date.now();
      const wait = findDueIn(location, validations, { online, now, defaultFrequency });
      if (wait > 0) return { status: describe(observation, location, validations), due: now + wait };
      const status = await validate(observation, await openStore(observation, location, access));
      const period = shortenPeriod(location.validationFrequency ?? defaultFrequency);
      return { status, due: began + period };
    }),
  );
  return {
    locations: results.map(({ status }) => status),
    dueIn: Math.max(0, Math.min(...results.map(({ due }) => due)) - Date.now()),
  };
}
