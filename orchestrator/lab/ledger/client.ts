import { setTimeout as sleep } from 'node:timers/promises';
import { Deadline } from '../../../agents/lib/system/deadline';
import type { JsonRpc } from '../../../agents/lib/ovsdb/json-rpc';
import { type Operation, transact, TransactionError } from '../../../agents/lib/ovsdb/transact';
import { chooseWrite, NEW_WRITER, noteOutcome, type SentWrite, type Write } from './decide/writes';
import { ANSWER_WITHIN, type Dialer } from './dialer';

const WRITE_EVERY = 50;

interface Client {
  dialer: Dialer;
  database: string;
  format: (write: Write) => Operation[];
  goesOn: () => boolean;
  report: (write: SentWrite) => void;
}

/** Sends one write at a time, at most twenty a second, and reconnects after any that is not acknowledged. */
export async function keepWriting({ dialer, database, format, goesOn, report }: Client): Promise<void> {
  let state = NEW_WRITER;
  let session: JsonRpc | undefined;
  while (goesOn()) {
    const turn = sleep(WRITE_EVERY);
    if (session && dialer.isDeposed(session)) {
      session.close();
      session = undefined;
    }
    session ??= await dialer.dial();
    if (session) {
      const write = chooseWrite(state);
      const outcome = await transact(session, database, format(write), Deadline.after(ANSWER_WITHIN)).then(
        () => 'acknowledged' as const,
        (error: unknown) => (error instanceof TransactionError ? 'refused' : 'in-doubt'),
      );
      report({ ...write, outcome, at: performance.now() });
      state = noteOutcome(state, write, outcome);
      if (outcome !== 'acknowledged') {
        session.close();
        session = undefined;
      }
    }
    await turn;
  }
  session?.close();
}
