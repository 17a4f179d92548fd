import type { EventKind } from './events';
import type { Invariant } from './invariants';

// What `scripts/simulate.mjs --guards` takes out of the source, one at a time, as it bundles the simulator.
// Those that a random search would take too long to find are in kept.ts.

export interface Edit {
  file: string;
  /** It must be in the file just once. */
  remove: string;
  insert?: string;
}

export interface Guard {
  /** What goes wrong without it. */
  name: string;
  breaks: Invariant;
  /** The events that the search draws on, unless it is blind. */
  kinds: EventKind[];
  edits: Edit[];
}

export const edit = (file: string, remove: string, insert?: string): Edit => ({
  file: `agents/${file}.ts`,
  remove,
  insert,
});
export const never = (file: string, condition: string) => edit(file, `if (${condition})`, 'if (false)');
const guard = (name: string, breaks: Invariant, kinds: EventKind[], ...edits: Edit[]): Guard => ({
  name,
  breaks,
  kinds,
  edits,
});

const DEMOTE = 'member/actions/demote';
const TAKE_STEP = 'member/actions/steps/take-step';
const WATCHER = 'member/actions/watcher/watcher';
const COPYING = 'member/rules/copying';
const FITNESS = 'member/rules/fitness';
const MASTER_STEP = 'member/rules/master-step';
const SCHEMA_MOVE = 'lib/protocol/schema-move';

const IGNORE_REWIND = edit('lib/protocol/rewind', 'const hasEarlier =', 'return false; const hasEarlier =');

export const GUARDS: Guard[] = [
  guard(
    'rule 1: a backup copies on its installed schema',
    'not-converged',
    ['update'],
    edit(TAKE_STEP, 'schemas.get(database.key)', 'member.installed.readSchema(database)'),
  ),
  guard(
    'rule 2: promote converts to schemas that the data has left',
    'schema-moved-back',
    ['update', 'move'],
    edit(SCHEMA_MOVE, 'copy.record.schemas.includes(set)', 'false'),
  ),
  guard(
    'rule 2: promote converts to older schemas',
    'schema-moved-back',
    ['update', 'move'],
    edit(SCHEMA_MOVE, 'renumbered.length > 0', 'false'),
  ),
  guard(
    'rule 2: a conversion that comes out empty is served',
    'write-lost',
    ['update', 'move', 'breakConversions'],
    never('member/actions/steps/convert', '!isDeepStrictEqual(await read(), before)'),
  ),
  guard(
    "rule 3: demote leaves the clients' listener open",
    'write-after-seal',
    ['move'],
    edit(DEMOTE, "remoteFor('clients', database), "),
    edit(DEMOTE, 'dismissClients(limitSilence(member)),', 'undefined,'),
  ),
  guard(
    "rule 3, fault: the last master's clients are not hung up",
    'client-deaf',
    ['move', 'powerCut'],
    edit(WATCHER, 'hangUpOldClients();', '{ round() {} };'),
  ),
  guard(
    'rule 5: northd may write after the seal',
    'write-after-seal',
    ['move'],
    edit(
      DEMOTE,
      "remoteFor('clients', database), remoteFor('local', database)",
      "remoteFor('clients', database)",
    ),
    edit(DEMOTE, 'stopCompanion(member),', 'undefined,'),
    edit(DEMOTE, 'const isSealed =', 'await stopCompanion(member); const isSealed ='),
  ),
  guard(
    'rule 5: the seal does not move the position',
    'write-lost',
    ['standby', 'cut'],
    edit(DEMOTE, 'advanceStep(database.note.record, true)', '{ ...database.note.record }'),
  ),
  guard(
    'rule 5: a backup that drops out is not left behind',
    'not-left-behind',
    ['cut', 'standby'],
    never(MASTER_STEP, 'dropped.length > 0'),
  ),
  guard(
    'rule 5: an erased position is not written again',
    'not-converged',
    ['erasePosition'],
    never(MASTER_STEP, 'erased'),
  ),
  guard(
    'rule 5: the spare term is taken without a word from the others',
    'term-reused',
    ['move', 'powerCut', 'reboot'],
    edit('member/rules/promotion', 'taken < reserved && isSpareTermFree(observed)', 'taken < reserved'),
  ),
  guard(
    'rule 6: demote leaves the floor where it is',
    'write-lost',
    ['cut', 'killWatcher', 'stopPacemaker'],
    edit(DEMOTE, 'sealed && raiseFloorToSeal(member, sealed, demoted)', 'undefined'),
  ),
  guard(
    'rule 6: a copy below the floor is fit',
    'write-lost',
    ['standby', 'stopPacemaker', 'cut'],
    never(FITNESS, '!reaches(within[key], mark)'),
  ),
  guard(
    'rule 6: promote does not check again',
    'write-lost',
    ['move', 'standby', 'cut'],
    edit(
      'member/rules/promotion',
      "{ kind: 'refuse', code: fitness.code, why: fitness.why }",
      "{ kind: 'take-over', term: nextTerm(observed) }",
    ),
  ),
  guard(
    'rule 6: promote does not catch up',
    'write-lost',
    ['move', 'standby', 'cut'],
    edit(FITNESS, 'if (source) catchUp[key] = source.node;'),
  ),
  guard(
    'rule 6, fault: demote passes over failing CIB tools',
    'write-lost',
    ['cut', 'breakTools', 'standby'],
    edit(
      DEMOTE,
      'throw failWithSeal(member, formatUnheldSeal(seal, isMissed ? holders : []), error);',
      'return;',
    ),
  ),
  guard(
    'rule 6, fault: a lagging backup is not named',
    'write-lost',
    ['cut', 'powerCut'],
    edit(WATCHER, 'guardAgainstLag(),'),
  ),
  guard(
    'rule 6: a backup that has left the upstream which named it stays lagging',
    'not-converged',
    ['cut', 'dropSessions', 'convertAhead'],
    edit(MASTER_STEP, ' || hasLeftUpstream(observed, node, positions)'),
  ),
  guard(
    'rule 6: the last backup of a chain stays lagging after its Pacemaker was away',
    'not-converged',
    ['cut', 'maintenance'],
    edit('member/actions/watcher/lag-guard', ' || watched.some(({ node }) => node === report?.source)'),
  ),
  guard(
    'rule 6, fault: dropped records go unnoticed',
    'records-lost',
    ['claim', 'dropRecords'],
    IGNORE_REWIND,
  ),
  guard(
    'rule 6, fault: an old CIB lowers the floor',
    'write-lost',
    ['cut', 'rewindCib', 'powerCut'],
    IGNORE_REWIND,
  ),
  guard(
    'rule 7: the old file is not kept during a copy',
    'copy-destroyed',
    ['cut', 'powerCut'],
    never(TAKE_STEP, "copy && copy.kind !== 'empty'"),
  ),
  guard(
    'rule 7: no file is set aside',
    'copy-destroyed',
    ['cut', 'powerCut'],
    edit(COPYING, '!holdsAllOf(copy, previous, fromMaster)', 'false'),
  ),
  guard(
    'rule 7: a peer listener opens while others point at it',
    'copy-destroyed',
    ['reboot', 'killServer', 'deadDisk'],
    never(COPYING, 'pointing.length > 0'),
  ),
  guard(
    'rule 7, fault: a file with a rotten byte is served',
    'write-lost',
    ['rot'],
    edit('member/actions/daemons/servers', 'if (readable === undefined) return;', 'return;'),
  ),
  guard(
    'rule 7, fault: lost writes are not reported',
    'loss-unreported',
    ['cut', 'powerCut'],
    never('member/actions/files/database-files', 'suspect'),
  ),
  guard(
    'rule 8: an idle member writes to the CIB',
    'not-converged',
    ['mend'],
    edit('member/actions/steps/publish', 'score !== published?.score', 'true'),
  ),
  guard(
    'rule 9, fault: a master left running in maintenance is not asked',
    'two-masters',
    ['maintenance'],
    edit('member/actions/observe/cluster', '!master && !!peer.last', 'false'),
    never(FITNESS, 'unheard'),
  ),
  guard(
    'rule 9: a master left running in maintenance is taken for dead if it is silent',
    'two-masters',
    ['maintenance', 'cut'],
    never(FITNESS, 'unheard'),
  ),
  guard(
    'rule 7: what a backup with no Pacemaker wipes is not kept',
    'copy-destroyed',
    ['maintenance', 'reboot'],
    edit(WATCHER, 'guardAgainstWipes(wake),'),
  ),
  guard(
    'rule 9, fault: a cut-off master keeps its clients',
    'cut-off-master',
    ['partition'],
    edit(WATCHER, 'guardQuorum(wake),'),
  ),
  guard('rule 9: there is no fencing', 'two-masters', ['partition'], {
    file: 'test/simulator/model/pacemaker.ts',
    remove: 'function fence(world: World, node: Node): void {\n  cutPower(world, node);',
    insert: 'function fence(world: World, node: Node): void {',
  }),
  guard(
    'rule 10: a member stays ahead after the request is over',
    'not-converged',
    ['convertAhead'],
    edit('member/rules/ahead', '  !hasSpare(observed, master) &&\n'),
  ),
  guard(
    'claims are not acted on',
    'not-converged',
    ['claim'],
    never('member/actions/watcher/reconcile', 'observation.cluster.hasClaimWork'),
  ),
  guard('a salvage is not heeded', 'not-converged', ['deadDisk', 'cut'], never(FITNESS, 'salvaged === node')),
];
