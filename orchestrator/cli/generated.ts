// What the build derives from the definitions of the commands and the agents. No program loads this.
import { formatLauncher } from '../../agents/node/profiles';
import { AGENTS, PACKAGED_EXECUTABLE } from '../operations/install/agents';
import { NEEDRESTART } from '../operations/install/needrestart';
import { formatAgentPage, nameAgentPage } from './help/agent-page';
import { formatCommandPage } from './help/command-page';
import { COMPLETION_SCRIPTS } from './help/completion-scripts';
import { buildProgram } from './program';

/** Each file's path in the build, and its text. `date` is for the man pages, as YYYY-MM-DD. */
export function generateFiles(date: string): [string, string][] {
  return [
    ['man/baton.1', formatCommandPage(buildProgram(), AGENTS.map(nameAgentPage), date)],
    [`system${NEEDRESTART.path}`, NEEDRESTART.text],
    ...AGENTS.flatMap((agent): [string, string][] => [
      [`man/${nameAgentPage(agent)}.7`, formatAgentPage(agent, date)],
      [`launchers/${agent.name}`, formatLauncher(agent, { program: PACKAGED_EXECUTABLE })],
    ]),
    ...Object.entries(COMPLETION_SCRIPTS).map(([shell, text]): [string, string] => [
      `completions/baton.${shell}`,
      text,
    ]),
  ];
}
