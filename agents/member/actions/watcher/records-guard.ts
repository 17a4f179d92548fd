import { RECORDS_RESTORED } from '../../../../schemas/history';
import { readAhead } from '../../../lib/protocol/ahead';
import { mergeRecords } from '../../../lib/protocol/rewind';
import { keepRecords, readOwnRecords } from '../files/own-records';
import { noteEvent } from '../history/events';
import type { Member } from '../member';
import { type Check, oneAtATime } from './checks';

/** A container does not see the saved CIB, and asks this often. */
const BLIND_MILLISECONDS = 5000;
const CIB_MILLISECONDS = 10_000;

/** Says whether it had to repair them. */
async function keepOrRestore(member: Member, tries = 3): Promise<boolean> {
  const { store, invocation } = member;
  const deadline = member.clock.after(CIB_MILLISECONDS);
  const found = await store.readRecords(deadline);
  if (!found || !keepRecords(member, found.records).rewound) return false;
  const { cib, records } = found;
  const merged = mergeRecords(records, readOwnRecords(member), invocation.resource);
  try {
    await store.replaceRecords(cib, merged, deadline);
  } catch (error) {
    // Every node tries at once, and only the first one's change fits the CIB.
    if (tries > 1) return keepOrRestore(member, tries - 1);
    throw error;
  }
  const changed = Object.keys({ ...records, ...merged }).filter((name) => records[name] !== merged[name]);
  const kinds = new Set(changed.map((name) => name.split('-')[1]));
  noteEvent(member, {
    who: 'agent',
    what: RECORDS_RESTORED,
    why: "the CIB was replaced by one that lacked Baton's latest records",
    result: `restored from this node's copy: ${[...kinds].sort().join(', ')}`,
  });
  return true;
}

/** The file spares the processor, for which a hand-over may be waiting, but may be behind the live CIB. */
function keepFromFile(member: Member): boolean {
  const saved = member.store.readSaved();
  return saved !== undefined && (!saved.configured || !keepRecords(member, saved.records).rewound);
}

/** Keeps this node's copy of the records current, and repairs the CIB from it. No notification tells of a request to convert ahead, so this does. */
export function guardRecords(wake: () => void): Check {
  const look = oneAtATime("keep Baton's records");
  let seen: number | undefined;
  let request: number | undefined;
  return {
    round({ member }) {
      const written = member.store.savedAt();
      const version = written ?? Math.floor(member.clock.now() / BLIND_MILLISECONDS);
      if (version === seen) return;
      look(member, async () => {
        if (!keepFromFile(member) && (await keepOrRestore(member))) wake();
        seen = version;
        const ahead = readAhead(readOwnRecords(member), member.invocation.resource, member.clock.now());
        if (ahead?.until !== request) wake();
        request = ahead?.until;
      });
    },
  };
}
