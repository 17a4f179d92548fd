import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { hostname, tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { Gateway } from './gateway';
import type { Login } from './ssh';
import { describeExit, execute, NOT_INSTALLED, type ToolCall, ToolError } from './tool-call';

const TIMEOUT = 60_000;

let gateway: Gateway | undefined;

/** What Pacemaker would be asked, for a cluster that has none. */
export interface Membership {
  findOwnNode(): Promise<string>;
  avoid(node: string): Promise<void>;
}

let membership: Membership | undefined;

export function setMembership(given: Membership | undefined): void {
  membership = given;
}

/** From now on the tools run on `host`, over ssh. Nothing is connected until one is needed. */
export function setGateway(host: string, login: Login): void {
  gateway = new Gateway(host, login);
}

/** Whether this machine is outside the cluster, so that its own files and programs say nothing of a node. */
export const isRemote = (): boolean => gateway !== undefined;

/** False where CIB_file names a saved CIB, which the tools then work on: there is no node to ask. */
export const isLive = (): boolean => !process.env.CIB_file;

/** The host in use, which need not be the one that was set. */
export const findGateway = (): string | undefined => gateway?.host;

/** Moves off `node`, which is about to go down. Throws if no other node can take over. */
export async function avoidGateway(node: string): Promise<void> {
  if (gateway) await (membership ?? gateway).avoid(node);
}

async function runHere(call: ToolCall): Promise<string> {
  // The tools are in sbin, which a member of haclient seldom has on the PATH.
  const env = { PATH: `${process.env.PATH ?? '/usr/bin'}:/usr/sbin`, ...call.env };
  const result = await execute([call.tool, ...call.args], { ...call, env });
  if (result.exitCode === 0 && !result.timedOut) return result.stdout;
  if (result.code === 'ENOENT') {
    const advice = 'run baton on a node of the cluster, or name one with --via';
    throw new ToolError(`${call.tool} is not installed: ${advice}`, NOT_INSTALLED);
  }
  throw new ToolError(`${call.tool} failed: ${describeExit(result)}`, result.exitCode, result.stdout);
}

async function runHereOnCib(call: ToolCall, cib: string): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'baton-'));
  try {
    const file = join(folder, 'cib.xml');
    await writeFile(file, cib);
    return await runHere({ ...call, env: { ...call.env, CIB_file: file } });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Runs one of Pacemaker's tools, here or on the gateway, and gives its output. Any failure is a ToolError. */
export function runTool(
  tool: string,
  args: string[],
  options: Partial<Omit<ToolCall, 'tool' | 'args'>> = {},
): Promise<string> {
  const call = { ...options, tool, args, timeout: options.timeout ?? TIMEOUT };
  if (gateway) return gateway.run(call);
  return call.cib === undefined ? runHere(call) : runHereOnCib(call, call.cib);
}

/** The cluster's name for this node, or for the gateway. For a saved CIB, this machine stands in. */
export async function findNodeName(): Promise<string> {
  if (membership) return membership.findOwnNode();
  return isLive() ? (await runTool('crm_node', ['--name'])).trim() : hostname();
}

/** The same, where the name is only for people to read, and so must not fail. */
export const guessNodeName = (): Promise<string> => findNodeName().catch(() => findGateway() ?? hostname());

function findAccount(): string {
  try {
    return process.env.SUDO_USER || userInfo().username;
  } catch {
    return `uid ${process.getuid?.() ?? '?'}`;
  }
}

/** From outside the cluster, an account means nothing without its machine. */
export const findUser = (): string => (isRemote() ? `${findAccount()}@${hostname()}` : findAccount());
