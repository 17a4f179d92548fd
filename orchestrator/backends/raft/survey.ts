import { setTimeout as sleep } from 'node:timers/promises';
import { OVN_DATABASES } from '../../../agents/lib/ovsdb/ovn-layout';
import { messageOf } from '../../../agents/lib/system/errors';
import type { SchemaId } from '../../../schemas/member-report';
import { shortHash } from '../../../schemas/ovsdb-schema';
import { hostOf } from '../../../schemas/raft';
import { isHost } from '../../../schemas/settings';
import { Nodes, type Script } from '../../nodes/nodes';
import type { Login } from '../../nodes/ssh';
import { holdLink } from '../../nodes/ssh-link';
import { findGateway } from '../../nodes/tools';
import { type Asked, findConsensus, findMark, follows, listHosts } from './decide/consensus';
import { identifyClustered, type NodeAnswer, readNodeAnswer } from './decide/node-answer';
import { onMember, PROBE } from './node-script';

/** Stands for this machine, whose RAFT address is not known until it has been asked. */
export const HERE = '(here)';

const KEYS = OVN_DATABASES.map(({ key }) => key);
/** Each of a node's answers is bounded, so only a hung disk or login takes longer. */
const PROBE_LIMIT = 30_000;
/** A node that was away at the last look gets this long to be back for this one. The login goes on meanwhile. */
const RETURN_LIMIT = 500;

/** `route` is what ssh is given, or HERE. */
export type Reached = Asked & { route: string };

/** Finds the members, beginning with this node or the gateway, and asks each. It remembers them from look to look. */
export class Survey {
  private readonly entry = findGateway() ?? HERE;
  private last: Reached[] = [];
  private readonly files = new Map<string, string[]>();
  private readonly schemas = new Map<string, SchemaId | undefined>();

  constructor(readonly login: Login) {}

  read(route: string, script: Script): Promise<string> {
    return new Nodes(this.login, HERE).read(route, script);
  }

  /** Where the node's files were when they were last seen, in the order of the databases. Empty if they never were. */
  recallFiles(route: string): string[] {
    return this.files.get(route) ?? KEYS.map(() => '');
  }

  askEntry(): Promise<Reached> {
    return this.ask(this.entry);
  }

  /** The entry comes first. `more` are hosts to ask although no server lists them. */
  async look(more: string[] = []): Promise<Reached[]> {
    const known = this.last.slice(1).map(({ route }) => route);
    let nodes = await Promise.all([this.entry, ...known].map((route) => this.ask(route)));
    if (this.last.length === 0 && !nodes[0]?.answer) {
      const where = this.entry === HERE ? 'this node' : this.entry;
      throw new Error(`cannot ask ${where} about its databases: ${nodes[0]?.error ?? ''}`);
    }
    for (;;) {
      const asked = nodes.flatMap(listHosts);
      // A node may have one address for each database, which only it can tell.
      const named = [...KEYS.map((key) => listNamed(nodes, key)), more];
      const next = named
        .map((hosts) => hosts.filter((host) => !asked.includes(host)))
        .find((each) => each[0]);
      if (!next) break;
      nodes = [...nodes, ...(await Promise.all([...new Set(next)].map((host) => this.ask(host))))];
    }
    return (this.last = await this.askLaggardsAgain(placeEntry(nodes)));
  }

  /** Those that are no members, and do not answer, are not waited for again. */
  keep(members: Reached[]): void {
    this.last = this.last.filter(
      ({ route, answer }) => answer ?? members.some((each) => each.route === route),
    );
  }

  /** Under steady writes, a follower that was asked before its leader always seems behind. */
  private askLaggardsAgain(nodes: Reached[]): Promise<Reached[]> {
    const agreed = KEYS.map((key) => ({ key, ...findConsensus(nodes, key) }));
    const seemsBehind = ({ answer }: Reached): boolean =>
      agreed.some((each) => {
        const [server, mark] = [answer?.servers[each.key], findMark(each)];
        const isFollower = server?.status?.role === 'follower' && follows(each, server);
        return isFollower && mark < Infinity && (server.status?.appliedIndex ?? 0) < mark;
      });
    // A node that leads one database keeps its first word on it, or its followers would seem behind in turn.
    const askAgain = async (first: Reached): Promise<Reached> => {
      const again = await this.ask(first.route);
      if (!again.answer || !first.answer) return again;
      for (const [key, server] of Object.entries(first.answer.servers)) {
        if (server.status?.role === 'leader' && again.answer.servers[key]?.status?.role === 'leader')
          again.answer.servers[key] = server;
      }
      return again;
    };
    return Promise.all(nodes.map((node) => (seemsBehind(node) ? askAgain(node) : Promise.resolve(node))));
  }

  private async ask(route: string): Promise<Reached> {
    const before = this.last.find((each) => each.route === route);
    const host = before?.host ?? route;
    try {
      if (route !== HERE && !isHost(route)) throw new Error('its RAFT address names no host');
      if (before?.error !== undefined && route !== HERE && !(await this.isBack(route))) return before;
      const said = await this.read(route, onMember(PROBE, this.recallFiles(route), PROBE_LIMIT));
      const answer = readNodeAnswer(said, KEYS, this.identify);
      this.noteFiles(route, answer);
      const own = Object.values(answer.servers).find(({ address }) => address)?.address;
      return { route, host: own === undefined ? host : hostOf(own), answer };
    } catch (error) {
      return { route, host, error: messageOf(error) };
    }
  }

  private isBack(route: string): Promise<boolean> {
    const login = holdLink(route, this.login).then(
      () => true,
      () => false,
    );
    return Promise.race([login, sleep(RETURN_LIMIT, false)]);
  }

  private noteFiles(route: string, { servers }: NodeAnswer): void {
    const files = this.recallFiles(route).map((earlier, at) => {
      const server = servers[KEYS[at] ?? ''];
      return server?.storage === 'clustered' ? server.paths.file : earlier;
    });
    this.files.set(route, files);
  }

  private readonly identify = (text: string): SchemaId | undefined => {
    const hash = shortHash(text);
    if (!this.schemas.has(hash)) this.schemas.set(hash, identifyClustered(text));
    return this.schemas.get(hash);
  };
}

/** A file may list servers that have long left, so it counts only while no running server lists any. */
function listNamed(nodes: Asked[], key: string): string[] {
  const servers = nodes.flatMap(({ answer }) => answer?.servers[key] ?? []);
  const listed = servers.flatMap(({ status }) => status?.peers ?? []);
  const filed = servers.flatMap(({ filed, remotes }) => [...filed.map(({ address }) => address), ...remotes]);
  return (listed.length > 1 ? listed.map(({ address }) => address) : filed).map(hostOf);
}

/** A node that has lost its files does not know its own address, and finds itself again at one that the others list. */
function placeEntry(nodes: Reached[]): Reached[] {
  const [entry, ...others] = nodes;
  const isBlank = ({ answer }: Reached): boolean =>
    answer !== undefined && Object.values(answer.servers).every(({ address }) => address === undefined);
  if (!entry || !isBlank(entry)) return nodes;
  const twin = others.find((other) => isBlank(other) && other.answer?.hostname === entry.answer?.hostname);
  return twin ? [{ ...entry, host: twin.host }, ...others.filter((other) => other !== twin)] : nodes;
}
