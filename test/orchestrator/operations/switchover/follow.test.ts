import { describe, expect, test } from 'vitest';
import { fileClaim } from '../../../../orchestrator/backends/pacemaker/claims';
import { followClaim } from '../../../../orchestrator/operations/switchover/follow';
import type { ClaimRequest } from '../../../../schemas/claims';
import { HAS_PACEMAKER } from '../../cib-file';
import { useRunningCib } from './running-cib';

const move = { name: 'switchover', kind: 'switchover', to: 'n2' } as const;
const { signal } = new AbortController();
const follow = (claim: ClaimRequest) =>
  followClaim('ovn', claim, { timeout: 0, signal }, (code) => `; after ${code}`);

describe.skipIf(!HAS_PACEMAKER)("on a CIB file (needs Pacemaker's tools)", () => {
  test('a move that does not arrive halts, and says what is left', async () => {
    useRunningCib();
    await expect(follow(move)).rejects.toMatchObject({
      code: 'released',
      why: 'the claim switchover is gone; after released',
    });
    await fileClaim('ovn', move);
    await expect(follow(move)).rejects.toThrow(/^timed out after 0s: .*; after timed-out$/);
  });

  test('of two claims that a hold overrules, only another hold waits its turn', async () => {
    useRunningCib();
    const later = { name: 'later', kind: 'hold', to: 'n3' } as const;
    for (const claim of [{ name: 'first', kind: 'hold', to: 'n1' } as const, later, move])
      await fileClaim('ovn', claim);
    expect(await follow(later)).toMatchObject({ outcome: 'waiting' });
    await expect(follow(move)).rejects.toThrow(/first.*; after /);
  });
});
