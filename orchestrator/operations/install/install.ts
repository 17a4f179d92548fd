import { codeOf, messageOf } from '../../../agents/lib/system/errors';
import type { AgentsResult } from '../../../schemas/deployment';
import { OCF_ROOT } from '../../../schemas/names';
import { CommandError, Exit } from '../../core/exit';
import { AGENTS, installFile, planAgent } from './agents';
import { holdNeedrestart } from './needrestart';

export function installAgents(ocfRoot: string, dryRun: boolean): AgentsResult {
  const agents = AGENTS.map((agent) => {
    const { launcher, stale } = planAgent(agent, ocfRoot);
    try {
      if (!dryRun) stale.forEach(installFile);
    } catch (error) {
      const advice = codeOf(error) === 'EACCES' ? '; run this as root' : '';
      throw new CommandError(Exit.failed, `cannot install into ${ocfRoot}: ${messageOf(error)}${advice}`);
    }
    return { agent: `ocf:baton:${agent.name}`, file: launcher, changed: stale.length > 0 };
  });
  // Another root is not the one that this machine's Pacemaker runs.
  const held = ocfRoot === OCF_ROOT && holdNeedrestart(dryRun);
  return { changed: held || agents.some(({ changed }) => changed), agents };
}
