import { statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { Location, Locations, LocationStatus } from '../../../schemas/location';
import { chooseBackend } from '../../backends/choose';
import type { Backend } from '../../core/backend';
import type { Login } from '../../nodes/ssh';
import { isRemote } from '../../nodes/tools';
import { Refusal, UsageError } from '../../core/exit';
import { confirm } from '../../core/terminal/confirm';
import { print, printResult, warn } from '../../core/terminal/print';
import { snapshotBackendOf } from '../backends/choose';
import { EditError, planAddition, planChange, planRemoval, type LocationOptions } from './decide/edit';
import { formatPlace } from './decide/status';
import { formatLocations } from './format';
import { listOnline, openStore } from './open';
import { findLocation, requireLocations } from './registry';
import { validate } from './validate';

interface Options extends LocationOptions, Login {
  resource?: string;
  json?: boolean;
  yes?: boolean;
}

type Plan = (record: Locations) => Locations;

function applyPlan(plan: Plan, record: Locations): Locations {
  try {
    return plan(record);
  } catch (error) {
    if (!(error instanceof EditError)) throw error;
    const { code, message: why } = error;
    throw code === undefined ? new UsageError(why) : new Refusal({ code, why });
  }
}

/** Tries the plan out, so that a mistake is told before anything is asked or recorded. */
async function dryRun(
  plan: Plan,
  options: Options,
): Promise<{ backend: Backend; resource: string; before: Locations; after: Locations }> {
  const backend = await chooseBackend(options);
  const seen = await backend.observe(options.resource);
  const before = requireLocations(seen);
  return { backend, resource: seen.cluster.resource, before, after: applyPlan(plan, before) };
}

async function store(backend: Backend, resource: string, plan: Plan, what: string): Promise<void> {
  await backend.store.recordOutcome(
    { resource, what: `baton snapshot location ${what}`, why: '' },
    async () => {
      await backend.store.change(resource, (seen) =>
        snapshotBackendOf(seen).putLocations(applyPlan(plan, requireLocations(seen))),
      );
      return 'done';
    },
  );
}

function isOpenToOthers(file: string): boolean {
  try {
    return !isRemote() && (statSync(file).mode & 0o077) !== 0;
  } catch {
    return false;
  }
}

function listCautions(location: Location, { phase }: LocationStatus, old: Location | undefined): string[] {
  const cautions = [];
  if (old && formatPlace(old) !== formatPlace(location)) {
    cautions.push(`the snapshots in ${formatPlace(old)} stay there, and are no longer listed`);
  }
  if (location.kind === 's3') {
    const { credentialsFile: file, endpoint } = location;
    if (file === undefined) {
      cautions.push("the controller does not have this shell's environment: it needs a --credentials-file");
    } else if (isOpenToOthers(file)) cautions.push(`others may read ${file}; chmod 600 mends that`);
    if (/^http:\/\/(?!(localhost|127(\.\d+){3}|\[::1\])(:|$))/.test(endpoint)) {
      cautions.push(`snapshots travel to ${endpoint} unencrypted`);
    }
  }
  if (phase !== 'Available')
    cautions.push(`${location.name} is saved, but takes no snapshot while it is ${phase}`);
  return cautions;
}

/** A location that does not work yet is saved all the same: its server, or its keys, may come later. */
async function save(verb: string, name: string, plan: Plan, options: Options): Promise<void> {
  const { backend, resource, before, after } = await dryRun(plan, options);
  if (!isDeepStrictEqual(before, after)) await store(backend, resource, plan, `${verb} ${name}`);
  const observation = await backend.observe(resource);
  const location = findLocation(after, name);
  const create = verb === 'add' || options.path !== undefined;
  const status = await validate(observation, await openStore(observation, location, options), create);
  printResult(options.json, status, () => formatLocations([status]));
  const old = before.locations.find((each) => each.name === name);
  listCautions(location, status, old).forEach(warn);
}

export const add = (name: string, options: Options): Promise<void> =>
  save('add', name, (record) => planAddition(record, name, options), options);

export const set = (name: string, options: Options): Promise<void> =>
  save('set', name, (record) => planChange(record, findLocation(record, name), options), options);

export async function remove(name: string, options: Options): Promise<void> {
  const plan: Plan = (record) => planRemoval(record, findLocation(record, name));
  const { backend, resource, before } = await dryRun(plan, options);
  const place = formatPlace(findLocation(before, name));
  await confirm(`Remove location ${name}? Its snapshots stay in ${place}.`, options);
  await store(backend, resource, plan, `remove ${name}`);
  try {
    const observation = await backend.observe(resource);
    for (const node of listOnline(observation))
      await snapshotBackendOf(observation).openValidations(name)?.write(node, undefined);
  } catch {
    // A validation that is left behind is never shown, unless the very same location is added again.
  }
  print(`Removed location ${name}. Its snapshots are still in ${place}.`);
}
