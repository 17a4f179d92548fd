import { findBundle } from '../../../agents/lib/cib/bundle';
import { requirePrimitive } from '../../../agents/lib/cib/resources';
import { messageOf } from '../../../agents/lib/system/errors';
import { Check, type Diagnosis } from '../../../schemas/doctor';
import { chooseBackend } from '../../backends/choose';
import { specifyResource } from '../../backends/pacemaker/databases';
import { observe, type Observation } from '../../backends/pacemaker/observe';
import { specifyOnHost } from '../../backends/pacemaker/host-files';
import type { Login } from '../../nodes/ssh';
import { isLive } from '../../nodes/tools';
import type { Configured } from './configuration/check';
import { checkFencing } from './configuration/fencing';
import { checkMonitors, checkTimeouts } from './configuration/operations';
import { checkPins } from './configuration/pins';
import { checkResource } from './configuration/resource';
import { checkVip } from './configuration/vip';
import { checkCertificates } from './decide/certificates';
import type { Examination, Verdict } from './decide/check';
import { checkDisk } from './decide/disk';
import { checkPeerPorts } from './decide/peer-ports';
import { checkSelinux } from './decide/selinux';
import { checkUnits, checkVersions } from './decide/software';
import { readFailover } from './failover';
import { listCertificates, type NodeSpec } from './node-script';
import { examineRaft } from './raft';
import { spellMend } from './spell-mend';
import { visitNodes } from './visit-nodes';

export interface DoctorOptions extends Login {
  resource?: string;
  /** False for --no-nodes. */
  nodes?: boolean;
  /** Bytes. */
  databaseSize?: number;
}

const CHECKERS: Record<Check, (seen: Configured) => Verdict[]> = {
  fencing: checkFencing,
  resource: checkResource,
  monitors: checkMonitors,
  vip: checkVip,
  pins: checkPins,
  timeouts: checkTimeouts,
  units: checkUnits,
  'peer-ports': checkPeerPorts,
  selinux: checkSelinux,
  versions: checkVersions,
  certificates: checkCertificates,
  disk: checkDisk,
};

function specifyNodes(seen: Observation): NodeSpec | { error: string } {
  try {
    const spec = specifyResource(seen.resource);
    const onHost = specifyOnHost(seen);
    const isMapped = seen.resource.parent.kind === 'bundle' && onHost.hasFiles;
    const mappedFiles = isMapped ? onHost.databases.map(({ file }) => file) : undefined;
    return { ...spec, certificates: listCertificates(spec, onHost), mappedFiles };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

/** A saved CIB may be any cluster's, so the hosts that it names are left alone. */
function findWhyNoVisits({ nodes }: DoctorOptions): string | undefined {
  if (!isLive()) return 'a saved CIB says nothing of the nodes themselves';
  return nodes === false ? '--no-nodes was given' : undefined;
}

async function examinePacemaker(options: DoctorOptions): Promise<Examination> {
  const seen = await observe(options.resource);
  const { cib, resource } = seen;
  const spec = specifyNodes(seen);
  const container = findBundle(cib, resource.id)?.container;
  const skipped = findWhyNoVisits(options);
  const input: Configured = {
    ...seen,
    primitive: requirePrimitive(cib, resource.id),
    container: container?.engine === 'rkt' ? undefined : container,
    spec,
    statedBytes: options.databaseSize,
    ...(skipped === undefined
      ? await visitNodes(seen, 'error' in spec ? undefined : spec, options)
      : { visits: { skipped }, portProbes: [] }),
  };
  return {
    resource: resource.id,
    agent: resource.agent,
    results: Check.options.map((check) => [check, CHECKERS[check](input)]),
    failover: await readFailover(seen, skipped === undefined),
  };
}

export async function runDoctor(options: DoctorOptions): Promise<Diagnosis> {
  const backend = await chooseBackend(options);
  const { resource, agent, results, failover } = await (backend.name === 'raft'
    ? examineRaft(backend, options.resource, options.databaseSize, findWhyNoVisits(options))
    : examinePacemaker(options));
  const verdicts = results.flatMap(([check, found]) => found.map((it) => ({ ...it, check })));
  return {
    backend: backend.name,
    resource,
    agent,
    findings: verdicts
      .filter((each) => each.kind === 'finding')
      .map(({ check, code, node = null, why, mend }) => ({
        check,
        code,
        node,
        why,
        mend: mend ? spellMend(mend, options) : null,
      })),
    unchecked: verdicts
      .filter(({ kind }) => kind === 'unchecked')
      .map(({ check, node = null, why }) => ({ check, node, why })),
    passed: results.flatMap(([check, found]) => (found.length === 0 ? check : [])),
    failover,
  };
}
