// The files of a package, laid out as on the node.
import { chmodSync, copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { root } from '../bundles.mjs';

/** An operator's changes to it outlast an upgrade. */
export const CONFFILE = '/etc/needrestart/conf.d/baton.conf';

/** `places` says where this kind of system keeps zsh's completions and licences. Gives the files' paths. */
export function stageTree(tree, { dist, executable, name }, places) {
  const paths = [];
  const reserve = (path) => {
    paths.push(path);
    mkdirSync(dirname(join(tree, path)), { recursive: true });
    return join(tree, path);
  };
  const put = (path, content, mode = 0o644) => {
    writeFileSync(reserve(path), content);
    chmodSync(join(tree, path), mode);
  };
  const read = (...path) => readFileSync(join(dist, ...path));

  copyFileSync(executable, reserve('/usr/bin/baton'));
  for (const agent of readdirSync(join(dist, 'launchers'))) {
    put(`/usr/lib/ocf/resource.d/baton/${agent}`, read('launchers', agent), 0o755);
  }
  for (const page of readdirSync(join(dist, 'man'))) {
    put(`/usr/share/man/man${page.at(-1)}/${page}.gz`, gzipSync(read('man', page), { level: 9 }));
  }
  put('/usr/share/bash-completion/completions/baton', read('completions/baton.bash'));
  put(`${places.zsh}/_baton`, read('completions/baton.zsh'));
  put('/usr/share/fish/vendor_completions.d/baton.fish', read('completions/baton.fish'));
  put(CONFFILE, read('system', CONFFILE));
  put(places.licenses, read('LICENSES.txt'));
  for (const page of readdirSync(join(root, 'docs'), { recursive: true }).filter((file) =>
    file.endsWith('.md'),
  )) {
    put(`/usr/share/doc/${name}/${page}`, readFileSync(join(root, 'docs', page)));
  }
  return paths;
}
