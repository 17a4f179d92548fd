// Each page as a list of Markdown blocks, from the data of orchestrator/cli/definitions.ts.
import { code, codes, markOptions, sentence, table } from './markdown.mjs';

const isAccessOption = ([flags]) => /^--(via|ssh-user|(no-)?sudo|(no-)?config)\b/.test(flags);
const takesAccess = ({ inputs }) => inputs.some(([flags]) => flags.startsWith('--via '));

const formatInputs = (inputs) =>
  table(
    ['Argument or option', 'Meaning'],
    inputs.map(([flags, meaning]) => [code(flags), markOptions(sentence(meaning))]),
  );

/** Its indented lines are examples. */
const formatEpilogue = (epilogue) =>
  (epilogue.replace(/^Examples?:\n/m, '').match(/(?:^ .*\n?)+|(?:^\S.*\n?)+/gm) ?? []).map((block) =>
    block.startsWith(' ')
      ? `\`\`\`sh\n${block.replace(/^ {2}/gm, '').trimEnd()}\n\`\`\``
      : markOptions(block),
  );

function formatCommand(command) {
  const { name, usage, summary, inputs, epilogue } = command;
  const isShared = (input) => input[0].endsWith('--help') || (takesAccess(command) && isAccessOption(input));
  return [
    `## ${name}`,
    code(`${name} ${usage}`),
    sentence(summary) + (takesAccess(command) ? ' It takes the [shared options](#shared-options).' : ''),
    formatInputs(inputs.filter((input) => !isShared(input))),
    ...formatEpilogue(epilogue),
  ];
}

export const formatCommands = (commands) => [
  '# Commands',
  '`baton help COMMAND` and `man baton` give the same text. [Conventions](conventions.md) has the exit codes.',
  commands.map(({ name }) => `[${name.replace('baton ', '')}](#${name.replaceAll(' ', '-')})`).join(' · '),
  '## Shared options',
  'These say how to [reach the cluster](../guide/remote.md) and which [settings](../guide/settings.md) to read.',
  formatInputs(commands.find(takesAccess).inputs.filter(isAccessOption)),
  ...commands.flatMap(formatCommand),
];

const formatAgent = ({ name, summary, parameters, actions }) => [
  `## ${name}`,
  `${code(`ocf:baton:${name}`)}: ${sentence(summary)}`,
  table(
    ['Parameter', 'Default', 'Meaning'],
    parameters.map(({ name, summary, detail = '', required, fallback }) => [
      code(name),
      required ? 'Required' : fallback ? code(fallback) : '',
      `${sentence(summary)} ${detail}`,
    ]),
  ),
  table(
    ['Action', 'Advised timeout', 'Advised interval'],
    actions.map(({ name, role, timeout, interval }) => [
      role ? `${name} (${role})` : name,
      `${timeout} s`,
      interval ? `${interval} s` : '',
    ]),
  ),
];

export const formatParameters = (agents) => [
  '# Agent parameters',
  '`man ocf_baton_AGENT` gives the same text. [Change a parameter](../guide/configure.md#change-a-parameter) says how values are spelled and applied.',
  ...agents.flatMap(formatAgent),
];

export const formatSettings = (settings) => [
  '# The keys of baton.yaml',
  'Every key is optional, and stands for the [option](commands.md) of the same name. [Keep settings in baton.yaml](../guide/settings.md) describes the file.',
  table(
    ['Key', 'Value', 'Meaning', 'Read by'],
    settings.map(({ path, kind, summary, readers }) => [
      code(path.join('.')),
      kind,
      summary,
      path.length === 1 ? 'all' : codes(readers),
    ]),
  ),
  'For editors, the same is published as [a JSON Schema](../baton.schema.json).',
];

export const formatMetrics = (metrics) => [
  '# Metrics',
  'The [controller](../guide/controller.md#metrics) serves these. Every sample also has the label `resource`. A value that is unknown has no sample, and timestamps are seconds since 1970.',
  table(
    ['Metric', 'Labels', 'Value'],
    metrics.map(({ name, labels, help }) => [code(name), codes(labels), help]),
  ),
];
