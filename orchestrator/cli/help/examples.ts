import type { Command } from 'commander';
import { listSubcommands, pathOf, readExamples } from './tree';

/** By command. A test parses every example. */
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
  'baton doctor': [
    'baton doctor',
    'baton doctor --via n1 --ssh-user admin --sudo',
    'CIB_file=cib.xml baton doctor --database-size 60MB --json',
  ],
  'baton chassis': ['baton chassis', 'baton chassis hv7 --timeout 5m', 'baton chassis --no-ask --json'],
  'baton adopt': [
    'baton adopt --dry-run',
    'baton adopt --ssh-user admin --sudo --param nb_peer_port=7643 --param sb_peer_port=7644',
    'baton adopt --revert',
  ],
  'baton migrate': [
    'baton migrate --to raft --dry-run',
    'baton migrate --to raft',
    'baton migrate --to pacemaker --master-ip 192.0.2.10 --cidr-netmask 24',
  ],
  'baton update': [
    'baton update --dry-run --schemas ./ovn-central_25.03.0-1_amd64.deb',
    "baton update --run 'apt-get install -y -o Dpkg::Options::=--force-confold ovn-central'",
    'baton update --run /usr/local/sbin/update-ovn --chassis-run /usr/local/sbin/update-ovn-host',
    'baton update --resume',
  ],
  'baton rollback': [
    'baton rollback --dry-run --schemas /var/tmp/old-ovn',
    'baton rollback --run /usr/local/sbin/downgrade-ovn',
  ],
  'baton restart': [
    'baton restart',
    'baton restart --order n3,n2 --yes',
    'baton restart --stop-command stop-ovn --start-command start-ovn',
  ],
  'baton hook before-update': ['baton hook before-update', 'baton hook before-update --id ovn-24.03 --json'],
  'baton hook after-update': ['baton hook after-update', 'baton hook after-update --node n2 --json'],
  'baton snapshot create': ['baton snapshot create', 'baton snapshot create before-migration'],
  'baton snapshot list': ['baton snapshot list', 'baton snapshot list --location local --json'],
  'baton snapshot verify': [
    'baton snapshot verify latest',
    'baton snapshot verify --deep /mnt/rescued/before-migration',
  ],
  'baton snapshot diff': [
    'baton snapshot diff latest',
    'baton snapshot diff before-migration after-migration --json',
  ],
  'baton snapshot restore': [
    'baton snapshot restore latest --dry-run',
    'baton snapshot restore before-migration',
  ],
  'baton snapshot prune': [
    'baton snapshot prune --keep 10',
    'baton snapshot prune --older-than 30d --reason update --yes',
  ],
  'baton snapshot delete': ['baton snapshot delete 20260301T020000.000Z-set-aside-n1'],
  'baton snapshot location add': [
    'baton snapshot location add archive --path /srv/ovn-snapshots',
    'baton snapshot location add offsite --endpoint https://s3.example.net --bucket ovn \\\n    --credentials-file /etc/baton/s3-credentials --default',
  ],
  'baton snapshot location set': [
    'baton snapshot location set offsite --validation-frequency 1h',
    'baton snapshot location set local --copies 3 --default',
  ],
  'baton snapshot location list': [
    'baton snapshot location list',
    'baton snapshot location list --json | jq .counts',
  ],
  'baton snapshot location validate': [
    'baton snapshot location validate',
    'baton snapshot location validate offsite',
  ],
  'baton snapshot location remove': [
    'baton snapshot location remove archive',
    'baton snapshot location remove archive --yes',
  ],
  'baton controller': [
    'baton controller --snapshot-interval 1h --snapshot-keep 48',
    'baton controller --once snapshot --json',
  ],
  'baton schema upgrade': ['baton schema upgrade --dry-run', 'baton schema upgrade'],
  'baton switchover': [
    'baton switchover',
    'baton switchover --to n2',
    'baton switchover --from n1 --hold disk-swap',
    'baton switchover --release disk-swap',
  ],
  'baton salvage': [
    'baton salvage',
    'baton salvage n2 --accept-data-loss',
    'baton salvage --down n2,n3 --accept-data-loss',
  ],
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
  'baton config check': ['baton config check', 'baton config check staging.yaml'],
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

/** Ends each command's help with its examples. A group shows the first of each of its commands. */
export function addExamples(command: Command): void {
  const subcommands = listSubcommands(command);
  subcommands.forEach(addExamples);
  const examples = EXAMPLES[pathOf(command)] ?? subcommands.flatMap((each) => readExamples(each).slice(0, 1));
  if (examples.length === 0) return;
  const heading = examples.length === 1 ? 'Example:' : 'Examples:';
  command.addHelpText('after', ['', heading, ...examples.map((line) => `  ${line}`)].join('\n'));
}
