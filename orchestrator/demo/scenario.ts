import type { Lab } from '../lab/lab';

export interface Terminal {
  lab: Lab;
  say: (line: string) => void;
  /** Prints a command and its output as it comes, and says whether it succeeded. */
  show: (machine: string, argv: string[]) => Promise<boolean>;
}

/** The parts of the demo that depend on what runs the databases. */
export interface Scenario {
  /** For the step of `setUp`. */
  heading: string;
  /** Resolves once there is a master or a leader, and every member runs. */
  setUp: (terminal: Terminal) => Promise<void>;
  /** Runs `install` on every node, and says whether it got to the end. */
  update: (terminal: Terminal, install: string) => Promise<boolean>;
  /** Says whether the cluster has converged. */
  showStatus: (terminal: Terminal) => Promise<boolean>;
}
