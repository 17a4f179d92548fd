import { existsSync } from 'node:fs';
import { installFile } from './agents';

/** needrestart restarts each unit that holds a replaced program, and what an agent starts is in Pacemaker's. */
export const NEEDRESTART = {
  path: '/etc/needrestart/conf.d/baton.conf',
  text: `# Baton's daemons are in pacemaker.service. Restarting it, or Corosync under it, would stop all that
# this node runs. \`baton restart\` restarts the databases, one node at a time.
$nrconf{override_rc}{qr(^(pacemaker|pacemaker_remote|corosync)\\.service$)} = 0;
`,
};

/** Says whether the file was missing. One that is there is the operator's to edit. */
export function holdNeedrestart(dryRun: boolean): boolean {
  const { path, text } = NEEDRESTART;
  if (existsSync(path)) return false;
  if (!dryRun) installFile({ path, content: Buffer.from(text), mode: 0o644 });
  return true;
}
