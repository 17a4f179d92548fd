import { type Checker, finding, listFacts, onEachNode, unchecked } from './check';
import type { NodeFacts } from './facts';
import { type Mend, run, runOn } from './mend';

export const checkUnits: Checker = (seen) =>
  onEachNode(seen, (node, { units }) =>
    'error' in units
      ? [unchecked(`systemd does not answer: ${units.error}`, node)]
      : units.map(({ code, why, mend }) => finding(code, why, runOn(node, ...mend), node)),
  );

/** Orders versions as semver does: 1.0.0-rc.1 is before 1.0.0. */
export function compareVersions(a: string, b: string): number {
  const split = (version: string): string[] => version.replace(/\+.*/, '').split(/-(.*)/);
  const [[coreA = '', earlyA], [coreB = '', earlyB]] = [split(a), split(b)];
  const compare = (x: string, y: string): number => x.localeCompare(y, 'en', { numeric: true });
  if (coreA !== coreB) return compare(coreA, coreB);
  return earlyA && earlyB ? compare(earlyA, earlyB) : Number(!earlyA) - Number(!earlyB);
}

/** PACKAGE is the newer version's file on that node, of the kind that it has now. */
function install(node: string, baton: NodeFacts['baton']): Mend {
  const agents = runOn(node, 'baton', 'install-agents');
  switch (baton?.form) {
    case 'deb':
      return runOn(node, 'apt-get', 'install', '--yes', 'PACKAGE');
    case 'rpm':
      return runOn(node, 'dnf', 'install', '--assumeyes', 'PACKAGE');
    case 'npm':
      return [...runOn(node, 'npm', 'install', '--global', 'PACKAGE'), ...agents];
    case 'file':
      return [...runOn(node, 'install', '-m', '755', 'PACKAGE', baton.path), ...agents];
    default:
      return run('ansible-playbook', 'baton.ha.install', '--limit', node, '-e', 'baton_package=PACKAGE');
  }
}

export const checkVersions: Checker = (seen) => {
  const { members, resource } = seen.cluster;
  const { container } = seen;
  const known = members.map(({ node, report, lastSeen }) => {
    const facts = container ? undefined : listFacts(seen).find((each) => each.node === node)?.facts;
    const agent = facts?.agentVersion ?? report?.installed.baton ?? lastSeen?.versions.baton;
    return { node, baton: facts?.baton, agent };
  });
  const versions = known.flatMap(({ baton, agent }) => [baton?.version ?? [], agent ?? []].flat());
  const newest = versions.sort(compareVersions).at(-1) ?? '';
  const isOld = (version: string | undefined): boolean =>
    version !== undefined && compareVersions(version, newest) < 0;
  const verdicts = known.flatMap(({ node, baton, agent }) => {
    if (baton && !isOld(baton.version) && isOld(agent)) {
      const why = `its agent is still ${agent ?? ''}, and its baton is ${baton.version}`;
      return finding('agent-stale', why, runOn(node, 'baton', 'install-agents'), node);
    }
    const version = baton?.version ?? agent;
    if (version === undefined)
      return seen.cluster.agent === 'stock' ? [] : unchecked('it has never reported a version', node);
    if (!isOld(version)) return [];
    const retag = container && `${container.engine} tag NEW_IMAGE ${container.image}`;
    const mend = retag
      ? run('baton', 'update', '--resource', resource, '--run', retag)
      : install(node, baton);
    const why = `it has Baton ${version}, and the newest in the cluster is ${newest}`;
    return finding('versions-differ', why, mend, node);
  });
  // Baton's members report their versions, and the stock agent's hosts have to be asked.
  return seen.cluster.agent === 'stock' ? [...verdicts, ...onEachNode(seen, () => [])] : verdicts;
};
