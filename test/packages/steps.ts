import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';

export const CHECKOUT = join(import.meta.dirname, '../..');

/** `whenDone` is `afterAll` or `onTestFinished`. */
export function makeScratch(whenDone: (cleanUp: () => void) => void) {
  const folder = mkdtempSync(join(tmpdir(), 'baton-packages-'));
  whenDone(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** As from a user's shell: without what `npm run` tells its scripts about this checkout. */
export function npm(cwd: string, ...words: string[]) {
  const inherited = /^(npm_(package|lifecycle|command|config_(local_prefix|prefix|global_prefix))|INIT_CWD)/;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !inherited.test(name)));
  return execa('npm', [...words, '--no-audit', '--no-fund', '--prefer-offline'], {
    cwd,
    env,
    extendEnv: false,
  });
}

export const findFile = (folder: string, ending: string) =>
  join(folder, readdirSync(folder).find((name) => name.endsWith(ending)) ?? `no${ending}`);

/** Packs the checkout, or a git URL, into `folder`. */
export async function pack(folder: string, source: string, ...words: string[]) {
  await npm(folder, 'pack', source, ...words);
  return findFile(folder, '.tgz');
}

/** Installs with `folder` as the prefix, and gives the command. */
export async function installGlobally(folder: string, ...words: string[]) {
  await npm(folder, 'install', '--global', `--prefix=${folder}`, ...words);
  return join(folder, 'bin/baton');
}

export const buildPackages = (out: string, ...words: string[]) =>
  execa(process.execPath, [join(CHECKOUT, 'scripts/package.mjs'), '--out', out, ...words]);
