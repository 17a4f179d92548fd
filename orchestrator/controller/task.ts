import type { Holdings } from '../../schemas/controller';
import type { ControllerSettings } from '../../schemas/controller-parameters';
import type { Login } from '../nodes/ssh';

/** What a task gives back. `dueIn` is in milliseconds, and Infinity for never. */
export interface Outcome {
  dueIn: number;
  done?: string[];
  notes?: string[];
  error?: string;
  holdings?: Holdings;
}

export const loginOf = ({ ssh_user, sudo }: ControllerSettings): Login => ({ sshUser: ssh_user, sudo });
