import type { Finding } from '../../../../schemas/status';
import { joinWords } from '../../../core/decide/shell-words';
import { finding } from '../../status/decide/finding';
import type { Chassis, Fleet } from './fleet';
import { isPlain, listChassis, MOST_NAMED, showText } from './names';

export interface Frozen extends Chassis {
  /** To the Southbound. Absent where that cannot be told. */
  connected?: boolean;
}

export const isGone = ({ connected, uuid }: Frozen): boolean => connected === false || uuid === undefined;

/** An older ovn-sbctl's chassis-del leaves the report. A name that could pass for an option gives way to UUIDs. */
function spellDeletion({ name, uuid, report }: Chassis): string[] {
  const row =
    uuid === undefined
      ? []
      : ['--', ...(isPlain(name) ? ['chassis-del', name] : ['destroy', 'Chassis', uuid])];
  return [...(report ? ['--', 'destroy', 'Chassis_Private', report.uuid] : []), ...row];
}

/** One finding for each cause. `options` are those of ovn-sbctl. */
export function findFrozen({ northd }: Fleet, frozen: Frozen[], options: string[]): Finding[] {
  const gone = frozen.filter(isGone);
  const left = frozen.filter((each) => !isGone(each));
  const version = northd === undefined ? '' : `, ${showText(northd)}`;
  const pin = `pinned to another version than northd's${version}`;
  const causes: [Frozen[], string, string][] = [
    [
      left.filter(({ connected }) => connected),
      `still connected, so probably ${pin}. Give it northd's version. To unpin it is safe only if its release is not older`,
      'baton update --run true --chassis-run COMMAND',
    ],
    [
      left.filter(({ connected }) => !connected),
      `either gone, or ${pin}`,
      'ssh HOST ovs-vsctl get Open_vSwitch . external_ids:ovn-match-northd-version',
    ],
    [
      gone,
      'not connected, so the host or its ovn-controller is down. Delete the rows only if it is gone for good',
      joinWords(['ovn-sbctl', ...options, ...gone.slice(0, MOST_NAMED).flatMap(spellDeletion)]),
    ],
  ];
  return causes
    .filter(([chassis]) => chassis.length > 0)
    .map(([chassis, cause, mend]) => {
      const verb = chassis.length > 1 ? 'do' : 'does';
      return finding(
        'chassis-frozen',
        `the chassis ${listChassis(chassis)} ${verb} not follow northd: ${cause}`,
        mend,
      );
    });
}
