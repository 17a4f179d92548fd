// What a restore of the latest snapshot does with the data, in a process that has loaded all of baton.
import { observe } from '../../orchestrator/backends/pacemaker/observe';
import { buildProgram } from '../../orchestrator/cli/program';
import { specifyOnHost } from '../../orchestrator/backends/pacemaker/host-files';
import { findSnapshot } from '../../orchestrator/snapshots/list';
import { stageSnapshot } from '../../orchestrator/operations/restore/stage';
import { Swap } from '../../agents/node/swap';

async function stageAndSwap() {
  buildProgram();
  const seen = await observe(undefined);
  const spec = specifyOnHost(seen);
  const { found } = await findSnapshot(seen, 'latest', {});
  await stageSnapshot(found, { cluster: seen.cluster, databases: spec.databases });
  const swap = new Swap(spec);
  await swap.setAside();
  swap.place();
}

void stageAndSwap();
