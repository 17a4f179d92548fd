import type { MemberSpec } from '../../../../agents/lib/protocol/spec';
import type { Migration } from '../../../../schemas/migration';
import { findMaster, type Observed } from '../../../../schemas/observed';
import type { Answers } from '../../../core/decide/answers';
import {
  explainUnmanaged,
  isVipElsewhere,
  refuseFor,
  refuseRestoring,
  refuseStockAgent,
} from '../../../core/decide/members';
import { refuse, type Refused } from '../../../core/decide/progress';
import { findUnfinished, nameUpdate, refuseUnreadable } from '../../../core/update/decide/record';

// Why a migration does not begin.

/** With fewer, the loss of one member stops a RAFT cluster. */
const FEWEST_MEMBERS = 3;

/** What systemd and ovn-ctl pass on as one word. */
const PLAIN_PATH = /^[\w/.@+:,=-]+$/;

export function refuseUpdating(cluster: Observed): Refused | undefined {
  const update = findUnfinished(cluster);
  const why = update && `${nameUpdate(update)} has not finished: run baton update --resume, or --abort`;
  return (
    refuseUnreadable(cluster) ??
    refuseRestoring(cluster) ??
    (why ? refuse('update-unfinished', why) : undefined)
  );
}

function explainUnwell(cluster: Observed): string | undefined {
  const master = findMaster(cluster);
  const behind = cluster.members.find((member) => member !== master && member.sync !== 'in-sync');
  if (!cluster.quorum) return 'the cluster has no quorum';
  if (!cluster.raft && (!master || isVipElsewhere(cluster, master.node))) return 'no master serves';
  if (behind) return `${behind.node} is not in sync`;
  if (cluster.constraints.length > 0) return 'a member is kept out, or the master is moving';
  const unasked = cluster.members.find(({ report }) => !report);
  return unasked && `${unasked.node} has not reported`;
}

/** For either backend, as the old side. */
export function refuseUnhealthy(cluster: Observed): Refused | undefined {
  const unwell = explainUnwell(cluster);
  const skewed = cluster.members.find(({ report }) =>
    Object.values(report?.databases ?? {}).some(({ live, installed }) => live?.hash !== installed?.hash),
  );
  const skew = `${skewed?.node ?? ''} has other schemas installed than the live ones: finish the update first`;
  return (
    refuseUpdating(cluster) ??
    (unwell === undefined ? undefined : refuse('not-converged', `${unwell}; see baton status`)) ??
    (skewed && refuse('schema-skew', skew))
  );
}

export function refuseToRaft(cluster: Observed, spec: MemberSpec, own: string): Refused | undefined {
  const { members, parent, resource } = cluster;
  const nodes = members.map(({ node }) => node);
  const unmanaged = members.map((member) => explainUnmanaged(cluster, member)).find(Boolean);
  const refused = refuseStockAgent(cluster) ?? (unmanaged && refuseFor(unmanaged));
  if (refused) return refused;
  if (parent.kind === 'bundle')
    return refuse(
      'unsupported',
      `${resource} runs in a bundle, and RAFT's members are started by OVN's own units`,
    );
  if (nodes.length < FEWEST_MEMBERS)
    return refuse(
      'too-few-members',
      `RAFT needs ${FEWEST_MEMBERS} members to survive the loss of one, and there are ${nodes.length}`,
    );
  if (!nodes.includes(own)) return refuse('not-a-member', `run this on one of ${nodes.join(', ')}`);
  const odd = spec.databases
    .flatMap(({ tls }) => (tls ? [tls.privateKey, tls.certificate, tls.caCertificate] : []))
    .find((path) => !PLAIN_PATH.test(path));
  if (odd !== undefined)
    return refuse('unsupported', `ovn-ctl cannot be given the path ${JSON.stringify(odd)}`);
  const foreign = members.find(({ report }) => report?.address?.includes(':') === !spec.vip.includes(':'));
  if (foreign)
    return refuse('unsupported', `the VIP and the peer_address of ${foreign.node} are not of one IP version`);
  return refuseUnhealthy(cluster);
}

/** `answers` are what `examineNode` gave. */
export function refuseNode(to: Migration['to'], node: string, answers: Answers): Refused | undefined {
  const [unit] = answers('no-unit');
  if (unit !== undefined)
    return refuse('no-units', `${node} lacks Debian's unit ${unit}, and a migration knows no other`);
  const [idle] = answers('idle');
  if (to === 'pacemaker' && idle !== undefined)
    return refuse('no-units', `on ${node}, something else than the unit ${idle} runs the database`);
  // A boot would start them on the old files, beside the new cluster.
  const unmasked = answers('unmasked').join(' ');
  if (to === 'raft' && unmasked)
    return refuse('units-unmasked', `on ${node}, first run: systemctl mask ${unmasked}`);
  const [missing] = answers('missing');
  if (missing !== undefined) {
    const advice = missing.startsWith('/')
      ? 'install this Baton, and run baton install-agents'
      : 'install it';
    return refuse('not-installed', `${node} lacks ${missing}: ${advice}`);
  }
  const [odd] = answers('file').filter((file) => !PLAIN_PATH.test(file));
  if (odd !== undefined)
    return refuse('unsupported', `ovn-ctl cannot be given the path ${JSON.stringify(odd)}`);
  const [rival] = answers('rival');
  if (rival !== undefined)
    return refuse('rival-file', `on ${node}, ${rival} is not the file that is served: move it away`);
  const [full] = answers('full');
  if (full !== undefined)
    return refuse('no-room', `on ${node}, ${full} has no room for a second copy of the databases`);
  const blocked = answers('blocked');
  return blocked.length > 0
    ? refuse(
        'port-blocked',
        `${node} cannot reach ${blocked.join(', ')}: open that to the members and to the clients`,
      )
    : undefined;
}
