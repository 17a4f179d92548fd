// The ledger's client: ledger.cjs ID MILLISECONDS. It writes until that time is up or its input ends.
import { hostname } from 'node:os';
import { Deadline } from '../../../agents/deadline';
import { OVN_DATABASES } from '../../../agents/ovndb-layout';
import { HUB, VIP } from '../layout';
import { keepWriting } from '../ledger/client';
import type { LedgerEvent } from '../ledger/event';
import { formatWrite, SHAPES } from '../ledger/rows';

const [ledger = '', limit] = process.argv.slice(2);
// Outside a lab the VIP would be someone else's address.
if (hostname() !== HUB || !(Number(limit) > 0)) throw new Error("the ledger runs only in a lab's hub");

const deadline = Deadline.after(Number(limit));
const tell = (event: LedgerEvent): void => console.log(JSON.stringify(event));
process.stdin.resume();

void Promise.all(
  OVN_DATABASES.map(({ key, name }) =>
    keepWriting({
      endpoint: { host: VIP, port: SHAPES[key].port },
      database: name,
      format: (write) => formatWrite(SHAPES[key], ledger, write),
      goesOn: () => !deadline.passed && !process.stdin.readableEnded,
      report: (write) => tell({ key, write }),
    }),
  ),
).then(() => {
  tell({ end: performance.now() });
  process.stdin.destroy();
});
