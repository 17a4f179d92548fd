import type { MemberSpec } from '../../../../agents/lib/protocol/spec';
import type { AnyCheck, Diagnosis } from '../../../../schemas/doctor';
import type { Observed } from '../../../../schemas/observed';
import type { NodeFacts, PortProbe, Visit } from './facts';
import type { Mend } from './mend';

// What the checks of the nodes decide on, and what every check gives back.

export interface CheckInput {
  cluster: Observed;
  /** A bundle's. `engine` is `podman` or `docker`. */
  container?: { engine: string; image: string };
  /** Why not, if the parameters cannot be read. */
  spec: MemberSpec | { error: string };
  /** Why not, if no node was asked. */
  visits: Visit[] | { skipped: string };
  portProbes: PortProbe[];
  /** What the operator says the databases hold, or will. */
  statedBytes?: number;
}

export type Verdict =
  | { kind: 'finding'; code: string; node?: string; why: string; mend?: Mend }
  | { kind: 'unchecked'; node?: string; why: string };

/** Each check's verdicts, in the order of the checks. */
export interface Examination extends Pick<Diagnosis, 'resource' | 'agent' | 'failover'> {
  results: [AnyCheck, Verdict[]][];
}

export type Checker = (seen: CheckInput) => Verdict[];

export function finding(code: string, why: string, mend: Mend | undefined, node?: string): Verdict {
  return { kind: 'finding', code, node, why, mend };
}

export const unchecked = (why: string, node?: string): Verdict => ({ kind: 'unchecked', node, why });

export const NO_CONTAINER = "the bundle's container is not running there";

export const listFacts = ({ visits }: CheckInput): { node: string; facts: NodeFacts }[] =>
  'skipped' in visits ? [] : visits.filter((visit) => 'facts' in visit);

/** Judges each node that answered, and says which did not. */
export function onEachNode(
  { visits }: CheckInput,
  judge: (node: string, facts: NodeFacts) => Verdict[],
): Verdict[] {
  if ('skipped' in visits) return [unchecked(visits.skipped)];
  return visits.flatMap((visit) =>
    'error' in visit ? unchecked(visit.error, visit.node) : judge(visit.node, visit.facts),
  );
}
