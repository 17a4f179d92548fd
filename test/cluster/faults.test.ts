import { faultsNamed } from '../faults/catalogue';
import { testEachFault } from '../faults/each-fault';

// A telling one; `npm run test:faults` runs them all.
testEachFault(faultsNamed('a power cut of all nodes'));
