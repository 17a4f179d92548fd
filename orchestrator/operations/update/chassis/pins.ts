import { messageOf } from '../../../../agents/lib/system/errors';
import type { ChassisHost, ChassisProgress } from '../../../../schemas/chassis';
import type { Problem } from '../../../../schemas/member-report';
import type { View } from '../../../core/backend';
import { readSeries } from '../../../core/decide/ovn-releases';
import { Halted } from '../../../core/exit';
import { showText } from '../../../inspect/chassis/decide/names';
import { findOvn } from '../../../inspect/chassis/read';
import type { Run } from '../run';
import { noteProgress } from './batches';
import { EXCLUDE } from './decide/verdict';
import { describeFailed, listFailed, type Visit, visit, visitAll } from './hosts';
import { type Context, readScope } from './plan';

/** The record tells of the pins before the first is set, so that whoever takes over can put them back. */
export async function pinChassis(
  run: Run,
  begun: ChassisProgress,
  hosts: ChassisHost[],
): Promise<ChassisProgress> {
  const { nodes, journal, interruption } = run;
  const progress = await noteProgress(run, { ...begun, changedPins: true });
  journal.tell('pin-chassis', `pinning the chassis of ${hosts.length} hosts to their version`, {
    total: hosts.length,
  });
  const failures = await visitAll(
    hosts,
    (host) => visit(nodes, host, 'pin'),
    describeFailed,
    interruption.soon,
  );
  if (failures.length > 0)
    throw new Halted('chassis-failed', `cannot pin ${listFailed(failures)}; ${EXCLUDE}`);
  return noteProgress(run, { ...progress, allPinned: true });
}

function describeLeft(each: Visit): string[] {
  if ('error' in each) return describeFailed(each);
  return each.answers('saved').length > 0
    ? [`${showText(each.hostname)}: its ovn-controller does not answer`]
    : [];
}

/**
 * Gives each host its own setting again, but for one that Baton's pin still keeps from a newer northd. What is left
 * comes back as a warning: a later --chassis-run finds the host's own setting where Baton has kept it.
 */
export async function restorePins(
  context: Context,
  seen: View,
  { order, from = 0 }: ChassisProgress,
): Promise<Problem[]> {
  const { backend, nodes, journal, settings } = context;
  let left: string[];
  try {
    const ovn = findOvn(backend, seen);
    if (!ovn) return [];
    const { fleet, hosts } = await readScope(ovn, settings, false);
    const northd = readSeries(fleet.northd?.split('-')[0]);
    const release = order === 'last' && northd !== undefined && northd > from ? northd : undefined;
    journal.tell('restore-chassis', `giving the chassis of ${hosts.length} hosts their own pins again`, {
      total: hosts.length,
    });
    left = await visitAll(hosts, (host) => visit(nodes, host, 'restore', release), describeLeft);
  } catch (error) {
    left = [`the chassis could not be read: ${messageOf(error)}`];
  }
  if (left.length === 0) return [];
  const why = `Baton's ovn-match-northd-version may be left on ${listFailed(left)}. baton update --run true --chassis-run COMMAND updates them, and puts their own back`;
  return [{ code: 'chassis-pin-left', why }];
}
