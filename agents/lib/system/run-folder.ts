import { join } from 'node:path';

/** The launcher spells this too. */
export const runRoot = (): string => process.env.BATON_RUNDIR ?? '/run/baton';

/** A file that lasts until the node reboots. Its place depends on no parameter, so stop always finds it. */
export const runFile = ({ invocation }: { invocation: { resource: string } }, name: string): string =>
  join(runRoot(), invocation.resource, name);
