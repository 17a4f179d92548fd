import { toDeleteRecord } from '../../../agents/lib/cib/decide/mends';
import type { BlockingSetting } from '../../../schemas/mend-facts';
import { floorKey } from '../../../schemas/names';
import type { Observed } from '../../../schemas/observed';
import { joinWords } from './shell-words';

// The commands that status and refusals print, to be run on any node. None needs pcsd.

/** Double quotes are easier to read, where the line allows them. */
export function onNode(node: string, line: string): string {
  if (/^[\w ./-]+$/.test(line)) return `${joinWords(['ssh', node])} ${line}`;
  return `${joinWords(['ssh', node])} ${/["$`\\!]/.test(line) ? joinWords([line]) : `"${line}"`}`;
}

/** The agent's own last lines, among which are the problems that it has reported. */
export function readLog({ containerLogs, resource }: Observed, node: string): string {
  const [options, place] =
    containerLogs === undefined ? ['-F', '/var/log/pacemaker/pacemaker.log'] : ['-rhF', containerLogs];
  return onNode(node, `${joinWords(['grep', options, `(${resource})[`, place])} | tail -n 10`);
}

/** How full the disk is, and the largest of what Baton and OVN keep on it. */
export function checkDisk({ dataFolders }: Observed, node: string): string {
  if (!dataFolders) return onNode(node, 'df -h');
  const folders = joinWords(dataFolders);
  return onNode(node, `df -h ${folders}; du -ah ${folders} | sort -h | tail -n 8`);
}

export const runBaton = (node: string, command: string): string => onNode(node, `baton ${command}`);

/** For a `baton` command in a refusal. */
export const forResource = ({ mendFacts, resource }: Observed, command: string): string =>
  mendFacts?.ambiguous ? `${command} --resource ${resource}` : command;

export const startNode = (node: string): string => onNode(node, 'pcs cluster start');

export function regainQuorum({ members }: Observed): string {
  const away = members.filter(({ role }) => role === 'offline');
  return away.map(({ node }) => startNode(node)).join('; ') || 'corosync-quorumtool -s';
}

export const hasFailedStart = ({ failures }: Observed, node: string): boolean =>
  failures.some((failure) => failure.node === node && failure.action === 'start');

/** A cleanup of a whole bundle would drop a connection that once failed, and so restart its container. */
export function cleanUp(cluster: Observed, node: string): string {
  const { parent, resource } = cluster;
  const there = joinWords([`node=${node}`]);
  if (parent.kind !== 'bundle') return `pcs resource cleanup ${resource} ${there}`;
  const starts = hasFailedStart(cluster, node);
  return `pcs resource cleanup ${resource}${starts ? ` && pcs resource cleanup ${parent.id} ${there} operation=start` : ''}`;
}

export const deleteConstraints = (...ids: string[]): string =>
  joinWords(['pcs', 'constraint', 'delete', ...ids]);

/** A master writes it again. Without one, every member must then report before one is promoted. */
export const deleteFloor = ({ resource }: Observed): string => joinWords(toDeleteRecord(floorKey(resource)));

export const resumeNorthd = (node: string): string => onNode(node, 'ovn-appctl -t ovn-northd resume');

/** For what Baton cannot put down to a setting. */
export const askWhy = (resource: string, node?: string): string =>
  joinWords([
    'crm_resource',
    '--why',
    '--resource',
    resource,
    ...(node === undefined ? [] : ['--node', node]),
  ]);

function spellRelease({ name, scope, owner, pair }: BlockingSetting): string[] {
  if (pair !== undefined && scope !== 'defaults' && scope !== 'reboot')
    return ['cibadmin', '--delete', '--xml-text', `<nvpair id="${pair}"/>`];
  const meta = ['crm_resource', '--resource', owner, '--meta'];
  switch (scope) {
    case 'cluster':
      return ['pcs', 'property', 'set', `${name}=false`];
    case 'node':
      return ['pcs', 'node', `un${name}`, owner];
    case 'reboot':
      return ['crm_attribute', '--node', owner, '--lifetime', 'reboot', '--name', name, '--delete'];
    case 'resource':
      if (name === 'maintenance') return [...meta, '--delete-parameter', name];
      return ['pcs', 'resource', name === 'is-managed' ? 'manage' : 'enable', owner];
    case 'defaults': {
      // Other resources keep the default.
      const value = name === 'target-role' ? 'Started' : String(name === 'is-managed');
      return [...meta, '--set-parameter', name, '--parameter-value', value];
    }
  }
}

/** Undefined if there is none to release. */
export const release = (blocking: BlockingSetting[]): string | undefined =>
  blocking.map((setting) => joinWords(spellRelease(setting))).join(' && ') || undefined;

const isOfNode = ({ scope }: BlockingSetting): boolean => scope === 'node' || scope === 'reboot';

const findBlocking = ({ mendFacts }: Observed, ...names: BlockingSetting['name'][]): BlockingSetting[] =>
  (mendFacts?.blocking ?? []).filter((setting) => !isOfNode(setting) && names.includes(setting.name));

export function releaseNode({ mendFacts }: Observed, node: string, name: 'standby' | 'maintenance'): string {
  const blocking = (mendFacts?.blocking ?? []).filter(
    (setting) => isOfNode(setting) && setting.owner === node && setting.name === name,
  );
  return release(blocking) ?? joinWords(spellRelease({ name, scope: 'node', owner: node }));
}

/** Undefined unless a target role or `stop-all-resources` is set. */
export const liftStops = (cluster: Observed): string | undefined =>
  release(findBlocking(cluster, 'target-role', 'stop-all-resources'));

export const enable = (cluster: Observed): string =>
  liftStops(cluster) ?? `pcs resource enable ${cluster.parent.id}`;

/** A stop that fails where there is no fencing leaves the member unmanaged too. */
export function manage(cluster: Observed): string {
  const blocked = cluster.failures.find(({ action }) => action === 'stop');
  return (
    release(findBlocking(cluster, 'maintenance-mode', 'maintenance', 'is-managed')) ??
    (blocked ? cleanUp(cluster, blocked.node) : askWhy(cluster.parent.id))
  );
}
