import type { Change } from '../../../agents/lib/cib/changes';
import { storingClaims } from '../../../agents/lib/cib/claims';
import { deletingLocation, hasLocation } from '../../../agents/lib/cib/constraints';
import { addingOwnConstraint, banningUntil, constraintId } from '../../../agents/lib/cib/own-constraints';
import { deletingRecord, storing } from '../../../agents/lib/cib/records';
import { floorKey } from '../../../schemas/names';
import { consentKey } from '../../../schemas/schema-consent';
import { restoreBanId } from '../../../schemas/snapshot';
import { heartbeatAttribute, updateKey } from '../../../schemas/update-record';
import type { Backend, NodeCheck, StateStore } from '../../core/backend';
import { splitAnswers } from '../../core/decide/answers';
import { UPDATE_CLAIM } from '../../core/decide/claims';
import { findMember } from '../../core/decide/members';
import { Refusal } from '../../core/exit';
import { NOT_CONNECTED, ToolError } from '../../nodes/tool-call';
import { findNodeName, isLive, isRemote, runTool } from '../../nodes/tools';
import { advanceClaims, fileClaim, releaseClaim } from './claims';
import { dataAccess } from './data-access';
import { specifyResource } from './databases';
import { recordOutcome } from './history/record';
import { changeCib, commitCib, requireLiveCluster } from './live';
import { type Observation, observe } from './observe';
import { judgeUnits, readUnits, scriptUnits } from './ovn-units';
import { requireReadableFloor } from './records';
import { awaitHandOvers, readSite } from './site';

/** Undefined removes it. */
const putRecord = (
  { cib, resource: { id } }: Observation,
  keyOf: (id: string) => string,
  value?: object,
): Change[] => (value ? [storing(cib, id, keyOf(id), value)] : deletingRecord(cib, keyOf(id)));

/** The records are in the CIB, and the heartbeat in a private node attribute, which does not change the CIB. */
const store: StateStore = {
  put: (seen: Observation, record) => putRecord(seen, updateKey, record),
  putClaims: ({ cib, resource }: Observation, claims) => storingClaims(cib, resource.id, claims),
  putFloor: (seen: Observation, floor) => putRecord(seen, floorKey, floor),
  readFloor: ({ cib, resource }: Observation) => requireReadableFloor(cib, resource.id),
  commit: commitCib,
  change: changeCib,
  async beat(resource, token) {
    const name = `--name=${heartbeatAttribute(resource)}`;
    await runTool('attrd_updater', ['--private', name, `--update=${token}.${Date.now()}`]);
  },
  recordOutcome,
};

const keepOutId = (resource: string, node: string): string =>
  constraintId(resource, { kind: 'keep-out', node });

function checkNode({ cluster, resource }: Observation): NodeCheck {
  const spec = specifyResource(resource);
  return {
    script: scriptUnits(spec),
    judge(node, said) {
      const units = readUnits(splitAnswers(said));
      if (units.error === undefined) return judgeUnits(units, spec, findMember(cluster, node));
      throw new Refusal({ code: 'units-unknown', why: `systemd on ${node} does not answer: ${units.error}` });
    },
  };
}

async function findOwnNode(command: string): Promise<string> {
  try {
    await runTool('cibadmin', ['--query', '--no-children']);
  } catch (error) {
    if (isRemote() || !(error instanceof ToolError) || error.exitCode !== NOT_CONNECTED) throw error;
    const why = `Pacemaker is not running on this node, or you are not root: start it with pcs cluster start, or run ${command} on another node, or here with --via NODE`;
    throw new Refusal({ code: 'pacemaker-down', why });
  }
  return findNodeName();
}

export const pacemaker = {
  name: 'pacemaker',
  store,
  data: dataAccess,
  observe,
  observeData: observe,
  specify: ({ resource }: Observation) => specifyResource(resource),
  checkNode,
  isLive,
  requireLive: requireLiveCluster,
  findOwnNode,

  takeOut({ cib, resource }: Observation, node) {
    return hasLocation(cib, keepOutId(resource.id, node))
      ? []
      : [addingOwnConstraint(cib, resource, { kind: 'keep-out', node })];
  },
  bringBack: ({ cib, resource }: Observation, node) => deletingLocation(cib, keepOutId(resource.id, node)),
  stopMember: () => Promise.resolve(),
  startMember: () => Promise.resolve(),
  takeAllOut: ({ cib, resource: { id, parent } }: Observation, until) =>
    banningUntil(cib, restoreBanId(id), parent.id, until),
  bringAllBack: ({ cib, resource }: Observation) => deletingLocation(cib, restoreBanId(resource.id)),
  areAllOut: ({ cib, resource }: Observation) => hasLocation(cib, restoreBanId(resource.id)),
  async clearFailures({ parent, resource }, node) {
    // On its host, a bundled member fails as its container or the connection to it.
    const failed = parent.kind === 'bundle' ? parent.id : resource;
    const which = [`--resource=${failed}`, `--node=${node}`, '--operation=start'];
    await runTool('crm_resource', ['--cleanup', ...which]);
  },
  allowConversion: (seen: Observation, consent) => putRecord(seen, consentKey, consent),

  handOver: (resource, move) => fileClaim(resource, { ...UPDATE_CLAIM, ...move }),
  async continueHandOver(seen: Observation) {
    if (seen.cluster.claims.length > 0) await advanceClaims(seen);
  },
  endHandOver: (resource) => releaseClaim(resource, UPDATE_CLAIM.name),
  readSite,
  awaitHandOvers,
} satisfies Backend;
