import { isRaft } from '../../../schemas/observed';
import type { Observation } from '../../backends/pacemaker/observe';
import type { RaftView } from '../../backends/raft/observe';
import type { View } from '../../core/backend';
import type { SnapshotBackend } from './backend';
import { openPacemaker } from './pacemaker';
import { openRaft } from './raft';

export const snapshotBackendOf = (seen: View): SnapshotBackend =>
  isRaft(seen.cluster) ? openRaft(seen as RaftView) : openPacemaker(seen as Observation);
