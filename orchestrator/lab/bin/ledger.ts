// The ledger's client: ledger.cjs ID MILLISECONDS TARGET. It writes until that time is up or its input ends.
import { hostname } from 'node:os';
import * as z from 'zod/mini';
import { Deadline } from '../../../agents/lib/system/deadline';
import { HUB } from '../layout';
import { keepWriting } from '../ledger/client';
import { type LedgerDatabase, LedgerTarget } from '../ledger/databases';
import type { LedgerEvent } from '../ledger/decide/writes';
import { Dialer } from '../ledger/dialer';
import { Listener } from '../ledger/listener';
import { formatWrite } from '../ledger/rows';

const [ledger = '', limit, target = ''] = process.argv.slice(2);
// Outside a lab the address would be someone else's.
if (hostname() !== HUB || !(Number(limit) > 0)) throw new Error("the ledger runs only in a lab's hub");

const { addresses, leaderOnly, databases } = z.parse(LedgerTarget, JSON.parse(target));
const deadline = Deadline.after(Number(limit));
const tell = (event: LedgerEvent): void => console.log(JSON.stringify(event));
process.stdin.resume();

/** Gives the listener's longest deafness. */
async function keepLedger(database: LedgerDatabase): Promise<number> {
  const endpoints = addresses.map((host) => ({ host, port: database.port, tls: database.tls }));
  const listener = new Listener();
  void listener.run(new Dialer(endpoints, database.name, false), database.name, database.receipt.table);
  await keepWriting({
    dialer: new Dialer(endpoints, database.name, leaderOnly),
    database: database.name,
    format: (write) => formatWrite(database, ledger, write),
    goesOn: () => !deadline.passed && !process.stdin.readableEnded,
    report(write) {
      if (write.outcome === 'acknowledged') listener.expect(write.at);
      tell({ key: database.key, write });
    },
  });
  return listener.stop();
}

void Promise.all(databases.map(keepLedger)).then((deafness) => {
  tell({ end: performance.now(), deafness: Math.max(...deafness) });
  process.stdin.destroy();
});
