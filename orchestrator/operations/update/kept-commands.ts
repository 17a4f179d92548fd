import * as z from 'zod/mini';
import type { Problem } from '../../../schemas/member-report';
import type { Observed } from '../../../schemas/observed';
import { readRecord, valueOf } from '../../../schemas/record';
import { COMMANDS, type UpdateSettings } from '../../../schemas/update-record';
import { listOnline } from '../../core/decide/members';
import { joinWords } from '../../core/decide/shell-words';
import { Nodes } from '../../nodes/nodes';
import type { Login } from '../../nodes/ssh';
import type { Answer } from '../../nodes/supervised';
import type { Commands } from './decide/intent';

// A command may hold a token, and the CIB is copied far and wide. So an unfinished update's commands lie in a file
// on each node, which only the account that runs them can read. They travel on ssh's standard input.

const KeptCommands = z.object({
  format: z.literal(1),
  id: z.string(),
  run: z.optional(z.string()),
  healthCommand: z.optional(z.string()),
  stopCommand: z.optional(z.string()),
  startCommand: z.optional(z.string()),
  chassisRun: z.optional(z.string()),
});

const pickCommands = (source: Commands): Commands =>
  Object.fromEntries(COMMANDS.map((name) => [name, source[name]]));

/** The script finds `$folder` and `$file` set. */
function askOnline(cluster: Observed, login: Login, script: string): ReturnType<Nodes['askEach']> {
  const locate = `folder=/var/lib/baton; [ "$(id -u)" = 0 ] || folder=$HOME/.local/state/baton
file=$folder/${joinWords([`commands-${cluster.resource}.json`])}`;
  return new Nodes(login).askEach(listOnline(cluster), `${locate}\n${script}`);
}

const listFailures = (answers: (Answer & { node: string })[], code: string, what: string): Problem[] =>
  answers.flatMap((each) => ('error' in each ? { code, why: `${each.node} ${what}: ${each.error}` } : []));

/** Gives the warnings, as does `forgetCommands`. */
export async function keepCommands(cluster: Observed, settings: UpdateSettings): Promise<Problem[]> {
  const { kept: id } = settings;
  if (id === undefined) return [];
  const text = joinWords([JSON.stringify({ format: 1, id, ...pickCommands(settings) })]);
  const write = `mkdir -p "$folder" && umask 077 && rm -f "$file.new" && printf %s ${text} >"$file.new" && sync "$file.new" && mv "$file.new" "$file"`;
  const answers = await askOnline(cluster, settings, write);
  return listFailures(answers, 'command-not-kept', 'has no copy of the command for --resume');
}

/** Empty if no node that answers has them. */
export async function recallCommands(cluster: Observed, settings: UpdateSettings): Promise<Commands> {
  if (settings.kept === undefined) return {};
  const answers = await askOnline(cluster, settings, 'cat "$file"');
  const found = answers
    .map((answer) => ('said' in answer ? valueOf(readRecord(KeptCommands, answer.said)) : undefined))
    .find((each) => each?.id === settings.kept);
  return found ? pickCommands(found) : {};
}

/** A file that another update has written since stays. */
export async function forgetCommands(cluster: Observed, settings: UpdateSettings): Promise<Problem[]> {
  if (settings.kept === undefined) return [];
  const remove = `if grep -qsF -e ${joinWords([JSON.stringify(settings.kept)])} "$file"; then rm "$file"; fi`;
  const answers = await askOnline(cluster, settings, remove);
  return listFailures(answers, 'command-left', 'may keep its copy of the command until the next update');
}
