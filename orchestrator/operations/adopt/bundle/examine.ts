import { TrialAnswer, type TrialRequest } from '../../../../schemas/adoption';
import { isKeptOut } from '../../../../schemas/observed';
import type { Observation } from '../../../backends/pacemaker/observe';
import { isRunning } from '../../../core/decide/members';
import { joinWords } from '../../../core/decide/shell-words';
import { callNode } from '../../../nodes/baton';
import { Nodes } from '../../../nodes/nodes';
import type { Host } from '../decide/images';
import { TRIAL_COMMAND } from '../options';
import type { Goal } from '../run';
import { failureOn, HOST_TIMEOUT, HostError, inContainer, nameContainer, runOnHost } from './hosts';

/** Prints the lock's device and inode if a process holds it open, and the schema's hash. */
const LOOK = [
  'id=-',
  'for open in /proc/[0-9]*/fd/*; do if [ "$open" -ef "$1" ]; then id=$(stat -c %d:%i "$1"); break; fi; done',
  'echo "$id" $(sha256sum < "$2")',
].join('; ');

interface Examination extends Goal {
  seen: Observation;
  image: string;
}

/** Runs the image's own `baton` beside the container on `node`, with its volumes and its OVN variables. */
async function tryImage(
  { seen, login, image, resource, parameters, provider }: Examination,
  node: string,
  addresses?: Record<string, string>,
): Promise<TrialAnswer> {
  const container = nameContainer(seen, node);
  const request: TrialRequest = { format: 1, resource, node, parameters, provider, addresses };
  const options = ['--rm', '--pull=never', '--network=host', '--user=0', '--entrypoint=env'];
  const launcher = [
    `${inContainer(container, 'env')} | sed -n '/^OV[NS]_/p' |`,
    joinWords(['podman', 'run', ...options, `--volumes-from=${container}:ro`, '--env-file=/dev/stdin']),
    joinWords(['--', image]),
  ].join(' ');
  const call = { command: TRIAL_COMMAND, request, answer: TrialAnswer, timeout: HOST_TIMEOUT, launcher };
  const reply = await callNode(new Nodes(login), node, call);
  if ('value' in reply) return reply.value;
  throw failureOn(node, reply);
}

async function examineHost(examination: Examination, node: string, runs: boolean): Promise<Host> {
  const { seen, login, image } = examination;
  const container = nameContainer(seen, node);
  const host: Host = { node, problems: [] };
  const inspect = (kind: string, field: string, name: string): Promise<string> =>
    runOnHost(node, login, joinWords(['podman', kind, 'inspect', `--format={{.${field}}}`, '--', name]));
  let stage = { code: 'no-image', why: `cannot find the image ${image}` };
  try {
    host.tagged = await inspect('image', 'Id', image);
    if (!runs) return host;
    stage = { code: 'node-failed', why: `cannot look into ${container}` };
    host.running = await inspect('container', 'Image', container);
    const looking = stage;
    stage = { code: 'no-agent', why: `${image} must be tagged on an image with this version of Baton` };
    const trial = await tryImage(examination, node);
    stage = looking;
    const looks = trial.databases.map(({ lock, schemaFile }) =>
      inContainer(container, 'sh', '-c', LOOK, 'sh', lock, schemaFile),
    );
    const lines = (await runOnHost(node, login, looks.join(' && '))).split('\n');
    const present = lines
      .map((line) => line.split(' '))
      .map(([lockId, schemaSha256]) => ({ lockId, schemaSha256 }));
    return { ...host, trial, present };
  } catch (error) {
    if (!(error instanceof HostError)) throw error;
    return { ...host, problems: [{ ...stage, why: `${stage.why} (${error.message})` }] };
  }
}

/** Changes nothing, on the hosts or in their containers. */
export async function examineHosts(examination: Examination): Promise<Host[]> {
  const { cluster } = examination.seen;
  const hosts = await Promise.all(
    cluster.members.map((member) =>
      examineHost(examination, member.node, isRunning(member) && !isKeptOut(cluster, member.node)),
    ),
  );
  if (hosts.some(({ problems, trial }) => problems.length > 0 || trial?.problems.length)) return hosts;
  const addresses = Object.fromEntries(
    hosts.flatMap(({ node, trial }) => (trial?.address ? [[node, trial.address]] : [])),
  );
  return Promise.all(
    hosts.map(async (host) =>
      host.trial ? { ...host, problems: (await tryImage(examination, host.node, addresses)).problems } : host,
    ),
  );
}
