import type { ControllerOrder } from '../../../../../schemas/chassis';
import type { Problem } from '../../../../../schemas/member-report';
import { FIRST_SAFELY_PINNED, isTooFar, type Series, spell } from '../../../../core/decide/ovn-releases';
import type { Chassis, Fleet } from '../../../../inspect/chassis/decide/fleet';
import { isHostname, isPlain, listChassis } from '../../../../inspect/chassis/decide/names';
import type { Jump } from '../../decide/controller-order';

// Whether the central nodes may go on, for what is known of the chassis.

export const EXCLUDE = '--exclude-chassis NAME goes on without one';

/** What a host said of its ovn-controller. Each part is absent where the host could not tell. */
export interface Look {
  pinned?: boolean;
  release?: Series;
}

/** Those that are known to be older than what the central nodes are to run. */
export function listBehind(chassis: Chassis[], { advances, to = 0 }: Jump): Chassis[] {
  return advances ? chassis.filter(({ olderThan = Infinity }) => olderThan <= to) : [];
}

/** The central nodes may be within reach of the new release while a chassis is not. */
export const chooseOrder = (chassis: Chassis[], { order, to = 0 }: Jump): ControllerOrder =>
  chassis.some((each) => isTooFar(each, to)) ? 'last' : order;

const nameTarget = ({ to }: Jump): string => (to === undefined ? 'the new release' : `OVN ${spell(to)}`);

const isPinSafe = ({ atLeast = Infinity }: Chassis): boolean => atLeast >= FIRST_SAFELY_PINNED;

function refuseBehind(chassis: Chassis[], jump: Jump, advice: string): Problem | undefined {
  if (chassis.length === 0) return undefined;
  const why = `going on would break the chassis ${listChassis(chassis)}, whose ovn-controller is older than ${nameTarget(jump)}. ${advice}; ${EXCLUDE}`;
  return { code: 'chassis-behind', why };
}

const refuseUnsafePins = (chassis: Chassis[], jump: Jump): Problem | undefined =>
  refuseBehind(
    chassis.filter((each) => !isPinSafe(each)),
    jump,
    'It is too old to heed a pin in time: give it the last point release of 21.12 or 22.03 first',
  );

/**
 * For an update that leaves the chassis to the operator. A pinned chassis freezes and does not break, and one that was
 * updated while pinned still shows its old release. Only its host can tell of either: `looks` are by host name.
 */
export function judgeUnattended(
  behind: Chassis[],
  jump: Jump,
  looks: Map<string, Look>,
): Problem | undefined {
  const { order, from = 0, to = 0 } = jump;
  const lookAt = ({ hostname = '' }: Chassis): Look => looks.get(hostname) ?? {};
  const old = behind.filter((each) => (lookAt(each).release ?? 0) < to);
  const exposed = old.filter((each) => !(lookAt(each).pinned && isPinSafe(each)));
  if (order === 'first')
    return refuseBehind(exposed, jump, 'Update the ovn-controllers first, or have --chassis-run do it');
  // One that is older than northd already would be frozen by now, if it were pinned.
  const unpinned = exposed.filter((each) => lookAt(each).pinned === false || (each.olderThan ?? 0) <= from);
  const advice = 'Pin each with external_ids:ovn-match-northd-version=true, or have --chassis-run do it';
  return refuseUnsafePins(old, jump) ?? refuseBehind(unpinned, jump, advice);
}

/** What keeps --chassis-run from a chassis, in either order. */
export function refuseUnreachable({ silenced }: Fleet, chassis: Chassis[]): Problem | undefined {
  if (silenced !== undefined && chassis.length > 0)
    return { code: 'chassis-unchecked', why: `no chassis can show that it has caught up, since ${silenced}` };
  const nameless = chassis.filter(({ name, hostname = '' }) => !isHostname(hostname) || !isPlain(name));
  if (nameless.length === 0) return undefined;
  const why = `the chassis ${listChassis(nameless)} gives no name and host name that Baton could log in by; ${EXCLUDE}`;
  return { code: 'chassis-hostname', why };
}

/** For an update with --chassis-run. */
export function judgeAttended(fleet: Fleet, chassis: Chassis[], jump: Jump): Problem | undefined {
  const pinned = jump.order === 'last' ? listBehind(chassis, jump) : [];
  return refuseUnreachable(fleet, chassis) ?? refuseUnsafePins(pinned, jump);
}

const ORDERS: Record<ControllerOrder, string> = {
  first: "Update OVN's ovn-controllers first, before these nodes.",
  last: "Update OVN's ovn-controllers last, after these nodes: OVN supports no rolling upgrade across this jump. Until then, pin each with external_ids:ovn-match-northd-version=true.",
};

/** `freezing` are those whose northd is to change under them. */
export function describeUnattended(jump: Jump, chassis: Chassis[], freezing: Chassis[]): string[] {
  const { known, to = Infinity, order, advances } = jump;
  const unsure = chassis.filter(({ atLeast = 0, olderThan = Infinity }) => atLeast < to && olderThan > to);
  const cannotTell = !known
    ? 'Baton cannot tell yet whether the chassis are ready. It looks again once one node has the new release.'
    : order === 'last'
      ? 'Baton cannot tell from the Southbound whether a chassis is pinned.'
      : advances &&
        unsure.length > 0 &&
        `Baton cannot tell whether these have ${nameTarget(jump)}: ${listChassis(unsure)}.`;
  return [
    ORDERS[order],
    ...(cannotTell && chassis.length > 0 ? [cannotTell] : []),
    ...(freezing.length > 0
      ? [
          `If they are pinned, these freeze while their version is not northd's, even by a point release: ${listChassis(freezing)}.`,
        ]
      : []),
  ];
}

export function describeAttended(
  { known, order }: Jump,
  batches: { hostname: string }[][],
  size: number,
): string[] {
  const hosts = batches.flat();
  const [canary] = hosts;
  if (!canary) return ['There is no chassis left to update.'];
  const when = !known
    ? 'once the first node shows the new release: before the other nodes if OVN supports that, and else after them, pinned until then'
    : order === 'first'
      ? 'first, before these nodes. One that is pinned is unpinned until the nodes are done'
      : 'last, after these nodes: OVN supports no rolling upgrade across this jump. Each is pinned until its turn';
  return [
    `The ovn-controllers are updated ${when}.`,
    `Hosts: ${hosts.length}, in batches of at most ${size}. Batches: ${batches.length}, beginning with ${canary.hostname}.`,
  ];
}
