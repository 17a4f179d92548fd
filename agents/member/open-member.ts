import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { MemberSpec } from '../lib/protocol/spec';
import { Deadline } from '../lib/system/deadline';
import type { ActionContext } from '../ocf/agent';
import type { FileHost, Host, Member } from './actions/member';
import { systemFiles, systemStorage } from './ports/files';
import { identifyInstalledSchema, readInstalledSchema, readInstalledVersions } from './ports/installed';
import { openNetwork } from './ports/network';
import type { Clock } from './ports/ports';
import { openProcesses } from './ports/processes';
import { openProxies } from './ports/proxies';
import { openServers } from './ports/servers';
import { openStore } from './ports/store';

// The actions' ports, on a real node.

const systemClock: Clock = {
  now: () => Date.now(),
  uptime: () => performance.now(),
  after: (milliseconds) => Deadline.after(milliseconds),
  sleep: (milliseconds, signal) => sleep(milliseconds, undefined, { signal }),
};

/** For what changes a stopped member's files. */
export const SYSTEM: FileHost = { clock: systemClock, files: systemFiles };

export const openHost = (context: ActionContext): Host => ({
  ...context,
  ...SYSTEM,
  processes: openProcesses(context),
});

export async function openMember(context: ActionContext, spec: MemberSpec): Promise<Member> {
  const setting = { ...context, spec, store: await openStore(context.invocation, context.deadline) };
  return {
    ...openHost(context),
    ...setting,
    servers: openServers(setting),
    network: openNetwork(setting),
    proxies: openProxies(setting),
    storage: systemStorage,
    installed: {
      readSchema: (database) => readInstalledSchema(database).json,
      identifySchema: identifyInstalledSchema,
      readVersions: (deadline) => readInstalledVersions(spec, deadline),
    },
    randomHex: (bytes) => randomBytes(bytes).toString('hex'),
  };
}
