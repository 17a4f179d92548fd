import type { Command } from 'commander';
import { listSubcommands, pathOf, readExamples } from './tree';

/** For the commands whose own files give none. A test parses every example. */
export const EXAMPLES: Record<string, string[]> = {
  baton: [
    'baton setup --master-ip 192.0.2.10 --cidr-netmask 24',
    'baton status --watch',
    "baton update --run 'apt-get install -y -o Dpkg::Options::=--force-confold ovn-central'",
    'baton help update',
  ],
  'baton install-agents': ['baton install-agents', 'baton install-agents --ocf-root /opt/ocf'],
  'baton setup': [
    'baton setup --master-ip 192.0.2.10 --cidr-netmask 24',
    'baton setup --master-ip 192.0.2.10 --param schema_upgrade=manual --print',
  ],
  'baton status': [
    'baton status',
    'baton status --watch',
    'baton status --json | jq -r .master',
    'baton status --watch --json >> changes.jsonl',
    'CIB_file=cib.xml baton status',
  ],
  'baton switchover': [
    'baton switchover',
    'baton switchover --to n2',
    'baton switchover --from n1 --hold disk-swap',
    'baton switchover --release disk-swap',
  ],
  'baton salvage': ['baton salvage', 'baton salvage n2 --accept-data-loss'],
  'baton member reseed': ['baton member reseed n2'],
  'baton member forget': ['baton member forget n4'],
  'baton history': ['baton history --limit 10'],
  'baton schema diff': [
    'baton schema diff',
    'baton schema diff old/ovn-sb.ovsschema new/ovn-sb.ovsschema',
    'baton schema diff /usr/share/ovn ovn-central.deb',
  ],
  'baton schema rehearse': [
    'baton schema rehearse',
    'baton schema rehearse --node n2',
    'baton schema rehearse new/',
    'baton schema rehearse ovn-central.rpm',
  ],
  'baton config check': ['baton config check', 'baton config check site/baton.yaml'],
  'baton config schema': ['baton config schema > baton.schema.json'],
  'baton lab up': ['baton lab up', 'baton lab up --name trial --schemas old/ --next new/'],
  'baton lab down': ['baton lab down'],
  'baton lab exec': ['baton lab exec n1 pcs status', 'baton lab exec --name trial n2 bash'],
  'baton demo': ['baton demo', 'baton demo --stock', 'baton demo --from old/ --to new/ --logs logs/'],
  'baton completion': [
    'baton completion bash > /etc/bash_completion.d/baton',
    'baton completion zsh > /usr/local/share/zsh/site-functions/_baton',
    'baton completion fish > ~/.config/fish/completions/baton.fish',
  ],
  'baton licenses': ['baton licenses | less'],
};

/** Gives examples to each command that has none. A group shows the first of each of its commands. */
export function addExamples(command: Command): void {
  const subcommands = listSubcommands(command);
  subcommands.forEach(addExamples);
  if (readExamples(command).length > 0) return;
  const examples = EXAMPLES[pathOf(command)] ?? subcommands.flatMap((each) => readExamples(each).slice(0, 1));
  if (examples.length === 0) return;
  const heading = examples.length === 1 ? 'Example:' : 'Examples:';
  command.addHelpText('after', ['', heading, ...examples.map((line) => `  ${line}`)].join('\n'));
}
