import { type Checker, finding, onEachNode, unchecked, type Verdict } from './check';
import type { Selinux } from './facts';
import { runOn } from './mend';

/** The type that Red Hat's policy lets ovsdb-server both bind and connect to. */
const PORT_TYPE = 'openvswitch_port_t';
/** OpenStack's policy gives the client ports the second. */
const USABLE = [PORT_TYPE, 'ovsdb_port_t'];

function checkPorts(node: string, { ports }: Selinux, wanted: number[]): Verdict[] {
  if (!ports.some(({ type }) => type === PORT_TYPE))
    return [unchecked(`SELinux enforces, and semanage is missing or lists no ${PORT_TYPE}`, node)];
  const closed = wanted.filter(
    (port) => !ports.some((each) => each.port === port && USABLE.includes(each.type)),
  );
  if (closed.length === 0) return [];
  const mend = closed.flatMap((port) => {
    const verb = ports.some((each) => each.port === port) ? '--modify' : '--add';
    return runOn(node, 'semanage', 'port', verb, '--type', PORT_TYPE, '--proto', 'tcp', String(port));
  });
  return [
    finding('selinux-port', `SELinux may keep ovsdb-server from port ${closed.join(', ')}`, mend, node),
  ];
}

function checkRunFolder(node: string, { run, ovsRunType, batonRunType, labelledAtBoot }: Selinux): Verdict[] {
  if (!ovsRunType?.startsWith('openvswitch'))
    return [unchecked("SELinux enforces, and its policy has no type for Open vSwitch's run folder", node)];
  if (batonRunType === ovsRunType && labelledAtBoot) return [];
  const mend = [
    ...(batonRunType === ovsRunType
      ? []
      : runOn(node, 'semanage', 'fcontext', '--add', '--type', ovsRunType, `${run}/baton(/.*)?`)),
    // A folder that the agent makes would get its parent's label, whatever the policy has for its path.
    ...runOn(node, 'sh', '-c', 'echo d /run/baton 0700 >/etc/tmpfiles.d/baton.conf'),
    ...runOn(node, 'systemd-tmpfiles', '--create', 'baton.conf'),
    ...runOn(node, 'restorecon', '-R', '/run/baton'),
  ];
  const why = `SELinux may keep ovsdb-server out of /run/baton, which needs the label ${ovsRunType}`;
  return [finding('selinux-folder', why, mend, node)];
}

/** A bundle's servers run in their container's domain, which its engine labels for. */
export const checkSelinux: Checker = (seen) =>
  onEachNode(seen, (node, { selinux }) => {
    if (!selinux) return [];
    if (seen.container) return [unchecked("SELinux enforces, and a bundle's labels are not judged", node)];
    if ('error' in seen.spec) return [unchecked('the ports are not known', node)];
    const ports = seen.spec.databases.flatMap(({ clientPort, peerPort }) => [clientPort, peerPort]);
    return [...checkPorts(node, selinux, ports), ...checkRunFolder(node, selinux)];
  });
