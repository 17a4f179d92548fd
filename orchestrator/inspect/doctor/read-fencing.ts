import type { Cib } from '../../../agents/lib/cib/cib';
import { readMilliseconds } from '../../../agents/lib/cib/durations';
import { listEligible, listUninvited } from '../../../agents/lib/cib/eligibility';
import {
  type ConfiguredResource,
  listLineage,
  listLineageIds,
  listPrimitives,
  readAgent,
  readMeta,
} from '../../../agents/lib/cib/resources';
import { type Pair, readProperties } from '../../../agents/lib/cib/settings';
import { readBoolean } from '../../../schemas/parameter';
import { readNodeParameters } from '../../backends/pacemaker/resource';
import type { Configuration, Uninvited } from './decide/check';

/** Set for a resource that may run nowhere, if an invitation would change that. */
export function findUninvited(cib: Cib, resource: ConfiguredResource): Uninvited | undefined {
  const lineage = listLineageIds(resource);
  const nodes = listUninvited(cib, lineage);
  const isStranded = nodes.length > 0 && listEligible(cib, lineage).length === 0;
  return isStranded ? { id: lineage.at(-1) ?? '', nodes } : undefined;
}

function readHosts(cib: Cib, device: ConfiguredResource): string[] | undefined {
  const {
    pcmk_host_list: list = '',
    pcmk_host_map: map = '',
    pcmk_host_check: check,
  } = readNodeParameters(cib, device);
  if (check !== undefined && check !== 'static-list') return undefined;
  const mapped = map.split(/[;\s]+/).map((entry) => entry.split(/[:=]/)[0] ?? '');
  const hosts = [...list.split(/[,;\s]+/), ...mapped].filter(Boolean).map((host) => host.toLowerCase());
  return hosts.length > 0 || check ? hosts : undefined;
}

export function readFencing(cib: Cib): Configuration['fencing'] {
  const properties = readProperties(cib);
  const find = (...names: string[]): Pair | undefined =>
    names.flatMap((name) => properties.get(name) ?? [])[0];
  const switches = ['fencing-enabled', 'stonith-enabled'];
  const isOff = (pair: Pair | undefined): boolean => readBoolean(pair?.value ?? '') === false;
  const offPairs = switches.flatMap((name) => properties.get(name) ?? []).filter(isOff);
  const patience = find('fencing-watchdog-timeout', 'stonith-watchdog-timeout')?.value ?? '0';
  return {
    disabledBy: isOff(find(...switches)) ? offPairs.map(({ id }) => id) : [],
    // SBD without a disk fences only if Pacemaker is told how long to wait for the watchdog. Below 0, it asks SBD.
    watchdog: readBoolean(find('have-watchdog')?.value ?? '') === true && readMilliseconds(patience) !== 0,
    devices: listPrimitives(cib)
      .filter((each) => readAgent(each).class === 'stonith')
      .map((device) => ({
        id: device.id,
        hosts: readHosts(cib, device),
        enabled: readMeta(listLineage(device), 'target-role')?.toLowerCase() !== 'stopped',
        uninvited: findUninvited(cib, device),
      })),
  };
}
