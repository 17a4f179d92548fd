// The first code that the self-contained executable runs. It loads one of the bundles that it carries and
// no other, so that a monitor does not pay for the command line.
import { getAsset } from 'node:sea';
import { Script } from 'node:vm';

/** Launchers of other versions rely on this, while a package is being replaced. */
const AGENT_PREFIX = 'agent:';

// Linux says so of a file that an upgrade has replaced since this process began.
process.execPath = process.execPath.replace(/ \(deleted\)$/, '');

const word = process.argv[2] ?? '';
const agent = word.startsWith(AGENT_PREFIX) ? word.slice(AGENT_PREFIX.length) : undefined;
// The word takes the place of the script, so an agent starts itself again just as it does under Node.js.
if (agent !== undefined) process.argv.splice(1, 1);
const filename = agent === undefined ? 'baton.cjs' : `agents/${agent}.cjs`;

function load(): Script {
  try {
    const cachedData = Buffer.from(getAsset(`${filename}.cache`));
    return new Script(getAsset(filename, 'utf8'), { filename, cachedData });
  } catch {
    process.stderr.write(`ocf-exit-reason:this version of Baton has no agent ${JSON.stringify(agent)}\n`);
    return process.exit(5);
  }
}

/** scripts/package/executable.mjs wraps each bundle in a function of this shape. */
const run = load().runInThisContext() as (load: NodeJS.Require, exports: object, module: object) => void;
run(require, {}, { exports: {} });
