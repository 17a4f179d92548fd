import { messageOf } from '../../../agents/lib/system/errors';
import { Check, type Diagnosis } from '../../../schemas/doctor';
import { specifyResource } from '../../backends/pacemaker/databases';
import { observe, type Observation } from '../../backends/pacemaker/observe';
import { specifyOnHost } from '../../backends/pacemaker/host-files';
import type { Login } from '../../nodes/ssh';
import type { CheckInput } from './decide/check';
import { runChecks } from './decide/run-checks';
import { listCertificates, type NodeSpec } from './node-script';
import { readConfiguration } from './read-configuration';
import { spellMend } from './spell-mend';
import { visitNodes } from './visit-nodes';

export interface DoctorOptions extends Login {
  resource?: string;
  /** False for --no-nodes. */
  nodes?: boolean;
  /** Bytes. */
  databaseSize?: number;
}

function readNeeds(seen: Observation): { spec?: NodeSpec; needs: CheckInput['needs'] } {
  try {
    const spec = specifyResource(seen.resource);
    const needs = {
      peerProbeMilliseconds: spec.peerProbeMilliseconds,
      usesTls: spec.databases.some(({ tls }) => tls),
    };
    const onHost = specifyOnHost(seen);
    const isMapped = seen.resource.parent.kind === 'bundle' && onHost.hasFiles;
    const mappedFiles = isMapped ? onHost.databases.map(({ file }) => file) : undefined;
    return { spec: { ...spec, certificates: listCertificates(spec, onHost), mappedFiles }, needs };
  } catch (error) {
    return { needs: { error: messageOf(error) } };
  }
}

/** A saved CIB may be any cluster's, so the hosts that it names are left alone. */
function findWhyNoVisits({ nodes }: DoctorOptions): string | undefined {
  if (process.env.CIB_file) return 'a saved CIB says nothing of the nodes themselves';
  return nodes === false ? '--no-nodes was given' : undefined;
}

export async function runDoctor(options: DoctorOptions): Promise<Diagnosis> {
  const seen = await observe(options.resource);
  const { cib, cluster, resource } = seen;
  const { spec, needs } = readNeeds(seen);
  const skipped = findWhyNoVisits(options);
  const verdicts = runChecks({
    cluster,
    configuration: readConfiguration(cib, resource),
    needs,
    statedBytes: options.databaseSize,
    ...(skipped === undefined
      ? await visitNodes(seen, spec, options)
      : { visits: { skipped }, portProbes: [] }),
  });
  return {
    resource: resource.id,
    agent: resource.agent,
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
    passed: Check.options.filter((check) => !verdicts.some((each) => each.check === check)),
  };
}
