import { NO_QUORUM } from '../../agents/lib/cib/quorum';
import { Deadline } from '../../agents/lib/system/deadline';
import { messageOf } from '../../agents/lib/system/errors';
import { warn } from '../core/terminal/print';
import { findMismatch, rankNodes, readRoster } from './roster';
import { type Login, SSH_FAILED } from './ssh';
import { SshLink } from './ssh-link';
import {
  describeExit,
  NOT_CONNECTED,
  NOT_INSTALLED,
  OUT_OF_DATE,
  type ToolCall,
  ToolError,
  type ToolResult,
} from './tool-call';

const PROBE_LIMIT = 15_000;
/** Long enough for the other nodes to notice a loss and elect a DC. */
const SEARCH_LIMIT = 45_000;
const MOST_REPLACEMENTS = 3;

/**
 * Baton's calls of these read, set a value, or compare and swap. So one that was cut off may be made again: a patch
 * that had been applied is then out of date, and its caller looks again.
 */
const REPEATABLE = /^(cibadmin|crm_\w+|attrd_updater|logger)$/;

const isRead = ({ tool, args }: ToolCall): boolean =>
  tool === 'crm_mon' ||
  tool === 'crm_node' ||
  (tool === 'baton' ? args[1] === 'rehearse' : args.includes('--query'));

async function ask(link: SshLink, tool: string, option: string): Promise<string> {
  const result = await link.run({ tool, args: [option], timeout: PROBE_LIMIT });
  if (result.exitCode === 0 || result.exitCode === NO_QUORUM) return result.stdout.trim();
  throw new Error(describeExit(result));
}

/** The node on which Pacemaker's tools are run from outside the cluster. Another takes over if it is lost. */
export class Gateway {
  private link: Promise<SshLink> | undefined;
  /** The last CIB that came through. Until one has, no other node is known. */
  private cib: string | undefined;
  private avoided: string | undefined;
  private readonly first: string;

  constructor(
    public host: string,
    private readonly login: Login,
  ) {
    this.first = host;
  }

  async run(call: ToolCall): Promise<string> {
    let doubt = '';
    try {
      for (let replaced = 0; ; replaced++) {
        const held = this.hold();
        const link = await held;
        if (link.isOpen) {
          const result = await link.run(call);
          if (result.exitCode === 0) return this.learn(call, result.stdout);
          const lost = await this.isLost(link, result);
          const again = lost && replaced < MOST_REPLACEMENTS && (isRead(call) || REPEATABLE.test(call.tool));
          const cutOff = lost || result.timedOut || result.exitCode === SSH_FAILED;
          if (cutOff && !isRead(call)) doubt = `; ${call.tool} may have taken effect on ${link.host}`;
          if (!again) throw explain(call, link.host, result);
        }
        if (replaced >= MOST_REPLACEMENTS) throw new Error(`lost the connection to ${link.host}`);
        if (this.link === held) this.link = this.replace(link);
      }
    } catch (error) {
      const { exitCode, stdout } = error instanceof ToolError ? error : { exitCode: undefined, stdout: '' };
      throw new ToolError(`${messageOf(error)}${doubt}`, exitCode, stdout);
    }
  }

  async avoid(node: string): Promise<void> {
    this.avoided = node;
    await this.run({ tool: 'cibadmin', args: ['--query'], timeout: PROBE_LIMIT });
    // The host may be an address or an alias.
    const name = await this.run({ tool: 'crm_node', args: ['--name'], timeout: PROBE_LIMIT });
    if (name.trim() !== node) return;
    const next = await this.search(node, node);
    const left = this.link;
    this.link = Promise.resolve(next);
    (await left?.catch(() => undefined))?.close();
  }

  /** All callers share one attempt to connect. One that failed is not held against the next call. */
  private hold(): Promise<SshLink> {
    const held = (this.link ??= this.connect());
    held.catch(() => {
      if (this.link === held) this.link = undefined;
    });
    return held;
  }

  private async connect(): Promise<SshLink> {
    if (this.cib !== undefined) return this.search(this.host);
    return SshLink.open(this.host, this.login).catch((error: unknown) => {
      throw new Error(`cannot log in to ${this.host} (see --via, --ssh-user): ${messageOf(error)}`);
    });
  }

  private learn({ tool, args, cib }: ToolCall, output: string): string {
    if (tool === 'cibadmin' && args.join() === '--query' && cib === undefined) this.cib = output;
    return output;
  }

  /** The tools have many ways to fail while Pacemaker stops, so the node is asked. */
  private async isLost(link: SshLink, { exitCode }: ToolResult): Promise<boolean> {
    if (this.cib === undefined || exitCode === OUT_OF_DATE) return false;
    if (exitCode === SSH_FAILED || exitCode === NOT_CONNECTED || !link.isOpen) return true;
    return (await ask(link, 'crm_node', '--quorum').catch(() => undefined)) === undefined;
  }

  private async replace(lost: SshLink): Promise<SshLink> {
    lost.close();
    if (this.cib === undefined) throw new Error(`${lost.host} closed the connection`);
    const link = await this.search(lost.host);
    if (link.host !== lost.host) warn(`lost the cluster on ${lost.host}; going on through ${link.host}`);
    return link;
  }

  private async search(lost: string, barred?: string): Promise<SshLink> {
    const known = readRoster(this.cib ?? '');
    const hosts = new Set([...rankNodes(known, [lost, this.avoided]), this.first]);
    const reasons = new Map<string, string>();
    const tryHost = async (host: string): Promise<SshLink | undefined> => {
      let link: SshLink | undefined;
      try {
        link = await SshLink.open(host, this.login);
        if ((await ask(link, 'crm_node', '--quorum')) !== '1') throw new Error('it has no quorum');
        const node = await ask(link, 'crm_node', '--name');
        if (node === barred) throw new Error('it is to go down');
        const mismatch = findMismatch(known, node, readRoster(await ask(link, 'cibadmin', '--query')));
        if (mismatch !== undefined) throw new Error(mismatch);
        return link;
      } catch (error) {
        link?.close();
        reasons.set(host, messageOf(error));
        return undefined;
      }
    };
    if (barred !== undefined) hosts.delete(barred);
    const found = await Deadline.after(SEARCH_LIMIT).poll(async () => {
      let link: SshLink | undefined;
      for (const host of hosts) link ??= await tryHost(host);
      return link;
    }, 1000);
    if (found) {
      this.host = found.host;
      return found;
    }
    const tried = [...reasons].map(([host, why]) => `${host}: ${why}`).join('; ') || 'there is no other';
    throw new Error(`no node with quorum can take over from ${lost} as the gateway (${tried})`);
  }
}

function explain({ tool }: ToolCall, host: string, result: ToolResult): ToolError {
  const { exitCode, stdout, timedOut } = result;
  if (exitCode === NOT_CONNECTED) {
    const need = 'it must run there, and the login must be root or in haclient (see --ssh-user, --sudo)';
    return new ToolError(`cannot reach Pacemaker on ${host}: ${need}`, undefined, stdout);
  }
  if (exitCode === NOT_INSTALLED && !result.stderr.includes('sudo')) {
    return new ToolError(`${tool} is not installed on ${host}: --via needs a node of the cluster`, exitCode);
  }
  if (exitCode === SSH_FAILED && !timedOut)
    return new ToolError(`lost the connection to ${host}: ${describeExit(result)}`, undefined);
  const why = `${tool} failed on ${host}: ${describeExit(result)}`;
  return new ToolError(why, timedOut ? undefined : exitCode, stdout);
}
