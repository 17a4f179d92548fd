import { NoQuorumError } from '../../../agents/lib/cib/quorum';
import type { Deadline } from '../../../agents/lib/system/deadline';
import { ToolError } from '../../../agents/lib/system/run-tool';
import type { Store } from '../../../agents/member/ports/ports';
import { Ocf } from '../../../agents/ocf/exit-codes';
import { addEvents, History } from '../../../schemas/history';
import { seenKey } from '../../../schemas/installation';
import { laggingKey } from '../../../schemas/lagging';
import { historyKey } from '../../../schemas/names';
import { formatPosition } from '../../../schemas/position';
import { readRecord, valueOf } from '../../../schemas/record';
import {
  changeCib,
  cibOf,
  FLOOR_KEY,
  hasQuorum,
  isRingWhole,
  readCibView,
  storeClaims,
  storeRecord,
  writeAttributes,
} from '../model/cib';
import { recordFailure } from '../model/pacemaker';
import type { Process } from '../model/process';
import { type Attributes, EPOCH, RESOURCE } from '../model/world';
import { type Call, call, synchronous } from './calls';

const CONSTRAINT_MILLISECONDS = 300_000;

export function openStore(process: Process): Store {
  const { world, node } = process;

  function runTool<Result>(
    tool: string,
    name: string,
    deadline: Deadline,
    options: Call<Result>,
    changes = false,
  ) {
    const isBroken = node.membership === 'offline' || node.brokenTools === 'all' || node.brokenTools === tool;
    const fail = () => {
      throw new ToolError(`${tool} cannot connect`);
    };
    const takes = world.dice.between(5, 30);
    return call<Result>(
      process,
      { name, changes, Failure: ToolError },
      isBroken ? { takes, act: fail } : { takes, deadline, ...options },
    );
  }
  const query = <Result>(name: string, deadline: Deadline, act: () => Result) =>
    runTool('cibadmin', name, deadline, { act });
  /** The CIB takes a write with or without quorum, once that has gone round the ring. */
  const send = (name: string, deadline: Deadline, act: () => void) => {
    const { memory } = node;
    const isLost = () => node.memory !== memory;
    const isReady = () => isLost() || isRingWhole(world, node);
    return runTool(
      'cibadmin',
      name,
      deadline,
      { isSent: true, isReady, act: () => (isLost() ? undefined : act()) },
      true,
    );
  };
  const requireQuorum = (deadline: Deadline) =>
    runTool('crm_node', 'store.requireQuorum', deadline, {
      act() {
        if (!hasQuorum(world, node)) throw new NoQuorumError('this node has no quorum');
      },
    });
  const write = (name: string, deadline: Deadline, act: () => void) =>
    requireQuorum(deadline).then(() => send(name, deadline, act));
  const patch = (name: string, seen: unknown, deadline: Deadline, act: () => void) =>
    write(name, deadline, () => {
      if (seen !== cibOf(world, node)) throw new ToolError('Update was older than existing configuration');
      act();
    });
  const setAttribute = (name: string, deadline: Deadline, change: Attributes) =>
    runTool('attrd_updater', name, deadline, { act: () => writeAttributes(world, node, change) }, true);
  const without = (ids: string[]) => cibOf(world, node).constraints.filter(({ id }) => !ids.includes(id));
  let saved = cibOf(world, node);
  const readSaved = () => (node.membership === 'offline' ? saved : (saved = cibOf(world, node)));

  return {
    node: node.name,
    alone: false,
    read: (deadline) => query('store.read', deadline, () => readCibView(world, node)),
    readRecords: (deadline) =>
      query('store.readRecords', deadline, () => ({
        cib: cibOf(world, node) as never,
        records: cibOf(world, node).records,
      })),
    savedAt: () => readSaved().version,
    readSaved: synchronous(process, { name: 'store.readSaved', Failure: Error }, () => ({
      configured: true,
      records: readSaved().records,
    })),
    readDepartures: (deadline) =>
      runTool('crm_mon', 'store.readDepartures', deadline, { act: () => ({ lost: [], fencings: [] }) }),
    writeReport: (report, deadline) => setAttribute('store.writeReport', deadline, { report }),
    writeScore: (score, deadline) => setAttribute('store.writeScore', deadline, { score }),
    clearReseed: (deadline) => setAttribute('store.clearReseed', deadline, { reseed: undefined }),
    clearDegraded: (deadline) =>
      send('store.clearDegraded', deadline, () => {
        if (node.lastFailure?.exit === Ocf.degraded) node.lastFailure = undefined;
      }),
    deleteConstraints: (ids, deadline) =>
      send('store.deleteConstraints', deadline, () => changeCib(world, node, { constraints: without(ids) })),
    isManaged: (deadline) => query('store.isManaged', deadline, () => !node.maintenance),
    reportFailure: (deadline) => {
      const act = () =>
        recordFailure(world, node, {
          action: 'asyncmon',
          exit: Ocf.genericError,
          reason: 'Simulated failure',
        });
      return runTool('crm_resource', 'store.reportFailure', deadline, { act }, true);
    },
    expectWrite: () => undefined,
    requireQuorum,
    confirmQuorum: (deadline) =>
      send('store.confirmQuorum', deadline, () => undefined).then(() => requireQuorum(deadline)),
    writeLastSeen: (seen, deadline) =>
      write('store.writeLastSeen', deadline, () =>
        storeRecord(world, node, seenKey(RESOURCE, node.name), seen),
      ),
    addHistory: (events, deadline) =>
      write('store.addHistory', deadline, () => {
        for (const { what } of events) world.seen.add(what);
        const name = historyKey(RESOURCE, node.name);
        const earlier = valueOf(readRecord(History, cibOf(world, node).records[name]));
        storeRecord(world, node, name, addEvents(earlier, events));
      }),
    writeFloor: (floor, deadline) =>
      write('store.writeFloor', deadline, () => {
        storeRecord(world, node, FLOOR_KEY, floor);
        world.note(
          node,
          'floor',
          world.trace && Object.values(floor.positions).map(formatPosition).join('/'),
        );
      }),
    writeLagging: (record, deadline) =>
      write('store.writeLagging', deadline, () => {
        storeRecord(world, node, laggingKey(RESOURCE, node.name), record);
        world.note(node, 'names-as-lagging', record.nodes.join(', ') || 'no one');
      }),
    replaceRecords: (seen, records, deadline) =>
      patch('store.replaceRecords', seen, deadline, () => changeCib(world, node, { records })),
    enact: ({ cib }, { claims, add, remove }, deadline) =>
      patch('store.enact', cib, deadline, () => {
        const expires = EPOCH + world.now + CONSTRAINT_MILLISECONDS;
        const added = add.map((each) => ({ ...each, id: `${each.kind}-${each.node}`, expires }));
        storeClaims(world, node, claims);
        changeCib(world, node, { constraints: [...without(remove.map(({ id }) => id)), ...added] });
        world.note(
          node,
          'constraints',
          world.trace &&
            cibOf(world, node)
              .constraints.map(({ id }) => id)
              .join(', '),
        );
      }),
  };
}
