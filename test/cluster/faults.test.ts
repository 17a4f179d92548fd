import { faultsNamed } from '../faults/catalogue';
import { testEachFault } from '../faults/each-fault';

// A telling few; `npm run test:faults` runs them all.
testEachFault(
  faultsNamed(
    'a power cut of all nodes',
    "a freeze of the master's sb",
    'a kill in the middle of a conversion',
  ),
);
