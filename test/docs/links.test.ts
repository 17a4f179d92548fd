import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const ROOT = join(import.meta.dirname, '../..');

const listPages = (folder: string, recursive = false) =>
  readdirSync(join(ROOT, folder), { recursive, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name));

const MANUAL = listPages('docs', true);
const PAGES = [...listPages('.'), ...listPages('playbooks'), ...MANUAL];

const readProse = (page: string) => readFileSync(join(ROOT, page), 'utf8').replace(/^```.*?^```/gms, '');

/** As GitHub derives them from the headings. */
const listAnchors = (page: string) =>
  [...readProse(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading!
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const listLinks = (page: string) =>
  [...readProse(page).matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    target: path ? join(dirname(page), path) : page,
    anchor,
  }));

test.each(PAGES)('every link of %s leads to a file, and to a heading that it has', (page) => {
  const broken = listLinks(page).filter(
    ({ target, anchor }) =>
      !existsSync(join(ROOT, target)) || (anchor !== undefined && !listAnchors(target).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test('the README links to every page of the manual', () => {
  const linked = listLinks('README.md').map(({ target }) => target);
  expect(MANUAL.filter((page) => !linked.includes(page))).toEqual([]);
});
