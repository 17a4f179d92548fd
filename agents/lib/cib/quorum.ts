import { readBoolean } from '../../../schemas/parameter';
import type { Deadline } from '../system/deadline';
import { runTool, ToolError } from '../system/run-tool';
import type { Cib } from './cib';
import { readProperty } from './settings';
import { rootOf } from './xml/tree';

/** Corosync itself takes seconds to notice a loss. */
const FRESH_MILLISECONDS = 200;

/** How `crm_node --quorum` exits as it answers 0, in Pacemaker 2.0 and 2.1.5. In 2.1.9 it succeeds. */
export const NO_QUORUM = 106;

/** The CIB takes writes without quorum, and its own have-quorum lags behind Corosync. */
async function hasQuorum(deadline: Deadline): Promise<boolean> {
  try {
    return (await runTool('crm_node', ['--quorum'], deadline)).trim() === '1';
  } catch (error) {
    if (error instanceof ToolError && error.ending?.code === NO_QUORUM) return false;
    throw error;
  }
}

/**
 * Whether Pacemaker would leave a master in place, or even promote one, in a partition that has no quorum. The floor
 * cannot be written there, and may be out of date, so the members must decline the role themselves.
 */
export const runsWithoutQuorum = (cib: Cib): boolean =>
  readBoolean(rootOf(cib).attributes['have-quorum']) === false &&
  /^(ignore|freeze)$/i.test(readProperty(cib, 'no-quorum-policy') ?? '');

export class NoQuorumError extends Error {}

interface QuorumGuard {
  /** Asks ahead. A yes serves the next `requireQuorum`, if that comes at once. */
  expectWrite: (deadline: Deadline) => void;
  requireQuorum: (deadline: Deadline) => Promise<void>;
}

export function guardByQuorum(): QuorumGuard {
  let early: { answer: Promise<boolean>; fresh: Deadline } | undefined;
  return {
    expectWrite(deadline) {
      const fresh = deadline.within(FRESH_MILLISECONDS);
      early = { answer: hasQuorum(fresh).catch(() => false), fresh };
    },
    async requireQuorum(deadline) {
      const asked = early;
      early = undefined;
      if (asked && (await asked.answer) && !asked.fresh.passed) return;
      if (!(await hasQuorum(deadline))) throw new NoQuorumError('this node has no quorum');
    },
  };
}
