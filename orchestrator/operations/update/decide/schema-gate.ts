import { isSameSchemas } from '../../../../schemas/installation';
import type { MemberReport, SchemaId } from '../../../../schemas/member-report';
import type { Member, Observed } from '../../../../schemas/observed';
import type { SetMove, UpdateRecord } from '../../../../schemas/update-record';
import { halt, type Halt } from '../../../core/decide/progress';
import { findEntry, listDone } from '../../../core/update/decide/entries';
import { findMove, isHeldBack, listSchemaChanges } from '../../../core/update/decide/installed';
import type { Step } from './step';

// No hand-over moves the schema unless the conversion has just been rehearsed on the real data.

const isSame = (a: SetMove | undefined, b: SetMove): boolean => a?.from === b.from && a.to === b.to;

const givesConsent = ({ kind }: UpdateRecord): boolean => kind === 'rollback' || kind === 'schema-upgrade';

/** Whether this update would have the schema move by promoting `member`. */
export function wouldConvert(record: UpdateRecord, member: Member): boolean {
  if (!findMove(member)) return false;
  const consents = givesConsent(record) && listDone(record).includes(member.node);
  return consents || member.report?.schemaMove === 'convert';
}

/** Whether the schemas that `member` has installed are what a RAFT cluster is to end with, and are not live yet. */
export const isWanted = (record: UpdateRecord, member: Member): boolean =>
  record.kind !== 'restart' &&
  findMove(member) !== undefined &&
  (givesConsent(record) || record.converting === findMove(member)?.to || !isHeldBack(member, record));

export const rehearse = (record: UpdateRecord, member: Member, move: SetMove): Step => ({
  kind: 'rehearse',
  node: member.node,
  move,
  backwards: record.kind === 'rollback' || (record.converting !== move.to && isHeldBack(member, record)),
});

/** As soon as one node has the new schemas, and while giving up costs least. */
export function checkEarly(cluster: Observed, record: UpdateRecord): Step | undefined {
  for (const member of cluster.members.filter(({ node }) => listDone(record).includes(node))) {
    const move = findMove(member);
    if (!move || isSame(record.rehearsed, move)) continue;
    if (givesConsent(record) || !isHeldBack(member, record)) return rehearse(record, member, move);
    const { before, after } = findEntry(record, member.node) ?? {};
    if (before && after && !isSameSchemas(before, after)) {
      return halt('schema-goes-back', `${member.node} now has schemas that are older than the live ones`);
    }
  }
  return undefined;
}

/** What must come before the master is handed to `successor`. */
export function checkBeforeHandOver(record: UpdateRecord, successor: Member): Step | undefined {
  const move = findMove(successor);
  if (!move || !wouldConvert(record, successor)) return undefined;
  if (!isSame(record.rehearsed, move) || !record.rehearsed?.fresh) return rehearse(record, successor, move);
  return givesConsent(record) && !isSame(record.consented, move) ? { kind: 'consent', move } : undefined;
}

const installedBy = ({ databases }: MemberReport): Record<string, SchemaId | undefined> =>
  Object.fromEntries(Object.entries(databases).map(([key, { installed }]) => [key, installed]));

/** Halts unless `node` has every schema installed, and the same ones as the members updated before it. */
export function checkInstalled(node: string, report: MemberReport, earlier: Member[]): Halt | undefined {
  const [missing] = Object.entries(report.databases).find(([, { installed }]) => !installed) ?? [];
  if (missing !== undefined)
    return halt('no-installed-schema', `the command left ${node} with no ${missing} schema that can be read`);
  for (const other of earlier) {
    if (!other.report) continue;
    const differences = listSchemaChanges(installedBy(other.report), installedBy(report), ' and ').join(', ');
    if (differences)
      return halt('schemas-differ', `${other.node} and ${node} ended with different schemas: ${differences}`);
  }
  return undefined;
}
