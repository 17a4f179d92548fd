import { findFreeId } from '../../../../agents/lib/cib/decide/definitions';
import { toSetValue } from '../../../../agents/lib/cib/decide/mends';
import { type Checker, finding, unchecked, type Verdict } from './check';
import { invite, overrideMeta } from './configure';
import { type Mend, run } from './mend';

export const checkFencing: Checker = ({ cluster, configuration }) => {
  const { fencing, ids, optIn, quorumIgnoredBy } = configuration;
  const nodes = configuration.uninvited?.nodes ?? cluster.members.map(({ node }) => node);
  function create(wanted: string, hosts: string[]): Mend {
    const id = findFreeId(wanted.replace(/[^\w.-]/g, '_'), ids);
    const options = ['FENCE_AGENT', 'FENCE_OPTIONS', `pcmk_host_list=${hosts.join(',')}`];
    return [
      ...run('pcs', 'stonith', 'create', id, ...options),
      ...(optIn ? invite(configuration, id, configuration.hosts) : []),
    ];
  }

  function checkNode(node: string): Verdict[] {
    const named = fencing.devices.filter(({ hosts }) => hosts?.includes(node.toLowerCase()));
    if (named.some(({ enabled }) => enabled)) return [];
    const asked = fencing.devices.filter(({ hosts }) => !hosts);
    const [working] = asked.filter(({ enabled }) => enabled);
    if (working) {
      return [
        unchecked(`no device names it, and only ${working.id} itself knows whether it can fence it`, node),
      ];
    }
    const [stopped] = [...named, ...asked];
    if (!stopped)
      return [finding('unfenceable', 'no fence device can fence it', create(`fence-${node}`, [node]), node)];
    const mend = overrideMeta(configuration, stopped.id, 'target-role', 'Started');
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
    verdicts.push(
      finding('fence-device-not-invited', why, invite(configuration, uninvited.id, uninvited.nodes)),
    );
  }
  if (quorumIgnoredBy !== undefined) {
    const why =
      'no-quorum-policy is ignore, so a node that is cut off may fence those with quorum, and Baton still has no master without it. Two nodes need two_node in corosync.conf instead';
    verdicts.push(finding('quorum-ignored', why, run(...toSetValue(quorumIgnoredBy, 'stop'))));
  }
  // Last, since Pacemaker starts nothing while fencing is on and has no device.
  if (fencing.disabledBy.length > 0) {
    const mend = fencing.disabledBy.flatMap((id) => run(...toSetValue(id, 'true')));
    verdicts.push(finding('fencing-off', 'fencing is off, so a split cluster can have two masters', mend));
  }
  return verdicts;
};
