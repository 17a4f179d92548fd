import { Attempt } from '../../../../schemas/ahead';
import { readRecord, valueOf } from '../../../../schemas/record';
import type { NetworkEndpoint } from '../../../lib/ovsdb/json-rpc';
import type { Observed, Peer } from '../../../lib/protocol/observed';
import type { DatabaseSpec } from '../../../lib/protocol/spec';
import type { ProxyUse } from '../../../lib/protocol/step';
import { messageOf } from '../../../lib/system/errors';
import { runFile } from '../../../lib/system/run-folder';
import { remoteOf } from '../../rules/peers';
import { control } from '../daemons/servers';
import { archiveFile } from '../files/database-files';
import type { Member } from '../member';

// Rule 10: see rules/ahead.ts.

const WAKE_MILLISECONDS = 60_000;

const attemptFile = (member: Member): string => runFile(member, 'ahead');

export const readAttempt = (member: Member): Attempt | undefined =>
  valueOf(readRecord(Attempt, member.files.read(attemptFile(member))));

/** Gives the schemas to copy on, by key. Gives nothing, with no file touched, if they cannot be followed on. */
export function beginAttempt(
  member: Member,
  { databases, ahead }: Observed,
  source: Peer,
  served: Map<string, unknown>,
  use: ProxyUse,
): Map<string, unknown> | undefined {
  const note = (failure?: string): void =>
    member.files.replace(attemptFile(member), JSON.stringify({ format: 1, until: ahead?.until, failure }));
  note();
  if (use !== 'convert') return served;
  const differs = ({ key }: DatabaseSpec): boolean =>
    databases.some((each) => each.key === key && each.installed?.hash !== remoteOf(source, key)?.live.hash);
  const schemas = new Map(served);
  try {
    for (const database of member.spec.databases.filter(differs)) {
      schemas.set(database.key, member.installed.readSchema(database));
      member.proxies.check(served.get(database.key), schemas.get(database.key));
    }
  } catch (error) {
    member.log.warn(`cannot convert ahead: ${messageOf(error)}`);
    note(messageOf(error));
    return undefined;
  }
  const time = new Date(member.clock.now());
  for (const database of member.spec.databases) {
    const how = served.has(database.key) ? 'link' : 'copy';
    archiveFile(member, database, 'before-conversion', database.file, how, time);
  }
  return schemas;
}

/** Parking ends the stream too, and that is no news: a hand-over may be under way. */
async function wakeUnlessParked(started: Member, database: DatabaseSpec): Promise<void> {
  const member = { ...started, deadline: started.clock.after(WAKE_MILLISECONDS) };
  const status = await control(member, database, (server) => server.syncStatus(database.name));
  if (status.writable || status.target === member.proxies.targetOf(database))
    await member.processes.callWatcher('wake', member.deadline);
}

/** Gives the target for the server to follow. */
export async function startProxy(
  member: Member,
  database: DatabaseSpec,
  source: NetworkEndpoint,
  schema: unknown,
): Promise<string> {
  await member.proxies.start(database, source, schema, (error) => {
    if (error !== undefined) member.log.warn(`the proxy of ${database.key} failed: ${messageOf(error)}`);
    wakeUnlessParked(member, database).catch(() => undefined);
  });
  return member.proxies.targetOf(database);
}
