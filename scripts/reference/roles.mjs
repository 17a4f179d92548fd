// The Ansible roles, from the specifications that ansible-doc reads.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { code, codes, sentence, table } from './markdown.mjs';

const formatDescription = (lines) =>
  [lines]
    .flat()
    .join(' ')
    .replace(/\bC\((.*?)\)/g, (_, text) => code(text));

function formatRole(folder, role) {
  const { main } = parse(readFileSync(join(folder, role, 'meta/argument_specs.yml'), 'utf8')).argument_specs;
  return [
    `## ${role}`,
    `${sentence(main.short_description)} ${formatDescription(main.description)}`,
    table(
      ['Variable', 'Type', 'Default', 'Meaning'],
      Object.entries(main.options).map(([name, option]) => [
        code(name),
        option.type,
        option.required ? 'Required' : codes([option.default ?? []].flat()),
        formatDescription(option.description),
      ]),
    ),
  ];
}

export const formatRoles = (folder) => [
  '# Ansible roles',
  'These are the roles of [the collection `baton.ha`](../guide/ansible.md). A playbook takes the variables of the role that it runs.',
  ...readdirSync(folder)
    .sort()
    .flatMap((role) => formatRole(folder, role)),
];
