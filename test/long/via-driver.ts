// Runs in the hub. Makes one call for each line of input, so that a test can act between two calls.
import { createInterface } from 'node:readline';
import { addition } from '../../agents/lib/cib/changes';
import type { Cib } from '../../agents/lib/cib/cib';
import { element } from '../../agents/lib/system/xml';
import { patchCib, readCib } from '../../orchestrator/backends/pacemaker/cib';
import type { ToolError } from '../../orchestrator/nodes/tool-call';
import { avoidGateway, findGateway, runTool, setGateway } from '../../orchestrator/nodes/tools';

let seen: Cib;

const calls = {
  via: (host) => setGateway(host, {}),
  read: async () => void (seen = await readCib()),
  patch: (id) => patchCib(seen, [addition(seen, 'crm_config', element('cluster_property_set', { id }))]),
  avoid: avoidGateway,
  run: runTool,
  die: () => process.kill(process.pid, 'SIGKILL'),
};

async function serve() {
  for await (const line of createInterface(process.stdin)) {
    const [name, ...args] = JSON.parse(line);
    let answer: object;
    try {
      answer = { value: await calls[name](...args) };
    } catch (error) {
      const { message, exitCode, stdout } = error as ToolError;
      answer = { error: message, exitCode, stdout };
    }
    console.log(JSON.stringify({ ...answer, gateway: findGateway() }));
  }
}

void serve();
