import type { Answer, Database, Local, Observed, Peer } from '../../../agents/lib/protocol/observed';
import { isRunning } from '../../../agents/member/rules/peers';
import type { Standing } from '../../../agents/member/rules/report';
import { mayChain } from '../../../agents/member/rules/source';
import type { Step } from '../../../agents/lib/protocol/step';
import type { Copy } from '../../../schemas/copy';
import { readReport, writeAttributes } from '../model/cib';
import { canReach, flush } from '../model/ovsdb';
import { schemaOf } from '../model/releases';
import { type Content, findNode, type Node, type World } from '../model/world';

// Mirrors observe-local.ts, survey.ts, ask-peer.ts, review.ts and publish.ts of agents/member/act/.

const NO_VERSIONS = {};

function copyOf({ record, writes }: Content): Copy {
  if (record) return { kind: 'placed', record };
  return writes === 0n ? { kind: 'empty' } : { kind: 'unplaced', hasContent: true };
}

export function observeLocal(node: Node): Local {
  const [databases, down]: [Database[], string[]] = [[], []];
  for (const { key, file, previous, server } of node.databases) {
    if (!server) {
      down.push(key);
      continue;
    }
    databases.push({
      key,
      live: schemaOf(file.release, key),
      installed: schemaOf(node.installed, key),
      copy: copyOf(file),
      previous: previous && copyOf(previous),
      fromDisk: !server.followed,
      fileLost: false,
      writable: server.writable,
      source: server.source,
      open: { local: server.local, peer: server.peerListener !== undefined, clients: server.clients },
      peerPort: 1,
      note: server.note,
    });
  }
  return {
    databases,
    down,
    companion: { name: 'northd', running: node.northd },
    disk: 'ample',
    bytes: 1,
    converting: node.converting,
    installed: NO_VERSIONS,
    running: NO_VERSIONS,
  };
}

/** The member and the CIB, with no peer asked. */
export function observe(world: World, node: Node, local = observeLocal(node)): Observed {
  const { databases, down, companion, disk, bytes, converting, installed, running } = local;
  return {
    databases,
    down,
    companion,
    disk,
    bytes,
    converting,
    installed,
    running,
    chainAboveBytes: world.large ? 0 : Infinity,
    node: node.name,
    alone: false,
    upgrade: 'on-promote',
    reseed: false,
    floor: world.floor,
    peers: world.nodes
      .filter((other) => other !== node)
      .map((other) => ({
        node: other.name,
        eligible: true,
        report: readReport(node, other),
        answer: undefined,
      })),
    published: node.attributes,
  };
}

export function ask(world: World, node: Node, name: string): Answer {
  const peer = findNode(world, name) as Node;
  const open = canReach(node, peer) ? peer.databases.filter(({ server }) => server?.peerListener) : [];
  if (peer.stalled > 0 && open.length > 0) return { kind: 'busy' };
  if (open.length < peer.databases.length) {
    const serving = open.filter(({ server }) => server?.note).map(({ key }) => key);
    return { kind: 'unreachable', why: 'no answer', serving };
  }
  const databases = {};
  for (const { key, file } of peer.databases)
    databases[key] = { live: schemaOf(file.release, key), copy: copyOf(file) };
  const notes = peer.databases.map(({ server }) => server?.note);
  return { kind: 'answered', isMaster: notes.every(Boolean), followers: notes[0]?.followers, databases };
}

export function observeAsBackup(world: World, node: Node, local = observeLocal(node)): Observed {
  const observed = observe(world, node, local);
  const askSome = (which: (peer: Peer) => boolean) => {
    for (const peer of observed.peers) if (which(peer)) peer.answer ??= ask(world, node, peer.node);
  };
  askSome(({ report }) => report?.role === 'master');
  const master = observed.peers.find(({ answer }) => answer?.kind === 'answered' && answer.isMaster);
  if (!master || mayChain(observed, master)) askSome(isRunning);
  return observed;
}

export function review(
  world: World,
  node: Node,
): { observed: Observed; step: Step; standing: Standing } | undefined {
  const { rules } = world;
  const local = observeLocal(node);
  const { state } = rules.judgeHealth(local);
  if (state === 'master') {
    const observed = observe(world, node, local);
    return { observed, step: rules.nextMasterStep(observed), standing: rules.reportMaster(observed) };
  }
  if (state !== 'backup') return undefined;
  const observed = observeAsBackup(world, node, local);
  const step = rules.nextBackupStep(observed);
  return { observed, step, standing: rules.reportBackup(observed, step) };
}

/** Equal as JSON, and many times quicker than to compare the text. */
function isSame(a, b): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object') return false;
  for (const key in a) if (!isSame(a[key], b[key])) return false;
  for (const key in b) if (a[key] === undefined && b[key] !== undefined) return false;
  return true;
}

export function publish(node: Node, { report, score }: Standing, published?: Observed['published']): boolean {
  const [newReport, newScore] = [!isSame(report, published?.report), score !== published?.score];
  if (newScore) writeAttributes(node, { score });
  if (newReport) {
    node.databases.forEach(flush);
    writeAttributes(node, { report });
  }
  return newReport || newScore;
}
