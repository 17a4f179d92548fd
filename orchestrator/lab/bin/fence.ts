// The lab's fence agent. Pacemaker gives it name=value lines on standard input.
import { text } from 'node:stream/consumers';
import * as z from 'zod/mini';
import { messageOf } from '../../../agents/lib/system/errors';
import { FENCE_AGENT, POWER_SOCKET } from '../layout';
import { askPower, PowerRequest } from '../power';

/** A node that is back before the cluster has heard of its fencing shuts Pacemaker down for good. */
const BOOT_TIME = 3000;
const STATUS_OFF = 2;

const METADATA = `<?xml version="1.0"?>
<resource-agent name="${FENCE_AGENT}" shortdesc="Power switch of Baton's lab">
  <longdesc>Asks the lab's hub to cut a node's link and kill all its processes, or to boot it.</longdesc>
  <parameters>
    <parameter name="action" unique="0" required="0">
      <content type="string" default="reboot"/><shortdesc lang="en">Fencing action</shortdesc>
    </parameter>
    <parameter name="plug" unique="0" required="0">
      <content type="string"/><shortdesc lang="en">The node's name</shortdesc>
    </parameter>
  </parameters>
  <actions>
    <action name="on" automatic="0"/><action name="off"/><action name="reboot"/><action name="status"/>
    <action name="list"/><action name="monitor"/><action name="metadata"/>
  </actions>
</resource-agent>`;

/** By hand it is `fence_baton_lab -o ACTION -n NODE`, like any fence agent. */
async function readOptions(argv: string[]): Promise<Map<string, string | undefined>> {
  if (argv.length > 0) {
    const after = (flag: string): string | undefined => argv.find((_, at) => argv[at - 1] === flag);
    return new Map(Object.entries({ action: after('-o'), plug: after('-n') }));
  }
  const pairs = (await text(process.stdin)).matchAll(/^(\w+)=(.*)$/gm);
  return new Map([...pairs].map(([, name = '', value]) => [name, value]));
}

async function fence(): Promise<number> {
  const options = await readOptions(process.argv.slice(2));
  const asked = options.get('action') ?? 'reboot';
  if (asked === 'metadata') {
    console.log(METADATA);
    return 0;
  }
  const action = z.safeParse(PowerRequest.shape.action, asked === 'monitor' ? 'list' : asked).data;
  if (action === undefined) throw new Error(`unknown action ${asked}`);
  const node = options.get('plug') ?? options.get('port') ?? options.get('nodename') ?? '';
  const switches = await askPower(POWER_SOCKET, { action, node, joinAfter: BOOT_TIME });
  if (asked === 'list') console.log(Object.keys(switches).join('\n'));
  if (asked !== 'status') return 0;
  console.log(`Status: ${switches[node] ? 'ON' : 'OFF'}`);
  return switches[node] ? 0 : STATUS_OFF;
}

fence().then(
  (code) => (process.exitCode = code),
  (error: unknown) => {
    console.error(`${FENCE_AGENT}: ${messageOf(error)}`);
    process.exitCode = 1;
  },
);
