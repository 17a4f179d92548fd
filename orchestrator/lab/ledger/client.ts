import { setTimeout as sleep } from 'node:timers/promises';
import { Deadline } from '../../../agents/lib/system/deadline';
import { type Endpoint, JsonRpc } from '../../../agents/lib/ovsdb/json-rpc';
import { type Operation, transact, TransactionError } from '../../../agents/lib/ovsdb/transact';
import { chooseWrite, NEW_WRITER, noteOutcome, type SentWrite, type Write } from './decide/writes';

const WRITE_EVERY = 50;
// When the VIP moves, no one closes the old connection, and TCP's own back-off would pass for a pause.
const CONNECT_WITHIN = WRITE_EVERY;
const ANSWER_WITHIN = 500;

interface Client {
  endpoint: Endpoint;
  database: string;
  format: (write: Write) => Operation[];
  goesOn: () => boolean;
  report: (write: SentWrite) => void;
}

/** Sends one write at a time, at most twenty a second, and reconnects after any that is not acknowledged. */
export async function keepWriting({ endpoint, database, format, goesOn, report }: Client): Promise<void> {
  let state = NEW_WRITER;
  let session: JsonRpc | undefined;
  while (goesOn()) {
    const turn = sleep(WRITE_EVERY);
    session ??= await JsonRpc.open(endpoint, Deadline.after(CONNECT_WITHIN)).catch(() => undefined);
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
