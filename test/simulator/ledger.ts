import type { Connection } from '../../agents/lib/system/sockets';
import type { ClientList } from '../../schemas/master-note';
import type { Position } from '../../schemas/position';
import { type Content, contentOf, type Writes } from './model/disk';
import { isWrittenTo, type Server, takesWrites } from './model/ovsdb';
import { FIRST_RELEASE, isOlder, KEYS, schemaOf } from './model/releases';
import { DATA_FOLDER, fileOf, type Node, VIP, type World } from './model/world';

// The ledger goes by the writes and the release that a copy truly holds, which the agent never sees. Every
// acknowledged write is owed at once. Only a fault can excuse one, and only as docs/guide/data-loss.md says.

/** A crash may cost the writes of this long before it. */
const LAG_MILLISECONDS = 2000;
/** A master that is cut off takes writes for no longer. */
const ISOLATION_MILLISECONDS = 1500;

const CLIENT = '10.0.1.1';

export function listWrites(writes: Writes): string {
  const numbers = Array.from(writes.toString(2))
    .reverse()
    .flatMap((bit, index) => (bit === '1' ? index + 1 : []));
  return `${numbers.slice(0, 5).join(', ')}${numbers.length > 5 ? ` and ${numbers.length - 5} more` : ''}`;
}

export const previousFileOf = (key: string) => `${DATA_FOLDER}/baton/${key}.db.previous`;

/** The writes in the files that the node could be promoted with. */
function heldBy({ disk: { files } }: Node): Writes {
  let held = 0n;
  for (const inode of KEYS.flatMap((key) => [files.get(fileOf(key)), files.get(previousFileOf(key))]))
    if (inode?.readable === undefined) held |= contentOf(inode)?.writes ?? 0n;
  return held;
}

/** Before the conversion that is under way. A half-made copy, or a database that began anew, can mix two. */
function holdsOneRelease({ disk: { files } }: Node): boolean {
  const held = KEYS.map(
    (key) => contentOf(files.get(previousFileOf(key)) ?? files.get(fileOf(key)))!.release,
  );
  return held.some((release) =>
    KEYS.every((key, at) => schemaOf(held[at]!, key).hash === schemaOf(release, key).hash),
  );
}

export class Ledger {
  private next = 1n;
  /** By database key. */
  private owed: Record<string, Writes> = {};
  private owedRelease: Record<string, number> = {};
  private excused = 0n;
  /** Since the cluster was last at rest. */
  private recent: { write: Writes; time: number }[] = [];
  /** What power cuts have taken off each node's disk. It is lost only if the master crashes too. */
  private readonly torn = new Map<Node, Writes>();
  /** What each backup held before it was wiped with no agent to ask. */
  private readonly wiped = new Map<Node, Writes>();
  /** The last that took writes. */
  private master: Node | undefined;
  private readonly crashed = new Set<Node>();
  /** The watcher or the CIB has been hindered, so the bounds in seconds do not hold. */
  unbounded = false;
  private readonly isolatedAt = new Map<Node, number>();
  /** Copies or records have been destroyed, so the cluster may have to wait for a salvage. */
  mayWait = false;
  /** A client that only listens, to the `socket` that it once connected to. */
  listener: { port: number; socket: object | undefined; isHungUp: boolean } | undefined;

  /** An operator has put an older CIB back, or has dropped the records. */
  wasRewound = false;
  /** By history and term. */
  private readonly tags = new Map<string, string>();

  constructor(private readonly world: World) {}

  acknowledge(server: Server): Writes {
    const { world } = this;
    const { node, key } = server;
    this.checkServing(server);
    const write = this.next;
    this.next <<= 1n;
    this.owed[key] = (this.owed[key] ?? 0n) | write;
    this.recent.push({ write, time: world.now });
    if (this.crashed.has(node)) this.excused |= write;
    if (world.trace) world.tell(node, `takes write ${listWrites(write)} in ${key}`);

    if (server.data.record?.at.sealed)
      world.violate('write-after-seal', `${node.name} takes a write in ${key}`);
    // A server that thaws may read a client's request before the watcher's.
    const late = world.now - Math.max(this.isolatedAt.get(node) ?? 0, server.frozenUntil);
    if (node.isolated && world.nodes.length > 2 && !this.unbounded && late > ISOLATION_MILLISECONDS)
      world.violate('cut-off-master', `${node.name} takes a write ${late} ms after it was cut off`);
    return write;
  }

  /** Called after every change to a server, and when northd has started. */
  checkServing(server: Server): void {
    const { world } = this;
    const { node, key, data } = server;
    if (!isWrittenTo(server)) return;
    this.master = node;
    for (const other of world.nodes) {
      if (other !== node && [...other.servers.values()].some(takesWrites))
        world.violate('two-masters', `${other.name} and ${node.name} both take writes`);
    }
    if (this.crashed.size > 0)
      for (const [each, writes] of this.torn)
        if (each.powered || !this.crashed.has(each)) this.excused |= writes;
    const lost = (this.owed[key] ?? 0n) & ~this.excused & ~data.writes;
    if (lost) world.violate('write-lost', `${node.name} serves ${key} without write ${listWrites(lost)}`);
    const release = this.owedRelease[key] ?? 0;
    if (isOlder(key, data.release, release))
      world.violate(
        'schema-moved-back',
        `${node.name} serves ${key} of release ${data.release} after ${release}`,
      );
  }

  /** Called when a file, or a server's data, has been replaced or removed. A file that is set aside counts as a copy. */
  checkKept(node: Node, gone: Pick<Content, 'writes'> | undefined): void {
    let erased = gone?.writes ?? 0n;
    // The file of a backup that was wiped unasked still has them, and is checked once its watcher has had its time.
    for (const writes of this.wiped.values()) erased &= ~writes;
    for (const { disk, servers } of this.world.nodes) {
      if (!erased) return;
      for (const { data } of servers.values()) erased &= ~data.writes;
      for (const inode of disk.files.values()) erased &= ~(contentOf(inode)?.writes ?? 0n);
    }
    if (erased)
      this.world.violate('copy-destroyed', `${node.name} drops the last copy of write ${listWrites(erased)}`);
  }

  /** A source cannot know of a follower that has no Pacemaker. The follower's watcher is to save what that wipes. */
  noteWipe(node: Node, { writes }: Content): void {
    this.wiped.set(node, (this.wiped.get(node) ?? 0n) | writes);
  }

  /** With every fault mended. */
  checkWipesKept(): void {
    const wiped = [...this.wiped];
    this.wiped.clear();
    for (const [node, writes] of wiped) this.checkKept(node, { writes });
  }

  /** Only destroyed copies or records can hide that a term has been taken. */
  checkTerm(node: Node, { history, term, tag }: Position): void {
    // One of two nodes cannot tell that it is the one that is cut off.
    if (node.isolated && this.world.nodes.length === 2) return;
    const known = this.tags.get(`${history} ${term}`) ?? tag;
    this.tags.set(`${history} ${term}`, tag);
    if (known !== tag && !this.mayWait && !this.wasRewound)
      this.world.violate('term-reused', `${node.name} takes term ${term} a second time`);
  }

  checkConversion(node: Node, key: string, { record, release, served = 0 }: Content): void {
    // Which of two releases with mixed versions is older shows only once the data has been served with it.
    const isMixed =
      !holdsOneRelease(node) || (release === FIRST_RELEASE + 1 && node.installed === FIRST_RELEASE);
    if (isMixed && !(served & (1 << node.installed))) this.owedRelease = {};
    else if (record && isOlder(key, node.installed, release))
      this.world.violate(
        'schema-moved-back',
        `${node.name} converts ${key} from release ${release} to ${node.installed}`,
      );
  }

  /** Something has struck `node`, or its servers or its demote. That costs nothing unless it is the master. */
  excuseCrash(node = this.master): void {
    if (!node || node !== this.master) return;
    this.crashed.add(node);
    const since = this.unbounded ? 0 : this.world.now - LAG_MILLISECONDS;
    for (const { write, time } of this.recent) if (time >= since) this.excused |= write;
  }

  liftBounds(): void {
    this.unbounded = true;
  }

  /** An operator has accepted any loss, or has destroyed all that tells the copies apart. */
  excuseAll(): void {
    this.excused = this.next - 1n;
    this.owedRelease = {};
    this.mayWait = true;
  }

  noteTrap(node: Node, isInCib: boolean): void {
    this.liftBounds();
    if (!isInCib) this.excuseCrash(node);
  }

  noteIsolation(node: Node): void {
    this.isolatedAt.set(node, this.world.now);
    this.noteSilence(node);
  }

  notePowerCut(node: Node, loseTails: () => void): void {
    const before = heldBy(node);
    loseTails();
    const torn = before & ~heldBy(node);
    if (torn) this.world.seen.add('lost-tail');
    this.torn.set(node, (this.torn.get(node) ?? 0n) | torn);
    this.noteSilence(node);
  }

  /** A fault has destroyed some of the node's files. */
  noteDestruction(node: Node): void {
    this.wiped.clear();
    this.excuseCrash(node);
    this.excused |= (this.next - 1n) & ~this.world.nodes.reduce((held, each) => held | heldBy(each), 0n);
    this.mayWait = true;
  }

  /** By now every backup has what `master` holds, or has been left behind, so no crash may cost that. */
  noteRest(master: Node): void {
    for (const [key, { data }] of master.servers) {
      this.owed[key] = data.writes;
      this.owedRelease[key] = data.release;
    }
    Object.assign(this, { excused: 0n, recent: [], unbounded: false, wasRewound: false });
    this.crashed.clear();
    this.torn.clear();
  }

  connectListener({ servers }: Node): void {
    const port = (this.listener?.port ?? 40_000) + 1;
    this.listener = { port, socket: servers.get(KEYS[0]!)?.listeners.clients, isHungUp: false };
  }

  listClients({ servers }: Node): Connection[] {
    const { socket, port = 0 } = this.listener ?? {};
    if (!socket || socket !== servers.get(KEYS[0]!)?.listeners.clients) return [];
    return [{ local: VIP, port: 6641, remote: CLIENT, remotePort: port, resending: false, stalled: false }];
  }

  tickle(node: Node, clients: ClientList): void {
    const { listener } = this;
    if (listener && node.hasVip && clients[6641]?.includes(`${CLIENT}:${listener.port}`))
      listener.isHungUp = true;
  }

  /** A backup's silence holds the CIB's writes up until Corosync has given up on it. */
  private noteSilence(node: Node): void {
    if (node === this.master) this.excuseCrash(node);
    else this.liftBounds();
  }
}
