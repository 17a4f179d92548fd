import type { Argument, Command, Option } from 'commander';
import { OvndbParameters } from '../../../schemas/ovndb-parameters';
import { describeParameters } from '../../../schemas/parameter';

export interface Completion {
  /** With `files` and `folders`, the shell finds the candidates. */
  kind: 'words' | 'files' | 'folders';
  candidates: { word: string; description?: string }[];
}

interface Place {
  command: Command;
  /** How many of the command's arguments are already there. */
  given: number;
  optionsEnded: boolean;
  /** The option that waits for its value. */
  awaiting?: Option;
}

const FILES: Completion = { kind: 'files', candidates: [] };

const offer = (candidates: Completion['candidates']): Completion => ({ kind: 'words', candidates });

const optionsOf = (command: Command): Option[] => command.createHelp().visibleOptions(command);

const findOption = (command: Command, word: string): Option | undefined =>
  optionsOf(command).find(({ long, short }) => word === long || word === short);

const argumentAt = ({ registeredArguments: all }: Command, at: number): Argument | undefined =>
  all[at] ?? all.find(({ variadic }) => variadic);

function pass(place: Place, word: string): Place {
  const { command, given, optionsEnded, awaiting } = place;
  if (awaiting) return { ...place, awaiting: undefined };
  if (!optionsEnded && word.startsWith('-')) {
    const option = findOption(command, word);
    return { ...place, optionsEnded: word === '--', awaiting: option?.required ? option : undefined };
  }
  if (given === 0 && command.commands.length > 0) {
    if (word === 'help') return place;
    const below = command.commands.find((each) => each.name() === word);
    if (below) return { command: below, given: 0, optionsEnded };
  }
  return { ...place, given: given + 1 };
}

/** `placeholder` is what help shows for the value. */
function completeValue(placeholder: string, { argChoices }: Option | Argument): Completion {
  if (argChoices) return offer(argChoices.map((word) => ({ word })));
  if (placeholder === 'dir') return { kind: 'folders', candidates: [] };
  if (placeholder === 'name=value') {
    const parameters = describeParameters(OvndbParameters);
    return offer(parameters.map(({ name, summary }) => ({ word: `${name}=`, description: summary })));
  }
  return placeholder === 'file' || placeholder === 'path' ? FILES : offer([]);
}

const completeOption = (option: Option): Completion =>
  completeValue(/<(.*)>/.exec(option.flags)?.[1] ?? '', option);

function completeAt({ command, given, optionsEnded, awaiting }: Place, typed: string): Completion {
  if (awaiting) return completeOption(awaiting);
  const options = offer(
    optionsOf(command).map(({ long = '', description }) => ({ word: long, description })),
  );
  if (!optionsEnded && typed.startsWith('-')) return options;
  const help = command.createHelp();
  const subcommands = help.visibleCommands(command);
  if (given === 0 && subcommands.length > 0) {
    return offer(
      subcommands.map((each) => ({ word: each.name(), description: help.subcommandDescription(each) })),
    );
  }
  const argument = argumentAt(command, given);
  const takesFiles = command.registeredArguments.some(({ description }) =>
    /^a [\w ]*\bfile\b/.test(description),
  );
  if (argument) return takesFiles ? FILES : completeValue(argument.name(), argument);
  return optionsEnded || subcommands.length > 0 ? offer([]) : options;
}

/** `words` follow `baton`, and the last is the one being typed. It never asks the cluster, which may hang. */
export function complete(program: Command, words: string[]): Completion {
  const typed = words.at(-1) ?? '';
  const place = words.slice(0, -1).reduce(pass, { command: program, given: 0, optionsEnded: false });
  const { kind, candidates } = completeAt(place, typed);
  return { kind, candidates: candidates.filter(({ word }) => word.startsWith(typed)) };
}
