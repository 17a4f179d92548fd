import { join } from 'node:path';
import * as z from 'zod/mini';
import { OVN_DATABASES } from '../../../agents/lib/ovsdb/ovn-layout';
import { messageOf } from '../../../agents/lib/system/errors';
import { AGENT, OCF_ROOT } from '../../../schemas/names';
import type { RaftBackend } from '../../backends/raft/backend';
import { requireServer } from '../../backends/raft/files';
import { onMember } from '../../backends/raft/node-script';
import type { RaftView } from '../../backends/raft/observe';
import { type Answers, splitAnswers } from '../../core/decide/answers';
import { Refusal } from '../../core/exit';
import type { Nodes } from '../../nodes/nodes';
import type { Listening } from './decide/listeners';
import { SERVER_UNITS } from './node-steps';

// What a migration asks the nodes, without changing them.

export interface Needs {
  /** By database key: a path that leads to the file. */
  files: Record<string, string>;
  agents: string[];
  tools: string[];
  /** As `HOST/PORT`. Nothing need listen there yet, since a refusal shows that no firewall is in the way. */
  ports: string[];
}

const EXAMINE = `PATH=$PATH:/usr/sbin
for unit in ovn-central ovn-northd ${SERVER_UNITS}; do
  [ -e "/lib/systemd/system/$unit.service" ] && systemctl show --property=LoadState "$unit" >/dev/null 2>&1 || echo "no-unit:$unit"
done
for unit in ${SERVER_UNITS}; do
  systemctl is-active --quiet "$unit" || echo "idle:$unit"
  [ "$(systemctl is-enabled "$unit")" = masked ] || echo "unmasked:$unit"
done
! systemctl is-active --quiet ovn-northd || echo northd:active
echo "name:$(crm_node --name 2>/dev/null)"
for tool in $1; do command -v "$tool" >/dev/null || echo "missing:$tool"; done
for port in $2; do
  said=$(timeout 3 bash -c ': <"/dev/tcp/$0"' "$port" 2>&1) || case $said in *refused*) ;; *) echo "blocked:\${port%/*} port \${port#*/}" ;; esac &
done
wait
shift 2
bytes=0
for pair; do
  file=$(readlink -m -- "\${pair#*=}") usual=$data/ovn\${pair%%=*}_db.db
  echo "file:$file"
  [ ! -e "$usual" ] || [ "$usual" -ef "$file" ] || echo "rival:$usual"
  bytes=$((bytes + $(stat -c %s -- "$file")))
  [ $(($(stat -f -c '%a * %S' -- "$file"))) -gt $((2 * bytes)) ] || echo "full:\${file%/*}"
done
echo "bytes:$bytes"`;

export async function examineNode(shell: Nodes, node: string, needs: Needs): Promise<Answers> {
  const agents = needs.agents.map((name) => join(OCF_ROOT, 'resource.d', AGENT.provider, name));
  const files = Object.entries(needs.files).map((pair) => pair.join('='));
  const script = onMember(
    `[ "$(id -u)" = 0 ] || fail 'it must be root (see --ssh-user, --sudo)'\n${EXAMINE}`,
    [[...needs.tools, ...agents].join(' '), needs.ports.join(' '), ...files],
  );
  return splitAnswers(await shell.read(node, script).catch(refuseUnreached(node)));
}

export const refuseUnreached =
  (node: string) =>
  (error: unknown): never => {
    throw new Refusal({ code: 'no-login', why: `cannot ask ${node}: ${messageOf(error)}` });
  };

const Selected = z.tuple([
  z.object({ rows: z.array(z.object({ target: z.string() })) }),
  z.object({
    rows: z.array(z.object({ private_key: z.string(), certificate: z.string(), ca_cert: z.string() })),
  }),
]);

/** Has a database's leader run a transaction, and gives its answer. */
export async function askLeader(
  raft: RaftBackend,
  seen: RaftView,
  key: string,
  operations: object[],
): Promise<unknown> {
  const { leader = '' } = seen.cluster.raft.databases.find((each) => each.key === key) ?? {};
  const transaction = [OVN_DATABASES.find((each) => each.key === key)?.name, ...operations];
  const args = [requireServer(seen, leader, key).paths.socket, JSON.stringify(transaction)];
  const text = 'ovsdb-client -t 60 --no-leader-only transact "unix:$1" "$2"';
  return JSON.parse(await raft.read(seen, leader, { text, args }));
}

export async function readListening(raft: RaftBackend, seen: RaftView, key: string): Promise<Listening> {
  const selects = Object.entries({
    Connection: ['target'],
    SSL: ['private_key', 'certificate', 'ca_cert'],
  }).map(([table, columns]) => ({ op: 'select', table, where: [], columns }));
  const [connections, ssl] = z.parse(Selected, await askLeader(raft, seen, key, selects));
  return { targets: connections.rows.map(({ target }) => target), keys: ssl.rows[0] };
}
