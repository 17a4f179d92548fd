// The notices that must travel with the bundles.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const formatNotice = (title, text) =>
  `${'='.repeat(78)}\n${title}\n${'='.repeat(78)}\n\n${text.trim()}\n\n`;

function readNotice(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  if (files.length === 0) throw new Error(`${name} is bundled, but has no licence file to ship with it.`);
  const texts = files.map((file) => readFileSync(join(folder, file), 'utf8'));
  return { title: `${name} ${version} (${license})`, text: texts.join('\n') };
}

/** `inputs` are the files that went into the bundles, relative to `root`. */
export function formatLicenses(root, inputs) {
  const folders = new Set(inputs.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const libraries = [...folders].sort().map((folder) => readNotice(join(root, folder)));
  return [{ ...readNotice(root), title: 'Baton' }, ...libraries]
    .map(({ title, text }) => formatNotice(title, text))
    .join('');
}
