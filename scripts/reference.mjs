// Writes the generated pages of docs/reference/. With --check it only names those that are out of date.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { loadSource, manifest, root } from './bundles.mjs';
import { formatJson } from './reference/json.mjs';
import { formatCommands, formatMetrics, formatParameters, formatSettings } from './reference/pages.mjs';
import { formatRoles } from './reference/roles.mjs';

const NOTICE = '<!-- Written by `node scripts/reference.mjs`. Change the definitions, not this page. -->';

const { commands, agents, settings, metrics } = await loadSource(
  'orchestrator/cli/definitions.ts',
  manifest.version,
);
const pages = {
  'commands.md': formatCommands(commands),
  'parameters.md': formatParameters(agents),
  'settings.md': formatSettings(settings),
  'metrics.md': formatMetrics(metrics),
  'json.md': formatJson(join(root, 'schemas')),
  'roles.md': formatRoles(join(root, 'playbooks/roles')),
};

for (const [name, blocks] of Object.entries(pages)) {
  const path = join(root, 'docs/reference', name);
  const text = await format([NOTICE, ...blocks].join('\n\n'), {
    ...(await resolveConfig(path)),
    filepath: path,
  });
  if (!process.argv.includes('--check')) writeFileSync(path, text);
  else if (!existsSync(path) || readFileSync(path, 'utf8') !== text) {
    console.error(`docs/reference/${name} is out of date: run node scripts/reference.mjs`);
    process.exitCode = 1;
  }
}
