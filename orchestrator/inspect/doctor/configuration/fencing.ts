import type { Cib } from '../../../../agents/lib/cib/cib';
import { toSetValue } from '../../../../agents/lib/cib/decide/mends';
import { readMilliseconds } from '../../../../agents/lib/cib/durations';
import {
  findMissingInvitation,
  type Invitation,
  isOptIn,
  listHosts,
} from '../../../../agents/lib/cib/eligibility';
import {
  type ConfiguredResource,
  listLineage,
  listLineageIds,
  listPrimitives,
  readAgent,
  readMeta,
} from '../../../../agents/lib/cib/resources';
import { type Pair, readProperties } from '../../../../agents/lib/cib/settings';
import { readBoolean } from '../../../../schemas/parameter';
import { readNodeParameters } from '../../../backends/pacemaker/resource';
import { finding, unchecked, type Verdict } from '../decide/check';
import { type Mend, run } from '../decide/mend';
import { type Configured, freeId, invite, setMeta } from './check';

interface Fencing {
  /** The ids of the pairs that turn it off. */
  disabledBy: string[];
  watchdog: boolean;
  devices: { id: string; hosts?: string[]; enabled: boolean; uninvited?: Invitation }[];
}

/** Undefined where the device is asked which nodes it can fence. */
function readHosts(cib: Cib, device: ConfiguredResource): string[] | undefined {
  const parameters = readNodeParameters(cib, device);
  const { pcmk_host_list: list = '', pcmk_host_map: map = '', pcmk_host_check: check } = parameters;
  if (check !== undefined && check !== 'static-list') return undefined;
  const mapped = map.split(/[;\s]+/).map((entry) => entry.split(/[:=]/)[0] ?? '');
  const hosts = [...list.split(/[,;\s]+/), ...mapped].filter(Boolean).map((host) => host.toLowerCase());
  return hosts.length > 0 || check ? hosts : undefined;
}

export function readFencing(cib: Cib): Fencing {
  const properties = readProperties(cib);
  const find = (...names: string[]): Pair | undefined =>
    names.flatMap((name) => properties.get(name) ?? [])[0];
  const switches = ['fencing-enabled', 'stonith-enabled'];
  const isOff = (pair: Pair | undefined): boolean => readBoolean(pair?.value) === false;
  const offPairs = switches.flatMap((name) => properties.get(name) ?? []).filter(isOff);
  const patience = find('fencing-watchdog-timeout', 'stonith-watchdog-timeout')?.value ?? '0';
  return {
    disabledBy: isOff(find(...switches)) ? offPairs.map(({ id }) => id) : [],
    // SBD without a disk fences only if Pacemaker is told how long to wait for the watchdog. Below 0, it asks SBD.
    watchdog: readBoolean(find('have-watchdog')?.value) === true && readMilliseconds(patience) !== 0,
    devices: listPrimitives(cib)
      .filter((each) => readAgent(each).class === 'stonith')
      .map((device) => ({
        id: device.id,
        hosts: readHosts(cib, device),
        enabled: readMeta(listLineage(device), 'target-role')?.toLowerCase() !== 'stopped',
        uninvited: findMissingInvitation(cib, listLineageIds(device)),
      })),
  };
}

export function checkFencing({ cib, cluster, primitive }: Configured): Verdict[] {
  const fencing = readFencing(cib);
  const lineage = listLineageIds(primitive);
  const nodes = findMissingInvitation(cib, lineage)?.nodes ?? cluster.members.map(({ node }) => node);
  function create(wanted: string, hosts: string[]): Mend {
    const id = freeId(cib, wanted.replace(/[^\w.-]/g, '_'));
    const options = ['FENCE_AGENT', 'FENCE_OPTIONS', `pcmk_host_list=${hosts.join(',')}`];
    return [
      ...run('pcs', 'stonith', 'create', id, ...options),
      ...(isOptIn(cib) ? invite(cib, id, listHosts(cib, lineage)) : []),
    ];
  }

  function checkNode(node: string): Verdict[] {
    const named = fencing.devices.filter(({ hosts }) => hosts?.includes(node.toLowerCase()));
    if (named.some(({ enabled }) => enabled)) return [];
    const asked = fencing.devices.filter(({ hosts }) => !hosts);
    const [working] = asked.filter(({ enabled }) => enabled);
    if (working)
      return [
        unchecked(`no device names it, and only ${working.id} itself knows whether it can fence it`, node),
      ];
    const [stopped] = [...named, ...asked];
    if (!stopped)
      return [finding('unfenceable', 'no fence device can fence it', create(`fence-${node}`, [node]), node)];
    const mend = setMeta(cib, stopped.id, 'target-role', 'Started');
    return [finding('fence-device-stopped', `its fence device ${stopped.id} is disabled`, mend, node)];
  }

  const verdicts: Verdict[] = [];
  if (!fencing.watchdog && fencing.devices.length === 0) {
    const why = 'there is no fence device, so a node that vanishes blocks the failover';
    verdicts.push(finding('no-fence-device', why, create('fence', nodes)));
  } else if (!fencing.watchdog) verdicts.push(...nodes.flatMap(checkNode));
  for (const { id, uninvited } of fencing.devices) {
    if (!uninvited) continue;
    const why = `no location constraint lets ${id} run anywhere, so no node can fence with it`;
    verdicts.push(finding('fence-device-not-invited', why, invite(cib, uninvited.resource, uninvited.nodes)));
  }
  const policy = readProperties(cib).get('no-quorum-policy');
  if (policy?.value.toLowerCase() === 'ignore') {
    const why =
      'no-quorum-policy is ignore, so a node that is cut off may fence those with quorum, and Baton still has no master without it. Two nodes need two_node in corosync.conf instead';
    verdicts.push(finding('quorum-ignored', why, run(...toSetValue(policy.id, 'stop'))));
  }
  // Last, since Pacemaker starts nothing while fencing is on and has no device.
  if (fencing.disabledBy.length > 0) {
    const mend = fencing.disabledBy.flatMap((id) => run(...toSetValue(id, 'true')));
    verdicts.push(finding('fencing-off', 'fencing is off, so a split cluster can have two masters', mend));
  }
  return verdicts;
}
