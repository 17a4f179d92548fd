import { formatBytes } from '../../../core/decide/bytes';
import { type Checker, finding, listFacts, NO_CONTAINER, onEachNode, unchecked, type Verdict } from './check';
import type { Volume } from './facts';
import { type Mend, runOn } from './mend';

/** Beside each file: the previous copy during a resync, and a compacted and a converted one at promote. */
const COPIES = 3;
/** ovsdb-server lets a file grow to 10 MB before it compacts it. */
const GROWTH = 10e6;

const clearOut = (node: string): Mend => runOn(node, 'rm', '--', 'UNNEEDED_FILES');

function makeRoom(node: string, { kind, device, mount, bytes }: Volume, missing: number): Mend {
  const megabytes = (amount: number): number => Math.ceil(amount / 2 ** 20);
  if (kind === 'lvm')
    return runOn(node, 'lvextend', '--resizefs', '--size', `+${megabytes(missing * 2)}m`, device);
  if (kind === 'tmpfs')
    return runOn(node, 'mount', '-o', `remount,size=${megabytes(bytes + missing * 2)}m`, mount);
  return clearOut(node);
}

/** A member reports a disk that is nearly full, which is all that is known of a node that was not measured. */
const checkReports: Checker = (seen) =>
  seen.cluster.members.flatMap(({ node, report }) => {
    if (listFacts(seen).some((each) => each.node === node && each.facts.files)) return [];
    const short = [report?.unfit, ...(report?.problems ?? [])].find((each) => each?.code.startsWith('disk-'));
    return short ? finding('disk-short', short.why, clearOut(node), node) : [];
  });

const checkVolumes: Checker = (seen) =>
  onEachNode(seen, (node, { files }) => {
    if (!files) return [unchecked('error' in seen.spec ? seen.spec.error : NO_CONTAINER, node)];
    const verdicts: Verdict[] = [];
    const wanted = new Map<string, { volume: Volume; bytes: number }>();
    const total = files.databases.reduce((sum, { bytes = 0 }) => sum + bytes, 0);
    const growth = Math.max(0, (seen.statedBytes ?? 0) - total) / files.databases.length;
    for (const { file, bytes = 0, volume } of files.databases) {
      if (!volume) verdicts.push(unchecked(`the folder of ${file} is missing`, node));
      else {
        const earlier = wanted.get(volume.mount)?.bytes ?? 0;
        wanted.set(volume.mount, { volume, bytes: earlier + (bytes + growth) * COPIES + growth + GROWTH });
      }
    }
    for (const { volume, bytes } of wanted.values()) {
      if (volume.freeBytes >= bytes) continue;
      const why = `${volume.mount} has ${formatBytes(volume.freeBytes)} free, and a resync and a conversion need ${formatBytes(bytes)}`;
      verdicts.push(finding('disk-short', why, makeRoom(node, volume, bytes - volume.freeBytes), node));
    }
    return verdicts;
  });

export const checkDisk: Checker = (seen) => [...checkReports(seen), ...checkVolumes(seen)];
