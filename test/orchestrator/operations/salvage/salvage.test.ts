import { expect, onTestFinished, test, vi } from 'vitest';
import type { Backend, CommitOptions } from '../../../../orchestrator/core/backend';
import { salvage } from '../../../../orchestrator/operations/salvage/salvage';
import type { Floor } from '../../../../schemas/floor';
import { buildCluster, buildFloor } from '../../observed';

test('a consent that leads to no promotion is taken back, even without quorum', async () => {
  for (const stream of [process.stdout, process.stderr]) vi.spyOn(stream, 'write').mockReturnValue(true);
  onTestFinished(() => void vi.restoreAllMocks());
  const floor = buildFloor('9.0', 'n3');
  const cluster = buildCluster({ n1: 'parked unfit', n2: 'parked unfit', n3: 'offline' }, { floor });
  const look = () => ({ cluster: structuredClone(cluster), resource: { parameters: {} } });
  const writes: [string | undefined, CommitOptions | undefined][] = [];
  const backend = {
    observe: () => Promise.resolve(look()),
    requireLive: () => undefined,
    store: {
      readFloor: (seen) => seen.cluster.floor,
      putFloor: (_, next) => [next],
      change(_, decide, options) {
        [cluster.floor] = decide(look()) as Floor[];
        writes.push([cluster.floor!.salvage?.node, options]);
        return Promise.resolve();
      },
      recordOutcome: (_, act) => act(),
    },
  } as Backend;

  await expect(salvage(backend, 'n2', { acceptDataLoss: true, yes: true, timeout: 0 })).rejects.toThrow(
    'timed out after 0s: n2 has not seen the consent. The consent was taken back',
  );
  expect(writes).toEqual([
    ['n2', undefined],
    [undefined, { evenWithoutQuorum: true }],
  ]);
  expect(cluster.floor).toEqual(floor);
});
