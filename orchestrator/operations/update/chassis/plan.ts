import { messageOf } from '../../../../agents/lib/system/errors';
import type { ChassisProgress } from '../../../../schemas/chassis';
import type { Problem } from '../../../../schemas/member-report';
import type { UpdateRecord, UpdateSettings } from '../../../../schemas/update-record';
import type { View } from '../../../core/backend';
import { type Series, spell } from '../../../core/decide/ovn-releases';
import { hasMoved } from '../../../core/update/decide/installed';
import { type Chassis, type Fleet, isController, isNamed } from '../../../inspect/chassis/decide/fleet';
import { listChassis, listSome, showText } from '../../../inspect/chassis/decide/names';
import { findOvn, type Ovn, readFleet, readGroups } from '../../../inspect/chassis/read';
import type { Jump } from '../decide/controller-order';
import type { Run } from '../run';
import {
  type Host,
  isCentral,
  listConcerned,
  listHosts,
  planBatches,
  unpackHosts,
  USUAL_BATCH,
} from './decide/batches';
import {
  chooseOrder,
  describeAttended,
  describeUnattended,
  judgeAttended,
  judgeUnattended,
  listBehind,
} from './decide/verdict';
import { checkLogins, LOGINS_AT_ONCE, lookAt } from './hosts';

export type Context = Pick<Run, 'backend' | 'nodes' | 'journal' | 'settings'>;

export const spellRelease = (series: Series | undefined): string | null => (series ? spell(series) : null);

/** The fleet, and the part of it that an update concerns. */
export interface Scope {
  fleet: Fleet;
  chassis: Chassis[];
  hosts: Host[];
}

/** Without `whole`, the gateways are not known. */
export async function readScope(
  ovn: Ovn,
  settings: Pick<UpdateSettings, 'excludeChassis'>,
  whole = true,
): Promise<Scope> {
  const fleet = await readFleet(ovn, 'releases');
  const chassis = listConcerned(fleet.chassis, settings.excludeChassis);
  const groups = whole && chassis.length > 0 ? await readGroups(ovn) : [];
  return { fleet, chassis, hosts: listHosts(chassis, groups, ovn.seen.cluster) };
}

export function listDoneHosts(hosts: Host[], progress: ChassisProgress | undefined): Set<string> {
  const others = hosts.flatMap(({ hostname }) => (hostname === progress?.canary ? [] : hostname));
  return progress?.allUpdated ? new Set(others) : unpackHosts(progress?.done, others);
}

function warnOfScope({ journal, settings }: Context, { fleet, hosts }: Scope): void {
  const idle =
    settings.excludeChassis?.filter((word) => !fleet.chassis.some((each) => isNamed(each, [word]))) ?? [];
  if (idle.length > 0)
    journal.warn({
      code: 'chassis-unknown',
      why: `no chassis is named ${listSome(idle, showText)}, so none is excluded by that`,
    });
  if (settings.chassisRun === undefined) return;
  const others = fleet.chassis.filter((each) => each.uuid && !each.remote && !isController(each));
  if (others.length > 0)
    journal.say(`These show no sign of an ovn-controller, and are left alone: ${listChassis(others)}.`);
  const central = hosts.filter(isCentral).map(({ hostname }) => hostname);
  if (central.length === 0) return;
  const why = `${central.join(', ')} also run the databases. Where both come in one set of packages, either command updates both, out of their order`;
  journal.warn({ code: 'chassis-is-central', why });
}

/** The hosts of a few that are behind are asked, where that could change the verdict. */
export async function checkUnattended(
  { nodes }: Context,
  scope: Scope,
  jump: Jump,
): Promise<Problem | undefined> {
  const behind = listBehind(scope.chassis, jump);
  const names = new Set(behind.map(({ hostname }) => hostname));
  const hosts = scope.hosts.filter(({ hostname }) => names.has(hostname));
  const isSettled = jump.order === 'first' && hosts.length > LOGINS_AT_ONCE;
  return judgeUnattended(behind, jump, await lookAt(nodes, isSettled ? [] : hosts.slice(0, LOGINS_AT_ONCE)));
}

export interface Review {
  /** With the order that the chassis call for. */
  jump: Jump;
  /** Forbids going on. */
  problem?: Problem;
}

/** Gives why the chassis could not be read, or undefined if this update does not concern them. */
export async function readForReview(
  { backend, settings }: Pick<Context, 'backend' | 'settings'>,
  seen: View,
  { kind }: UpdateRecord,
): Promise<Scope | string | undefined> {
  const ovn = kind === 'restart' || kind === 'rollback' ? undefined : findOvn(backend, seen);
  return ovn && readScope(ovn, settings, settings.chassisRun !== undefined).catch(messageOf);
}

/** `logins` is how many of the hosts that are still to be updated are tried. */
export async function reviewChassis(
  context: Context,
  seen: View,
  record: UpdateRecord,
  given: Jump,
  { logins = 0, reading = readForReview(context, seen, record) } = {},
): Promise<Review> {
  const { nodes, journal, settings } = context;
  const scope = await reading;
  const attended = settings.chassisRun !== undefined;
  const unchecked = (why: string): Problem => ({ code: 'chassis-unchecked', why });
  if (scope === undefined)
    return {
      jump: given,
      problem: attended ? unchecked('--chassis-run is only for an update of OVN') : undefined,
    };
  const show = ({ order, known, from, to }: Jump, lines: string[], fields: object = {}): void =>
    journal.show('controllers', lines, {
      order,
      known,
      from: spellRelease(from),
      to: spellRelease(to),
      ...fields,
    });

  if (typeof scope === 'string') {
    const problem = unchecked(`the chassis could not be read: ${scope}`);
    if (attended) return { jump: given, problem };
    show(given, describeUnattended(given, [], []));
    journal.warn(problem);
    return { jump: given };
  }
  const { fleet, chassis, hosts } = scope;
  const behind = listBehind(chassis, given).map(({ name }) => name);
  if (!attended) {
    const freezing = record.kind === 'schema-upgrade' ? [] : listConcerned(fleet.chassis, []);
    if (freezing.length + chassis.length > 0 || (record.kind === 'update' && !journal.hasTold('controllers')))
      show(given, describeUnattended(given, chassis, freezing), {
        behind,
        freezing: freezing.map(({ name }) => name),
      });
    warnOfScope(context, scope);
    // Once the schema has moved, stopping protects no one.
    return {
      jump: given,
      problem: hasMoved(seen.cluster, record) ? undefined : await checkUnattended(context, scope, given),
    };
  }

  const jump = record.chassis || !given.known ? given : { ...given, order: chooseOrder(chassis, given) };
  const problem = judgeAttended(fleet, chassis, jump);
  if (problem) return { jump, problem };
  const [done, size] = [listDoneHosts(hosts, record.chassis), settings.chassisBatch ?? USUAL_BATCH];
  const left = hosts.filter(({ hostname }) => !done.has(hostname));
  const batches = planBatches(left, size, record.chassis?.canary);
  show(jump, describeAttended(jump, batches, size), {
    behind,
    batches: batches.map((batch) => batch.map(({ hostname }) => hostname)),
  });
  warnOfScope(context, scope);
  if (logins === Infinity && left.length > LOGINS_AT_ONCE)
    journal.say(`Logging in to each of the ${left.length} hosts.`);
  return { jump, problem: (await checkLogins(nodes, batches.flat().slice(0, logins))).problem };
}
