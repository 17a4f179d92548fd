import type { TrialAnswer } from '../../../../schemas/adoption';
import type { Problem } from '../../../../schemas/member-report';
import { refuse, type Refused } from '../../../core/decide/progress';
import { findProblems } from './checks';

/** What was found on one host of a stock bundle. */
export interface Host {
  node: string;
  /** What the bundle's image name stands for there. */
  tagged?: string;
  /** The image of its container. Absent where its member does not run, and so is all that follows. */
  running?: string;
  trial?: TrialAnswer;
  /** For each of the trial's databases: what the running container has at the same paths. */
  present?: { lockId?: string; schemaSha256?: string }[];
  problems: Problem[];
}

const hasSameSchemas = ({ trial }: Host, { present }: Host): boolean =>
  trial?.databases.every(({ schemaSha256 }, at) => schemaSha256 === present?.[at]?.schemaSha256) ?? true;

function listProblems(host: Host, master: Host, hasBackups: boolean): Problem[] {
  const { trial, present, problems } = host;
  if (!trial) return problems;
  const astray = trial.databases.filter(
    ({ lockId }, at) => lockId === undefined || lockId !== present?.[at]?.lockId,
  );
  const found = [...problems, ...trial.problems];
  for (const { file } of astray) {
    const why = `Baton would use ${file}, which is not the running server's file on a storage-mapping`;
    found.push({ code: 'unknown-server', why });
  }
  if (!trial.hasStockAgent)
    found.push({ code: 'no-agent', why: 'the image lacks the stock agent, which runs in it first' });
  if (hasBackups && !hasSameSchemas(host, master)) {
    const why = `the image has other schemas than ${master.node} runs, which the stock agent cannot bear; adopt with the present OVN, and update afterwards`;
    found.push({ code: 'schema-skew', why });
  }
  return found;
}

/**
 * Gives the backups that have yet to show that the new image starts, or every host's reasons to refuse.
 * Where the stock agent has lost its backups in an update, new schemas are allowed, and no backup tries them.
 */
export function judgeHosts(
  hosts: Host[],
  masterNode: string,
): { kind: 'fit'; restart: string[]; converts: boolean } | Refused {
  const master = hosts.find(({ node }) => node === masterNode);
  if (!master) return refuse('no-master', `${masterNode} was not examined`);
  const backups = hosts.filter((host) => host !== master && host.running !== undefined);
  const found = hosts.map(
    (host) => [host.node, { problems: listProblems(host, master, backups.length > 0) }] as const,
  );
  const refused = findProblems(Object.fromEntries(found));
  if (refused) return refused;
  // A backup's trial says nothing of another image.
  const odd = hosts.find(({ tagged }) => tagged !== master.tagged);
  if (odd)
    return refuse('images-differ', `the tag stands for another image on ${odd.node} than on ${master.node}`);
  const converts = !hasSameSchemas(master, master);
  const untried = hosts.filter((host) => host !== master && host.running !== host.tagged);
  return { kind: 'fit', restart: converts ? [] : untried.map(({ node }) => node), converts };
}
