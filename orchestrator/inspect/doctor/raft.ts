import * as z from 'zod/mini';
import type { DatabaseSpec, KeyFiles } from '../../../agents/lib/protocol/spec';
import { messageOf } from '../../../agents/lib/system/errors';
import { RaftCheck } from '../../../schemas/doctor';
import type { Member } from '../../../schemas/observed';
import { readRecord, valueOf } from '../../../schemas/record';
import type { RaftBackend } from '../../backends/raft/backend';
import { onMember, UNIT_SETTINGS } from '../../backends/raft/node-script';
import type { RaftView } from '../../backends/raft/observe';
import { splitAnswers } from '../../core/decide/answers';
import { checkCertificates } from './decide/certificates';
import type { CheckInput, Examination, Verdict } from './decide/check';
import { checkDisk } from './decide/disk';
import type { NodeFacts } from './decide/facts';
import * as checks from './decide/raft';
import { listCertificates, type NodeSpec, scriptFiles, scriptManagers } from './node-script';
import { readFacts } from './read-facts';

/** Its arguments are the units that a boot must start. */
const UNITS = `for unit; do systemctl is-enabled "$unit" | grep -qx enabled || echo "disabled:$unit"; done
for name in ${UNIT_SETTINGS.join(' ')}; do grep -qs '^[^#]*-cluster-local-addr=' "$etc/$name" && echo "settings:$etc/$name"; done
read -r pid <"$run/ovn-northd.pid" && tr '\\0' '\\n' <"/proc/$pid/cmdline" | sed -n 's/^--ovn.b-db=/northd-remote:/p'`;

const SslRows = z.tuple([
  z.object({ rows: z.array(z.object({ certificate: z.string(), ca_cert: z.string() })) }),
]);

/** The last of a server's options by either of its names. */
function findOption(words: string[], long: string, short: string): string | undefined {
  const values = words.flatMap((word, at) => {
    if (word.startsWith(`${long}=`)) return word.slice(long.length + 1);
    return word === long || word === short ? (words[at + 1] ?? []) : [];
  });
  return values.at(-1);
}

/** Unless it is given files, ovn-ctl has a server take their names from its SSL table. */
async function findKeys(
  raft: RaftBackend,
  seen: RaftView,
  member: Member,
  database: DatabaseSpec,
): Promise<KeyFiles | undefined> {
  const { words = [], paths } = member.raft?.servers[database.key] ?? {};
  const given = [findOption(words, '--certificate', '-c'), findOption(words, '--ca-cert', '-C')];
  const select = { op: 'select', table: 'SSL', where: [], columns: ['certificate', 'ca_cert'] };
  const args = [
    '-t',
    '10',
    '--no-leader-only',
    'query',
    `unix:${paths?.socket ?? ''}`,
    JSON.stringify([database.name, select]),
  ];
  const said = given.some((each) => each?.startsWith('db:'))
    ? await raft.read(seen, member.node, { text: 'ovsdb-client "$@"', args })
    : undefined;
  const row = valueOf(readRecord(SslRows, said))?.[0].rows[0];
  const stored = [row?.certificate, row?.ca_cert];
  const [certificate, caCertificate] = given.map((each, at) => (each?.startsWith('db:') ? stored[at] : each));
  if (!certificate || !caCertificate) return undefined;
  return { privateKey: '', certificate, caCertificate };
}

interface Visited {
  spec: NodeSpec;
  facts: NodeFacts;
  units: checks.UnitFacts;
}

async function visit(raft: RaftBackend, seen: RaftView, member: Member): Promise<Visited> {
  const { servers = {}, unreached } = member.raft ?? {};
  if (unreached !== undefined) throw new Error(unreached);
  const common = raft.specify(seen);
  const databases = await Promise.all(
    common.databases.map(async (each) => ({
      ...each,
      ...servers[each.key]?.paths,
      tls: await findKeys(raft, seen, member, each),
    })),
  );
  const spec = { ...common, databases, certificates: listCertificates({ ...common, databases }) };
  // Debian's units of the databases are started by ovn-central.
  const units = Object.values(servers).flatMap(
    ({ unit }) => unit?.replace(/^ovn-ovsdb-server-.*/, 'ovn-central') ?? [],
  );
  const script = ['exec 2>/dev/null', UNITS, ...scriptManagers(spec), scriptFiles(spec, true)].join('\n');
  const answers = splitAnswers(
    await raft.read(seen, member.node, onMember(script, [...new Set(units)], 45_000)),
  );
  return {
    spec,
    facts: readFacts(answers, spec, member),
    units: {
      settings: answers('settings'),
      disabled: answers('disabled'),
      northdRemotes: answers('northd-remote'),
    },
  };
}

/** `skipped` says why the nodes are asked nothing but what their servers say. */
export async function examineRaft(
  raft: RaftBackend,
  name: string | undefined,
  statedBytes: number | undefined,
  skipped: string | undefined,
): Promise<Examination> {
  const seen = await raft.observe(name);
  const { cluster } = seen;
  const visits = await Promise.all(
    cluster.members.map(async (member) => ({
      member,
      found: skipped ?? (await visit(raft, seen, member).catch(messageOf)),
    })),
  );
  const units = visits.map(
    ({ member, found }) => [member.node, typeof found === 'string' ? found : found.units] as const,
  );
  const own = { cluster, units: Object.fromEntries(units), statedBytes };
  /** Each member has keys and folders of its own. */
  const onEach = (check: (input: CheckInput) => Verdict[]): Verdict[] =>
    visits.flatMap(({ member: { node, role }, found }): Verdict[] => {
      if (typeof found === 'string') return [{ kind: 'unchecked', node, why: found }];
      if (role === 'stopped' && check === checkCertificates)
        return [
          { kind: 'unchecked', node, why: 'its servers are stopped, so their certificates are unknown' },
        ];
      return check({
        cluster,
        spec: found.spec,
        visits: [{ node, facts: found.facts }],
        portProbes: [],
        statedBytes,
      });
    });
  const verdicts = {
    voters: checks.checkVoters(own),
    timer: checks.checkTimer(own),
    founding: checks.checkFounding(own),
    schemas: checks.checkSchemas(own),
    units: checks.checkBoot(own),
    northd: checks.checkNorthd(own),
    certificates: onEach(checkCertificates),
    disk: onEach(checkDisk),
  };
  const timers = cluster.raft.databases.flatMap(({ electionTimer }) => electionTimer ?? []);
  return {
    resource: cluster.resource,
    agent: cluster.agent,
    results: RaftCheck.options.map((check) => [check, verdicts[check]]),
    failover: {
      ...{
        tokenMilliseconds: null,
        consensusMilliseconds: null,
        fencingDelays: [],
        pastFencingMilliseconds: [],
      },
      detectionMilliseconds: timers.length > 0 ? Math.max(...timers) : null,
    },
  };
}
