import { isRaft } from '../../../schemas/observed';
import type { Observation } from '../../backends/pacemaker/observe';
import type { RaftView } from '../../backends/raft/observe';
import type { View } from '../../core/backend';
import type { Holdings } from './holdings';
import { openPacemaker } from './pacemaker';
import { openRaft } from './raft';

export const holdingsOf = (seen: View): Holdings =>
  isRaft(seen.cluster) ? openRaft(seen as RaftView) : openPacemaker(seen as Observation);
