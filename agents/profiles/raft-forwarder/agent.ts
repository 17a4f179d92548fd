import { once } from 'node:events';
import { isIPv6 } from 'node:net';
import type { ForwarderParameters } from '../../../schemas/forwarder-parameters';
import { escapeId } from '../../../schemas/names';
import { withSession } from '../../lib/ovsdb/json-rpc';
import { readKeyFile, KEY_PARTS } from '../../lib/ovsdb/key-files';
import { OVN_DATABASES } from '../../lib/ovsdb/ovn-layout';
import { findDaemons } from '../../lib/system/daemons';
import { messageOf } from '../../lib/system/errors';
import { findTool, runTool } from '../../lib/system/run-tool';
import type { ActionContext, Agent } from '../../ocf/agent';
import { Ocf, OcfError } from '../../ocf/exit-codes';
import { callWatcher, killWatcher } from '../../ocf/watcher';
import { FORWARDER } from './description';
import { createForwarder, type Route } from './forward';

// The node's own servers listen on every address, the VIP included. So the forwarder has ports of its own, and the
// kernel redirects the VIP's clients to them.

const listRoutes = (given: ForwarderParameters): (Route & { ownPort: number })[] =>
  OVN_DATABASES.map(({ key, name }) => ({
    database: name,
    members: given.members,
    port: given[`${key}_master_port`],
    ownPort: given[`${key}_forward_port`],
    tls:
      given[`${key}_master_protocol`] === 'ssl'
        ? {
            privateKey: given[`ovn_${key}_db_privkey`],
            certificate: given[`ovn_${key}_db_cert`],
            caCertificate: given[`ovn_${key}_db_cacert`],
          }
        : undefined,
  }));

/** In one transaction. Without `given`, it leaves no table. */
async function setRedirection(
  { invocation, deadline }: ActionContext,
  given?: ForwarderParameters,
): Promise<void> {
  const lines = ['ip', 'ip6'].flatMap((family) => {
    const table = `table ${family} baton-${escapeId(invocation.resource)}`;
    const removal = [`add ${table}`, `delete ${table}`];
    if (!given || isIPv6(given.master_ip) !== (family === 'ip6')) return removal;
    const rules = listRoutes(given).map(
      ({ port, ownPort }) => `${family} daddr ${given.master_ip} tcp dport ${port} dnat to :${ownPort};`,
    );
    const chains = ['prerouting', 'output'].map(
      (hook) => `chain ${hook} { type nat hook ${hook} priority -100; ${rules.join(' ')} }`,
    );
    return [...removal, `${table} {`, ...chains, '}'];
  });
  await runTool('nft', ['-f', '-'], deadline, { input: `${lines.join('\n')}\n` });
}

const isRunning = ({ invocation }: ActionContext): boolean => findDaemons(invocation.resource).length > 0;

async function isListening({ deadline }: ActionContext, given: ForwarderParameters): Promise<boolean> {
  const tries = listRoutes(given).map(({ ownPort }) =>
    withSession({ host: given.master_ip, port: ownPort }, deadline.within(1000), () => Promise.resolve()),
  );
  return (await Promise.allSettled(tries)).every(({ status }) => status === 'fulfilled');
}

export const forwarder: Agent<ForwarderParameters> = {
  ...FORWARDER,

  checkHost(_, given) {
    if (findTool('nft') === undefined) throw new OcfError(Ocf.notInstalled, 'nft is not installed');
    for (const { tls } of listRoutes(given)) if (tls) for (const part of KEY_PARTS) readKeyFile(tls, part);
    return Promise.resolve();
  },

  async start(context, given) {
    if (!isRunning(context)) await callWatcher(context, 'ping');
    await context.deadline.until(async () => !isRunning(context) || (await isListening(context, given)), 20);
    if (!isRunning(context) || !(await isListening(context, given)))
      throw new Error(`cannot listen on ${given.master_ip} at nb_forward_port and sb_forward_port`);
    await setRedirection(context, given);
  },

  async stop(context) {
    // A rule that stays does nothing once the VIP has left, and is no reason to fence.
    await setRedirection(context).catch((error: unknown) => context.log.warn(messageOf(error)));
    await killWatcher(context);
  },

  async monitor(context, given) {
    if (!isRunning(context)) return Ocf.notRunning;
    // A reload of the firewall may have flushed the rules.
    await setRedirection(context, given);
    return Ocf.success;
  },

  async background(_, given) {
    const servers = listRoutes(given).map((route) =>
      createForwarder(route).listen(route.ownPort, given.master_ip),
    );
    await Promise.all(servers.map((server) => once(server, 'close')));
  },
};
