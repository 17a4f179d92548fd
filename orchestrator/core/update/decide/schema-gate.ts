import { isSameSchemas } from '../../../../schemas/installation';
import type { MemberReport } from '../../../../schemas/member-report';
import type { Member, Observed } from '../../../../schemas/observed';
import { hashSchemas } from '../../../../schemas/schema-consent';
import type { SetMove, UpdateRecord } from '../../../../schemas/update-record';
import { findEntry, listDone } from './entries';
import { halt, type Step } from './step';

// No hand-over moves the schema unless the conversion has just been rehearsed on the real data.

export const hashReported = ({ databases }: MemberReport, which: 'live' | 'installed'): string =>
  hashSchemas(Object.entries(databases).map(([key, database]) => [key, database[which]]));

/** From the schemas that a member runs to those that it has installed, if they differ. */
export function findMove({ report }: Member): SetMove | undefined {
  if (!report || Object.values(report.databases).some(({ live, installed }) => !live || !installed))
    return undefined;
  const move = { from: hashReported(report, 'live'), to: hashReported(report, 'installed') };
  return move.from === move.to ? undefined : move;
}

const isSame = (a: SetMove | undefined, b: SetMove): boolean => a?.from === b.from && a.to === b.to;

const givesConsent = ({ kind }: UpdateRecord): boolean => kind === 'rollback' || kind === 'schema-upgrade';

export const isHeldBack = ({ report }: Member): boolean =>
  report?.schemaMove === 'left-before' || report?.schemaMove === 'older';

/** Whether this update would have the schema move by promoting `member`. */
export function wouldConvert(record: UpdateRecord, member: Member): boolean {
  if (!findMove(member)) return false;
  const consents = givesConsent(record) && listDone(record).includes(member.node);
  return consents || member.report?.schemaMove === 'convert';
}

const rehearse = (record: UpdateRecord, member: Member, move: SetMove): Step => ({
  kind: 'rehearse',
  node: member.node,
  move,
  backwards: record.kind === 'rollback' || isHeldBack(member),
});

/** As soon as one node has the new schemas, and while giving up costs least. */
export function checkEarly(cluster: Observed, record: UpdateRecord): Step | undefined {
  for (const member of cluster.members.filter(({ node }) => listDone(record).includes(node))) {
    const move = findMove(member);
    if (!move || isSame(record.rehearsed, move)) continue;
    if (givesConsent(record) || !isHeldBack(member)) return rehearse(record, member, move);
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
