import type { Command } from 'commander';
import { Exit } from '../../core/exit';
import { asSentence, formatPage, item, paragraph, section, seeAlso, subsection, verbatim } from './roff';
import { listDescendants, listInputs, listSubcommands, pathOf, readEpilogue } from './tree';

const EXITS: Record<keyof typeof Exit, string> = {
  done: 'Done, or healthy.',
  failed: 'Failed.',
  usage: 'Wrong usage or configuration.',
  refused: 'Refused, with nothing changed. This includes a question with no terminal to ask it on.',
  degraded: 'Degraded.',
};

const VARIABLES = {
  CIB_file: "A saved CIB to work on instead of the cluster, as for Pacemaker's own tools.",
  NO_COLOR: 'Unless empty, turns colour off. Output that does not go to a terminal never has any.',
  BATON_CONFIG: 'The settings file, unless --config names one.',
  BATON_DEBUG: 'Unless empty, an error comes with its stack trace.',
};

const describeInputs = (command: Command): string[] =>
  listInputs(command).flatMap(([term = '', text = '']) =>
    command.parent && term === '-h, --help' ? [] : item(term, text),
  );

/** Indented lines, such as examples, keep their layout. */
function describeEpilogue(command: Command): string[] {
  const blocks = readEpilogue(command).match(/(?:^ .*\n?)+|(?:^\S.*\n?)+/gm) ?? [];
  return blocks.map((block) => (block.startsWith(' ') ? verbatim : paragraph)(block.trimEnd()));
}

function describeCommand(command: Command): string[] {
  const isGroup = listSubcommands(command).length > 0;
  return [
    subsection(`${pathOf(command)} ${command.usage()}`),
    paragraph(asSentence(command.description())),
    ...describeInputs(command),
    // A group's examples are those of its commands, which follow.
    ...(isGroup ? [] : describeEpilogue(command)),
  ];
}

/** baton(1). */
export function formatCommandPage(program: Command, agentPages: string[], date: string): string {
  const summary = program
    .description()
    .replace(/^./, (first) => first.toLowerCase())
    .replace(/\.$/, '');
  return formatPage({ name: program.name(), manual: 1, summary, date }, [
    section('SYNOPSIS'),
    paragraph(`${program.name()} ${program.usage()}`),
    section('DESCRIPTION'),
    paragraph(
      'Run baton on a node of the cluster. A command that changes the cluster shows what it will do, and asks; --yes answers for you, and never waives a safety check.',
    ),
    ...describeEpilogue(program),
    section('OPTIONS'),
    ...describeInputs(program),
    section('COMMANDS'),
    ...listDescendants(program).flatMap(describeCommand),
    section('EXIT STATUS'),
    ...Object.entries(Exit).map(([name, code]) => item(String(code), EXITS[name as keyof typeof Exit])),
    section('ENVIRONMENT'),
    ...Object.entries(VARIABLES).map(([name, text]) => item(name, text)),
    ...seeAlso([...agentPages.map((page) => `${page}(7)`), 'crm_mon(8)', 'pcs(8)', 'ovsdb(7)']),
  ]);
}
