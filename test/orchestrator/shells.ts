import { hasProgram } from './cli/terminal/pty';

/** The login shells that this machine has. */
export const SHELLS = ['sh', 'bash', 'zsh', 'tcsh', 'fish'].filter(hasProgram);
