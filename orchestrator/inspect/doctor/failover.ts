import type { Failover } from '../../../schemas/doctor';
import { mergeHistories } from '../../backends/pacemaker/history/read';
import type { Observation } from '../../backends/pacemaker/observe';
import { runTool } from '../../nodes/tools';
import { listDelays } from './configuration/fencing-delays';
import { listFencingTimes, readTotem } from './decide/failover';

/** `asksCorosync` is false where only the CIB is to be read. */
export async function readFailover({ cib, cluster }: Observation, asksCorosync: boolean): Promise<Failover> {
  const totem = asksCorosync
    ? await runTool('corosync-cmapctl', ['runtime.config.totem.']).catch(() => '')
    : '';
  const nodes = cluster.members.map(({ node }) => node);
  return {
    ...readTotem(totem),
    fencingDelays: listDelays(cib, nodes),
    pastFencingMilliseconds: listFencingTimes(mergeHistories(cib, cluster.resource).events),
  };
}
