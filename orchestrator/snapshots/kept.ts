import { messageOf } from '../../agents/lib/system/errors';
import { type DatabaseSpec, positionColumnOf } from '../../agents/lib/protocol/spec';
import { DATA_FOLDERS } from '../../agents/lib/ovsdb/ovn-layout';
import { nameKeptSet } from '../../schemas/lost-writes';
import type { Problem } from '../../schemas/member-report';
import type { View } from '../core/backend';
import { findMember, listSuspectSets } from '../core/decide/members';
import type { Login } from '../nodes/ssh';
import { groupKept, type Kept } from './decide/kept-sets';
import { readStamp } from './decide/names';
import type { Found } from './found';
import { snapshotBackendOf } from './backends/choose';
import { EXPLAINED } from '../nodes/stream';
import { Nodes } from '../nodes/nodes';
import type { Host } from './locations/decide/status';
import { findThisNode, listHosts } from './locations/open';

// The files that promote keeps before it converts, and those that are set aside for another copy.

const SHELVES = ['before-conversion', 'set-aside'];
const LIST_LIMIT = 15_000;

/** Only OVN's own files have a common path. This machine may be outside the cluster, with another OVN or none. */
const scriptLocate = ([database]: DatabaseSpec[]): string => `locate() {
  for folder in "\${1%/*}" ${database?.commonPath === undefined ? '' : DATA_FOLDERS.join(' ')}; do
    if [ -e "$folder/\${1##*/}" ]; then set -- "$folder/\${1##*/}"; break; fi
  done
  readlink -m -- "$1"
}
`;

/** Is given each database's file, and prints a line for each that was kept of it. */
const LIST = `index=0
for file; do
  file=$(locate "$file"); own=\${file%/*}/baton
  [ ! -e "$own" ] || [ -x "$own" ] || { echo "$own is closed to $(id -un): see --sudo" >&2; exit ${EXPLAINED}; }
  for shelf in ${SHELVES.join(' ')}; do
    for kept in "$own/$shelf"/????????T??????.???Z-"\${file##*/}"; do
      name=\${kept##*/}
      [ -L "$kept" ] || [ ! -f "$kept" ] || echo "$index $shelf \${name%%-*} $(stat -c '%s %.3Y' -- "$kept")"
    done
  done
  index=$((index + 1))
done`;

/** The database's file, the shelf, and the stamp. */
const GET = 'file=$(locate "$1"); exec cat -- "${file%/*}/baton/$2/$3-${file##*/}"';

/** The shelf, then each database's file and stamp. */
const REMOVE = `shelf=$1; shift
while [ $# -gt 0 ]; do
  file=$(locate "$1"); rm -f -- "\${file%/*}/baton/$shelf/$2-\${file##*/}" || exit
  shift 2
done`;

interface KeptFile extends Kept {
  database: DatabaseSpec;
  shelf: string;
  bytes: number;
}

const pathOf = ({ file, commonPath }: DatabaseSpec): string => commonPath ?? file;

function readLine(line: string, databases: DatabaseSpec[]): KeptFile[] {
  const [index, shelf = '', stamp = '', bytes, seconds] = line.split(' ');
  const [database, time] = [databases[Number(index)], Date.parse(readStamp(stamp) ?? '')];
  if (!database || Number.isNaN(time)) return [];
  const written = Math.round(Number(seconds) * 1000);
  return [{ key: database.key, time, written, database, shelf, stamp, bytes: Number(bytes) }];
}

function describeSet(shell: Nodes, node: string, shelf: string, files: KeptFile[]): Found {
  const stamp = files[0]?.stamp ?? '';
  const byKey = files.toSorted((a, b) => (a.key < b.key ? -1 : 1));
  const contents = byKey.map(({ key, database }) => ({
    key,
    name: database.name,
    file: key,
    table: database.globalTable,
    column: positionColumnOf(database),
  }));
  const locate = scriptLocate(files.map(({ database }) => database));
  async function* read(key: string): AsyncGenerator<Buffer> {
    const args = files.flatMap((file) =>
      file.key === key ? [pathOf(file.database), shelf, file.stamp] : [],
    );
    yield* (await shell.start(node, { text: locate + GET, args })).read();
  }
  async function remove(): Promise<void> {
    const args = [shelf, ...files.flatMap((file) => [pathOf(file.database), file.stamp])];
    await shell.read(node, { text: locate + REMOVE, args });
  }
  return {
    name: nameKeptSet(stamp, shelf, node),
    location: null,
    places: [node],
    created: readStamp(stamp) ?? '',
    reason: shelf,
    bytes: files.reduce((sum, { bytes }) => sum + bytes, 0),
    databases: byKey.map(({ key }) => key),
    copies: [{ place: node, contents, read }],
    remove,
  };
}

export async function findKept(seen: View, access: Login): Promise<{ found: Found[]; problems: Problem[] }> {
  const backend = snapshotBackendOf(seen);
  const shell = new Nodes(access, await findThisNode());
  const problems: Problem[] = [];
  const look = async ({ node, online }: Host): Promise<Found[]> => {
    try {
      if (!online) throw new Error('it is offline');
      const { databases } = backend.specify(node);
      const text = scriptLocate(databases) + LIST;
      const said = await shell.read(node, { text, args: databases.map(pathOf), patience: LIST_LIMIT });
      const files = said.split('\n').flatMap((line) => readLine(line, databases));
      const suspects = listSuspectSets(findMember(seen.cluster, node));
      return SHELVES.flatMap((shelf) => {
        const shelved = files.filter((file) => file.shelf === shelf);
        return groupKept(shelved, shelf === 'set-aside' ? suspects : []).map((set) =>
          describeSet(shell, node, shelf, set),
        );
      });
    } catch (error) {
      const why = `the files that ${node} has kept were not looked at: ${messageOf(error)}`;
      problems.push({ code: 'node-unread', why });
      return [];
    }
  };
  const found = await Promise.all((backend.specify().hasFiles ? listHosts(seen) : []).map(look));
  return { found: found.flat(), problems };
}
