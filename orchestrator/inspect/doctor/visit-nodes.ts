import type { Member } from '../../../schemas/observed';
import type { Observation } from '../../backends/pacemaker/observe';
import { Nodes } from '../../nodes/nodes';
import type { Login } from '../../nodes/ssh';
import { type Answers, splitAnswers } from '../../core/decide/answers';
import type { PortProbe, Visit } from './decide/facts';
import { type NodeSpec, scriptFacts, scriptPortProbes } from './node-script';
import { readFacts, readPortProbe } from './read-facts';

const TIMEOUT = 45_000;

async function ask(node: string, login: Login, script: string): Promise<Answers | { error: string }> {
  const command = `exec 2>/dev/null; export LC_ALL=C PATH=$PATH:/usr/sbin:/sbin\n${script}\necho end:`;
  const answer = await new Nodes(login).ask(node, command, TIMEOUT);
  if ('said' in answer) return splitAnswers(answer.said);
  return { error: answer.began ? answer.error : `cannot log in (see --ssh-user, --sudo): ${answer.error}` };
}

/** Asks every member's node about itself, and then has each one try the others' peer ports. */
export async function visitNodes(
  { cluster, resource }: Observation,
  spec: NodeSpec | undefined,
  login: Login,
): Promise<{ visits: Visit[]; portProbes: PortProbe[] }> {
  async function visit(member: Member): Promise<Visit> {
    const { node } = member;
    const answers = await ask(node, login, scriptFacts(resource, spec));
    if ('error' in answers) return { node, ...answers };
    // Anyone else would take files and rules that they may not read for missing ones.
    if (answers('uid')[0] !== '0') return { node, error: 'the login is not root (see --ssh-user, --sudo)' };
    return { node, facts: readFacts(answers, spec, member) };
  }
  const visits = await Promise.all(cluster.members.map(visit));
  const reached = visits.filter((each) => 'facts' in each);

  async function probe(from: string): Promise<PortProbe[]> {
    const ports = spec?.databases.map(({ peerPort }) => peerPort) ?? [];
    const targets = reached
      .filter(({ node }) => node !== from)
      .flatMap(({ node: to, facts }) => ports.map((port) => ({ to, host: facts.address ?? to, port })));
    if (targets.length === 0) return [];
    const answers = await ask(from, login, scriptPortProbes(targets));
    return targets.map(({ to, port }, index) => {
      const result = 'error' in answers ? 'unknown' : readPortProbe(answers(`probe${index}`)[0]);
      return { from, to, port, result };
    });
  }
  return { visits, portProbes: (await Promise.all(reached.map(({ node }) => probe(node)))).flat() };
}
