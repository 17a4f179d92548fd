import type { Floor } from '../../../../schemas/floor';
import { connectTarget } from '../../../lib/ovsdb/targets';
import type { Observed } from '../../../lib/protocol/observed';
import type { Step } from '../../../lib/protocol/step';
import { isSuspect } from '../../rules/forks';
import { advanceStep, openTerm } from '../../rules/promotion';
import {
  control,
  follow,
  park,
  restartOnFile,
  restartOnPrevious,
  setListeners,
  writeConnections,
  writeEmptyFile,
  writeNotes,
} from '../daemons/servers';
import {
  dropPrevious,
  forgetDamage,
  keepAsPrevious,
  readPrevious,
  archiveFile,
  setAsideSuspect,
} from '../files/database-files';
import { noteEvent } from '../history/events';
import { forDatabases, type Member } from '../member';
import { peerEndpoint, withPeer } from '../observe/peers';
import { invalidateObservations } from '../observe/cluster';
import { undoConversion } from './convert';
import { beginAttempt, startProxy } from './go-ahead';

async function startCopy(
  member: Member,
  observed: Observed,
  { keys, source: node, proxy }: Step & { kind: 'copy' },
): Promise<void> {
  const source = observed.peers.find((peer) => peer.node === node);
  if (!source) throw new Error(`${node} is not a member`);
  const { deadline } = member;
  // All schemas first: a source that has begun to give one large copy answers nothing else.
  const served = new Map(
    await forDatabases(member, keys, (database) =>
      withPeer(member, source, database, async (session) => {
        return [database.key, await session.readSchema(deadline.within(20_000))] as const;
      }),
    ),
  );
  const schemas = proxy ? beginAttempt(member, observed, source, served, proxy) : served;
  if (!schemas) return;
  await setListeners(member, ['peer'], false);
  await forDatabases(member, keys, async (database) => {
    const schema = schemas.get(database.key);
    const copy = observed.databases.find(({ key }) => key === database.key)?.copy;
    if (copy && copy.kind !== 'empty') keepAsPrevious(member, database, copy);
    await restartOnFile(member, database, writeEmptyFile(member, database, schema));
    if (!readPrevious(member, database)) forgetDamage(member, database);
    const endpoint = peerEndpoint(source, database);
    const target = proxy
      ? await startProxy(member, database, endpoint, schema)
      : connectTarget(endpoint.host, endpoint.port, database.tls);
    await follow(member, database, { node, target });
  });
}

async function reclaim(
  member: Member,
  observed: Observed,
  { keys, reseed, why }: Step & { kind: 'reclaim' },
): Promise<void> {
  await setListeners(member, ['clients', 'peer'], false);
  const kept = await forDatabases(member, keys, async (database) => {
    await park(member, database);
    const { copy, fileLost } = observed.databases.find(({ key }) => key === database.key) ?? {};
    return copy?.kind === 'empty' || fileLost
      ? []
      : archiveFile(member, database, 'set-aside', database.file, 'link');
  });
  const result = `parked to copy afresh; kept ${kept.flat().join(' and ') || 'nothing'}`;
  noteEvent(member, { who: 'agent', what: reseed ? 'set-aside' : 'active', why, result });
  if (reseed) await member.store.clearReseed(member.deadline);
}

/** A node that has just been cut off still seems to have quorum, until a write has failed to go round the ring. */
export async function writeReservation({ store, deadline }: Member, floor: Floor): Promise<void> {
  await store.writeFloor(floor, deadline);
  await store.requireQuorum(deadline);
}

async function takeNewTerm(member: Member, { databases }: Observed, floor: Floor): Promise<void> {
  await writeReservation(member, floor);
  const term = { term: floor.term, tag: member.randomHex(4), newHistory: '', schemaSets: [] };
  await writeNotes(
    member,
    databases,
    (database) => database.note && { ...database.note, record: openTerm(database, databases, term) },
  );
}

/** Carries out one step. Each may be cut short anywhere: the next observation shows what is left to do. */
export async function takeStep(member: Member, observed: Observed, step: Step): Promise<void> {
  if (step.kind === 'rest' || step.kind === 'wait' || step.kind === 'resign') return;
  invalidateObservations(member);
  const { log } = member;
  const what =
    step.kind === 'listen' ? `${step.open ? 'open' : 'close'} the ${step.listener} listener` : step.kind;
  log.info(`${what}: ${step.why}`);

  switch (step.kind) {
    case 'listen':
      await setListeners(member, [step.listener], step.open);
      return;
    case 'park':
      await forDatabases(member, step.keys, (database) => park(member, database));
      return;
    case 'reclaim':
      await reclaim(member, observed, step);
      return;
    case 'undo-conversion':
      await undoConversion(member);
      return;
    case 'rewrite-file':
      await forDatabases(member, step.keys, (database) =>
        control(member, database, (server) => server.compact(database.name)),
      );
      return;
    case 'copy':
      await startCopy(member, observed, step);
      return;
    case 'drop-previous':
      for (const database of member.spec.databases.filter(({ key }) => key === step.key)) {
        const { copy, previous } = observed.databases.find(({ key }) => key === step.key) ?? {};
        const suspect = copy && previous && isSuspect(previous, copy) ? previous : undefined;
        const kept = dropPrevious(member, database, step.setAside, suspect);
        // The history tells of a suspect once it is known to be worth it.
        if (kept !== undefined && !suspect)
          noteEvent(member, { who: 'agent', what: 'set-aside', why: step.why, result: `kept ${kept}` });
      }
      return;
    case 'restore-previous':
      await forDatabases(member, [step.key], (database) => {
        const { copy } = observed.databases.find(({ key }) => key === step.key) ?? {};
        if (copy && step.setAside)
          setAsideSuspect(member, database, database.file, copy, new Date(member.clock.now()));
        return restartOnPrevious(member, database);
      });
      return;
    case 'advance-step':
    case 'note-followers':
      await writeNotes(member, observed.databases, ({ note }) => {
        if (!note) return undefined;
        const record = step.kind === 'advance-step' ? advanceStep(note.record, false) : note.record;
        return { ...note, record, followers: step.followers };
      });
      return;
    case 'new-term':
      await takeNewTerm(member, observed, step.floor);
      return;
    case 'write-connection':
      await writeConnections(member);
      return;
    case 'write-floor':
      await member.store.writeFloor(step.floor, member.deadline);
  }
}
