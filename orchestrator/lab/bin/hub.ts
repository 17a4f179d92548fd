// The hub, which keeper.sh starts in new namespaces. It prints its id on the host when it is ready.
import { dirname } from 'node:path';
import { messageOf } from '../../../agents/lib/system/errors';
import { buildLab } from '../hub/build';
import { Machine } from '../hub/machine';
import { servePower } from '../hub/serve-power';
import { nameChassis, nameNodes } from '../layout';
import { identifyProcess } from '../process-id';
import { HOST_SYSTEM, isServer } from '../system';

async function runHub(): Promise<void> {
  // /proc is still the host's here.
  const id = identifyProcess('self');
  if (process.ppid !== 1 || id?.pid === process.pid) throw new Error('only `baton lab up` starts the hub');

  let stay = false;
  process.stdin.on('data', () => (stay = true));
  process.stdin.on('close', () => {
    if (!stay) process.exit();
  });

  const [count, chassisCount, first = HOST_SYSTEM, next] = process.argv.slice(2);
  const nodes = nameNodes(Number(count));
  const chassis = nameChassis(Number(chassisCount));
  const machines = [...nodes, ...chassis].map(
    (name) => new Machine(name, nodes.includes(name) && isServer(first)),
  );
  await buildLab(nodes, chassis, dirname(__dirname), { first, next });
  await servePower(machines);
  console.log(JSON.stringify(id));
}

runHub().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exit(1);
});
