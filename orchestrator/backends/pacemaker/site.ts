import { basename, join } from 'node:path';
import { DATA_FOLDERS } from '../../../agents/lib/ovsdb/ovn-layout';
import { Deadline } from '../../../agents/lib/system/deadline';
import { ClientList } from '../../../schemas/master-note';
import type { Observed } from '../../../schemas/observed';
import type { HandOver } from '../../../schemas/pause';
import { readRecord, valueOf } from '../../../schemas/record';
import { splitAnswers } from '../../core/decide/answers';
import { listHandOvers, readTerm } from '../../core/decide/hand-overs';
import type { Site } from '../../core/decide/pause';
import { joinWords } from '../../core/decide/shell-words';
import { isLive, isRemote, runTool } from '../../nodes/tools';
import { readCib } from './cib';
import { mergeHistories } from './history/read';
import { specifyOnHost } from './host-files';
import type { Observation } from './observe';
import { isSet } from './resource';

// What a pause is estimated from, and what it came to. Neither is worth a failure, so nothing here throws.

const READ_MILLISECONDS = 5000;
/** A promotion's events wait for the new master's watcher. */
const HISTORY_MILLISECONDS = 3000;
const POLL_MILLISECONDS = 200;

/** Every member has the databases, and keeps the master's list of clients beside one. So this node's files will do. */
async function measureDatabases(seen: Observation): Promise<Pick<Site, 'databases' | 'probeMilliseconds'>> {
  const { databases, hasFiles, clientProbeMilliseconds } = specifyOnHost(seen);
  if (!hasFiles || !isLive()) return { databases: [] };
  // From outside, this machine does not tell where the gateway's OVN has its files.
  const folders = isRemote() && !isSet(seen.resource) ? DATA_FOLDERS : [];
  const script = databases.map(({ file }, at) => {
    const places = [file, ...folders.map((folder) => join(folder, basename(file)))];
    return `for file in ${joinWords(places)}; do [ -e "$file" ] && break; done
echo "size${at}:$(stat -L -c %s "$file")"
echo "clients:$(cat "\${file%/*}/baton/\${file##*/}.clients.json")"`;
  });
  const said = await runTool('sh', [], { input: script.join('\n'), timeout: READ_MILLISECONDS });
  const answers = splitAnswers(said);
  const clients = valueOf(readRecord(ClientList, answers('clients').find(Boolean)));
  const measured = databases.map(({ clientPort }, at) => ({
    bytes: Number(answers(`size${at}`)[0]) || undefined,
    clients: clients?.[String(clientPort)]?.length,
  }));
  return { databases: measured, probeMilliseconds: clientProbeMilliseconds };
}

export async function readSite(seen: Observation): Promise<Site> {
  return {
    isBundle: seen.resource.parent.kind === 'bundle',
    ...(await measureDatabases(seen).catch(() => ({ databases: [] }))),
    handOvers: listHandOvers(mergeHistories(seen.cib, seen.resource.id).events),
  };
}

/** The latest that any member's data has reached, or 0. The floor's own may be reserved ahead. */
function findTerm({ members }: Observed): number {
  const databases = members.flatMap(({ report }) => Object.values(report?.databases ?? {}));
  return Math.max(0, ...databases.map(({ position }) => position?.term ?? 0));
}

/** Those between two looks at the cluster. Terms tell them from the others, whatever the clocks say. */
export async function awaitHandOvers(before: Observed, after: Observed): Promise<HandOver[]> {
  const [first, last] = [findTerm(before), findTerm(after)];
  if (first === 0 || first >= last) return [];
  const deadline = Deadline.after(HISTORY_MILLISECONDS);
  const events = await deadline
    .poll(async () => {
      const { events: all } = mergeHistories(await readCib(), after.resource);
      return deadline.passed || all.some((each) => readTerm(each) === last) ? all : undefined;
    }, POLL_MILLISECONDS)
    .catch(() => undefined);
  return listHandOvers(events ?? []).filter(({ term }) => term > first && term <= last);
}
