import { lookupService } from 'node:dns/promises';
import { isIP } from 'node:net';
import { OVN_DATABASES } from '../../../agents/lib/ovsdb/ovn-layout';
import type { ObservedRaft } from '../../../schemas/observed';
import { hostOf, RAFT_RESOURCE, readAwaited } from '../../../schemas/raft';
import { readRecord, valueOf } from '../../../schemas/record';
import { UpdateRecord } from '../../../schemas/update-record';
import { requireMember, type View } from '../../core/backend';
import { UsageError } from '../../core/exit';
import type { Script } from '../../nodes/nodes';
import { type Login, setAddress } from '../../nodes/ssh';
import { findGateway, setGateway } from '../../nodes/tools';
import { findConsensus, listHosts, servesByOwnWord } from './decide/consensus';
import {
  type Agreed,
  describeCluster,
  type Look,
  type Named,
  readKeptOut,
  UPDATE_KEY,
} from './decide/describe-cluster';
import { nameNodes, Names, NAMES_KEY } from './decide/names';
import { pickRecords } from './decide/node-answer';
import { HERE, type Reached, Survey } from './survey';

/** The `external_ids` of the Northbound's global row, as of an index of one cluster's log. */
export interface GlobalRow {
  cid: string | undefined;
  index: number;
  /** Null if the row has not been made yet. */
  externalIds: [string, string][] | null;
}

export interface RaftView extends View {
  cluster: ObservedRaft;
  login: Login;
  row: GlobalRow | undefined;
  /** By member: how it is reached, and the schemas that its servers run, by database key. */
  nodes: Record<string, { route: string; liveSchemas: Record<string, string | undefined> }>;
}

function readRow(nodes: Reached[], { key, cid }: Agreed): GlobalRow | undefined {
  const rows = nodes.flatMap(({ answer: { servers, externalIds } = {} }) => {
    const { status, isInconsistent } = servers?.[key] ?? {};
    if (!status || status.cid !== cid || isInconsistent || externalIds === undefined) return [];
    return { cid, index: status.appliedIndex, externalIds };
  });
  return rows.sort((a, b) => b.index - a.index)[0];
}

const listLiveSchemas = ({ answer }: Reached): Record<string, string | undefined> =>
  Object.fromEntries(Object.entries(answer?.servers ?? {}).map(([key, { liveSchema }]) => [key, liveSchema]));

const agree = (nodes: Reached[]): Agreed[] =>
  OVN_DATABASES.map(({ key, name }) => ({ key, name, ...findConsensus(nodes, key) }));

function checkName(name: string | undefined): void {
  if (name !== undefined && name !== RAFT_RESOURCE)
    throw new UsageError(`this is a RAFT cluster, which has no resource named ${JSON.stringify(name)}`);
}

/** Looks at one cluster, again and again. */
export class Observer {
  readonly survey: Survey;
  private row: GlobalRow | undefined;
  private readonly names: Names = {};
  private latest: RaftView | undefined;

  constructor(readonly login: Login) {
    this.survey = new Survey(login);
  }

  async observe(name?: string): Promise<RaftView> {
    checkName(name);
    let { reached, agreed, records } = await this.gather([]);
    const stored = valueOf(readRecord(Names, records?.[NAMES_KEY])) ?? {};
    // A member that is being replaced is no voter for a while.
    const away = [...readKeptOut(records), ...Object.keys(readAwaited(records))];
    const keptOut = Object.keys(stored).filter((host) => away.includes(stored[host] ?? ''));
    if (keptOut.some((host) => !reached.flatMap(listHosts).includes(host)))
      ({ reached, agreed, records } = await this.gather(keptOut));

    const voting = agreed.flatMap(({ voters }) => voters.map(({ address }) => hostOf(address)));
    const members = reached.filter(
      (node, at) =>
        at === 0 ||
        listHosts(node).some((host) => voting.includes(host) || keptOut.includes(host)) ||
        Object.values(node.answer?.servers ?? {}).some(({ state }) => state !== 'stopped'),
    );
    this.survey.keep(members);
    const update = valueOf(readRecord(UpdateRecord, records?.[UPDATE_KEY]));
    const isFixed = keptOut.length > 0 || (update && update.finished === undefined);
    await this.lookUpNames(members, stored);
    const nodes = nameNodes(members, isFixed ? stored : {}, this.names);
    for (const { node, host, route } of nodes) {
      this.names[host] = node;
      if (host !== HERE) setAddress(node, route === HERE ? host : route);
    }
    this.latest = this.describe(nodes, agreed, records);
    if (nodes[0]?.answer === undefined) this.avoid(this.latest.cluster.raft.own);
    return this.latest;
  }

  /** Of this member or the gateway alone, with no login to another, if its own word will do. Otherwise a whole look. */
  async observeEntry(name?: string): Promise<RaftView> {
    checkName(name);
    const entry = await this.survey.askEntry();
    if (!OVN_DATABASES.every(({ key }) => servesByOwnWord(entry.answer?.servers[key]))) return this.observe();
    const seen = this.describe(nameNodes([entry], {}, this.names), agree([entry]), undefined);
    for (const { raft } of seen.cluster.members)
      for (const server of Object.values(raft?.servers ?? {})) server.inSync = true;
    return seen;
  }

  /** The last look, or a first. */
  async recall(): Promise<RaftView> {
    return this.latest ?? this.observe();
  }

  /** No later look goes back behind this, whichever servers answer it. */
  remember(row: GlobalRow): void {
    if (row.cid !== this.row?.cid || row.index >= (this.row?.index ?? 0)) this.row = row;
  }

  /** Runs a script on a member: on this machine itself, or over the connection that the looks share. */
  read(seen: RaftView, node: string, script: Script): Promise<string> {
    const { node: name } = requireMember(seen.cluster, node);
    return this.survey.read(seen.nodes[name]?.route ?? name, script);
  }

  /** From outside the cluster: moves the gateway off `node`, if it is there and another member answers. */
  avoid(node: string): void {
    const { cluster, nodes = {} } = this.latest ?? {};
    const other = cluster?.members.find((each) => each.node !== node && each.report);
    const route = other && nodes[other.node]?.route;
    if (route !== undefined && findGateway() === nodes[node]?.route) setGateway(route, this.login);
  }

  /** The entry comes first. */
  private describe(nodes: (Reached & Named)[], agreed: Agreed[], records: Look['records']): RaftView {
    return {
      cluster: describeCluster({ nodes, own: nodes[0]?.node ?? '', agreed, records, now: Date.now() }),
      resource: { parameters: {} },
      login: this.login,
      row: records && this.row,
      nodes: Object.fromEntries(
        nodes.map((each) => [each.node, { route: each.route, liveSchemas: listLiveSchemas(each) }]),
      ),
    };
  }

  private async gather(more: string[]): Promise<Pick<Look, 'agreed' | 'records'> & { reached: Reached[] }> {
    const reached = await this.survey.look(more);
    const agreed = agree(reached);
    const [northbound] = agreed;
    const row = northbound && readRow(reached, northbound);
    if (row) this.remember(row);
    const isCurrent = this.row && [undefined, this.row.cid].includes(northbound?.cid);
    return { reached, agreed, records: isCurrent ? pickRecords(this.row?.externalIds ?? null) : undefined };
  }

  /** For a node that has never answered: the name that an update stored, or else the resolver's. */
  private async lookUpNames(nodes: Reached[], stored: Names): Promise<void> {
    for (const { host, answer } of nodes) {
      if (answer || this.names[host] !== undefined) continue;
      const isWanted = stored[host] === undefined && isIP(host) !== 0;
      const found = isWanted ? await lookupService(host, 0).catch(() => undefined) : undefined;
      this.names[host] = stored[host] ?? found?.hostname ?? host;
    }
  }
}
