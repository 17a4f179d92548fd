import { formatRows, groupSuspects, nameKeptSet, type Verdict } from '../../../../schemas/lost-writes';
import type { Database, Observed } from '../../../lib/protocol/observed';
import type { DatabaseSpec } from '../../../lib/protocol/spec';
import type { Step } from '../../../lib/protocol/step';
import { codeOf, messageOf } from '../../../lib/system/errors';
import { approachSuspect } from '../../rules/forks';
import { hasMaster } from '../../rules/incidents';
import { lacksVip } from '../daemons/clients';
import { type Labelled, listSuspects, readPromotions, writeLabel, writePromotions } from '../files/suspects';
import { noteEvent } from '../history/events';
import { type Member, whileLocked } from '../member';

// After a crash, the new master tells where it forked, and each other member finds out what its old files hold beyond
// that. It takes seconds, so it runs beside the watcher's other work, without the lock, and gives way to a hand-over.

const FORKS_KEPT = 2;
/** How long a master is given to tell of its fork. An older Baton never does. */
const PATIENCE_MILLISECONDS = 120_000;
const PAUSE_MILLISECONDS = 2000;
const LOCK_MILLISECONDS = 60_000;

interface Search {
  member: Member;
  observed: Observed;
  signal: AbortSignal;
}

const locked = (member: Member, work: () => void): Promise<void> =>
  whileLocked(member, member.clock.after(LOCK_MILLISECONDS), () => Promise.resolve().then(work));

/** Says whether there is news for the report. */
async function notePromotion(
  { member, signal }: Search,
  spec: DatabaseSpec,
  { note }: Database,
): Promise<boolean> {
  const known = readPromotions(member, spec);
  if (!note || known?.led === note.record.at.tag) return false;
  const { at, forks } = note.record;
  // After a seal, the positions tell.
  const fresh =
    forks[0]?.sealed === false
      ? await member.storage.readFork(spec, note.record, signal).catch((error: unknown) => {
          signal.throwIfAborted();
          member.log.warn(`cannot find the fork in ${spec.file}: ${messageOf(error)}`);
          return { tag: at.tag, marks: [] };
        })
      : [];
  writePromotions(member, spec, {
    format: 1,
    led: at.tag,
    forks: [fresh, known?.forks ?? []].flat().slice(0, FORKS_KEPT),
  });
  return !Array.isArray(fresh);
}

const listSets = (member: Member): Labelled[][] =>
  groupSuspects(member.spec.databases.flatMap((spec) => listSuspects(member, spec)));

function tell(member: Member, suspect: Labelled, verdict: Verdict): void {
  const [first = suspect] =
    listSets(member).find((set) => set.some(({ file }) => file === suspect.file)) ?? [];
  const set = nameKeptSet(first.stamp, 'set-aside', member.store.node);
  const { key } = suspect;
  const rows = formatRows(verdict);
  const why =
    verdict.holds === 'lost'
      ? `the old file of ${key} holds writes that the next master lacked, to these rows: ${rows}`
      : `the old file of ${key} may hold writes that the next master lacked${rows && `; rows that differ: ${rows}`}`;
  noteEvent(member, { who: 'agent', what: 'lost-writes', why, result: `kept ${set}` });
}

/** Says whether the watcher should look again. */
async function examine(
  search: Search,
  spec: DatabaseSpec,
  database: Database,
  suspect: Labelled,
): Promise<boolean> {
  const { member, observed, signal } = search;
  const { stamp, file, label } = suspect;
  // Linking the file to the shelf changed its ctime.
  const isOverdue = Math.abs(member.clock.now() - member.files.stat(file).ctimeMs) > PATIENCE_MILLISECONDS;
  const approach = approachSuspect(observed, database, label, isOverdue);
  if (approach.kind === 'leave') return false;
  if (approach.kind === 'wait') return member.clock.sleep(PAUSE_MILLISECONDS, signal).then(() => true);

  const hadFork = approach.kind === 'compare' && approach.fork !== undefined;
  const verdict: Verdict =
    approach.kind === 'clear'
      ? { holds: 'nothing', rows: {} }
      : await member.storage.findLostWrites(file, spec, approach, signal).catch((error: unknown) => {
          signal.throwIfAborted();
          if (codeOf(error) === 'ENOENT') throw error;
          member.log.warn(`cannot compare ${file}: ${messageOf(error)}`);
          return { holds: 'unknown', rows: {} };
        });
  await locked(member, () => {
    writeLabel(member, spec, stamp, { ...label, ...verdict, hadFork });
    if (verdict.holds !== 'nothing' && verdict.holds !== label.holds) tell(member, suspect, verdict);
  });
  return true;
}

/** A set stays whole while any of its files must stay, so that it can be restored. */
function dropCleared(member: Member): boolean {
  const cleared = listSets(member)
    .filter((set) => set.every(({ label }) => label.holds === 'nothing'))
    .flat();
  for (const { file } of cleared) {
    member.files.remove(file);
    member.log.info(`dropped ${file}, which holds nothing that the cluster lacks`);
  }
  return cleared.length > 0;
}

async function searchOnce(search: Search): Promise<void> {
  const { member, observed, signal } = search;
  const pairs = member.spec.databases.flatMap((spec) =>
    observed.databases.filter(({ key }) => key === spec.key).map((database) => [spec, database] as const),
  );
  // Before the first wait: `observed` says nothing about a file that is set aside later.
  const suspects = pairs.flatMap((pair) =>
    listSuspects(member, pair[0]).map((suspect) => [...pair, suspect] as const),
  );
  const news: boolean[] = [];
  for (const pair of pairs) news.push(await notePromotion(search, ...pair));
  for (const suspect of suspects) news.push(await examine(search, ...suspect));
  news.push(dropCleared(member));
  signal.throwIfAborted();
  if (news.includes(true)) await member.processes.callWatcher('wake', member.clock.after(LOCK_MILLISECONDS));
}

export interface LostWriteSearch {
  /** For each of the watcher's looks. It returns at once. What is cancelled, or fails, begins again at a later look. */
  resume: (member: Member, observed: Observed, step: Step) => void;
  cancel: () => void;
}

export function searchLostWrites(): LostWriteSearch {
  let running: AbortController | undefined;
  const cancel = (): void => running?.abort();
  function resume(member: Member, observed: Observed, step: Step): void {
    const isMaster = observed.databases.some(({ note }) => note);
    const isServed = isMaster ? !lacksVip(member) : hasMaster(observed);
    if (!isServed) cancel();
    // A backup in sync has every new copy, and so has set all of its old files aside.
    if (!isServed || running || step.kind !== 'rest' || (!isMaster && step.code !== 'in-sync')) return;
    const { signal } = (running = new AbortController());
    void searchOnce({ member, observed, signal })
      .catch((error: unknown) => {
        if (!signal.aborted) member.log.warn(`cannot look for lost writes: ${messageOf(error)}`);
      })
      .finally(() => (running = undefined));
  }

  return { resume, cancel };
}
