// debian-system.mjs [SUITE [FOLDER]]: installs a Debian release, with all that a lab node needs, into FOLDER.
// It prints FOLDER, and does nothing more if that is already there with the same packages.
// The SUITE `server` is Debian 12 with systemd, for the lab's server nodes.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { findMissing, installPackages } from './debian-packages.mjs';

const PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
const FOR_LAB = JSON.parse(readFileSync(join(import.meta.dirname, '../orchestrator/lab/packages.json')));
const FOR_TESTS = ['haproxy', 'libxml2-utils', 'openssl', 'openvswitch-switch', 'ovn-host', 'ovn-ic-db'];
const FOR_SERVER = ['dbus', 'libpam-systemd', 'logrotate', 'needrestart', 'python3-apt', 'systemd-sysv'];
/** A server keeps these packages' files in /srv/packages, for tests to make other releases of. */
const KEPT = ['ovn-central', 'ovn-common'];
/** Debian 11 is there for its Pacemaker 2.0. It has no OVN, and its Node.js is too old. */
const BORROWED = { bullseye: { from: 'bookworm', packages: /^(ovn|openvswitch)-/ } };
const HAS_OLD_NODE = ['bullseye', 'bookworm'];
/** A lab's hub, where Ansible runs, has the newer of its two systems. */
const FOR_NEWER = ['ansible-core', 'nodejs'];
/** Marks a folder as this script's, which it may therefore replace. */
const STAMP = '.baton-lab-system';

// In namespaces of its own, so that no mount and no process outlasts it.
const INSTALL = `
    root=$1 suite=$2 mirror=$3 own=$4 lender=$5 borrowed=$6 kept=$7
    debootstrap --variant=minbase --merged-usr "$suite" "$root" "$mirror"
    printf '#!/bin/sh\\nexit 101\\n' >"$root/usr/sbin/policy-rc.d"
    chmod 755 "$root/usr/sbin/policy-rc.d"
    mount -t proc proc "$root/proc"
    eval "$(apt-config shell proxy Acquire::http::Proxy)"
    [ -z "\${proxy:-}" ] || export http_proxy="$proxy"
    install() {
        chroot "$root" apt-get -qq update
        chroot "$root" apt-get -qq --yes --no-install-recommends -o DPkg::Options::=--force-unsafe-io install "$@"
    }
    install $own
    if [ -n "$lender" ]; then
        echo "deb $mirror $lender main" >>"$root/etc/apt/sources.list"
        install --no-remove $borrowed
    fi
    if [ -n "$kept" ]; then
        install -o APT::Keep-Downloaded-Packages=true --download-only --reinstall $kept
        mkdir "$root/srv/packages"
        for name in $kept; do mv "$root/var/cache/apt/archives/$name"_*.deb "$root/srv/packages"; done
        rm "$root/usr/sbin/policy-rc.d"
        : >"$root/etc/baton-lab-server"
    fi
    chroot "$root" apt-get clean`;

function refuse(code, message) {
  console.error(message);
  process.exit(code);
}

function findMirror() {
  const words = ['indextargets', '--format', '$(REPO_URI)', 'Label: Debian'];
  const mirror = spawnSync('apt-get', words, { encoding: 'utf8' }).stdout?.split('\n')[0];
  return mirror || refuse(3, 'apt knows no Debian mirror here: run apt-get update, or set DEBIAN_MIRROR.');
}

function removeOwn(folder) {
  if (!existsSync(folder)) return;
  if (!existsSync(join(folder, STAMP))) refuse(3, `${folder} exists, and this script did not make it.`);
  rmSync(folder, { recursive: true });
}

const [name = 'trixie', given, ...rest] = process.argv.slice(2);
const isServer = name === 'server';
const suite = isServer ? 'bookworm' : name;
if (!/^[a-z]+$/.test(suite) || given === '' || rest.length > 0) {
  refuse(2, "usage: debian-system.mjs [SUITE [FOLDER]], where SUITE is a release's name, such as trixie");
}
const folder = resolve(given ?? join('/var/cache/baton-lab', name));
const draft = `${folder}.part`;
const packages = [
  ...Object.keys(FOR_LAB),
  ...(isServer ? FOR_SERVER : FOR_TESTS),
  ...(HAS_OLD_NODE.includes(suite) ? [] : FOR_NEWER),
].sort();
const borrowed = packages.filter((name) => BORROWED[suite]?.packages?.test(name));
const own = packages.filter((name) => !borrowed.includes(name));
const wanted = JSON.stringify({ format: 1, suite, packages });

if (!existsSync(join(folder, STAMP)) || readFileSync(join(folder, STAMP), 'utf8') !== wanted) {
  if (process.geteuid?.() !== 0) refuse(3, 'debootstrap needs root: run this with sudo.');
  const mirror = process.env.DEBIAN_MIRROR || findMirror();
  installPackages(findMissing({ debootstrap: 'debootstrap' }));
  for (const old of [folder, draft]) removeOwn(old);
  mkdirSync(dirname(draft), { recursive: true });
  mkdirSync(draft, { mode: 0o755 });
  writeFileSync(join(draft, STAMP), '');

  console.error(`Installing Debian ${suite} from ${mirror} into ${folder}.`);
  const namespaces = ['--mount', '--uts', '--ipc', '--pid', '--fork', '--kill-child'];
  const { status } = spawnSync(
    'unshare',
    [
      ...namespaces,
      'sh',
      '-euc',
      INSTALL,
      'sh',
      draft,
      suite,
      mirror,
      own.join(' '),
      BORROWED[suite]?.from ?? '',
      borrowed.join(' '),
      isServer ? KEPT.join(' ') : '',
    ],
    {
      env: { ...process.env, PATH, LC_ALL: 'C.UTF-8', DEBIAN_FRONTEND: 'noninteractive' },
      stdio: ['ignore', 2, 2],
    },
  );
  if (status !== 0) refuse(1, `The installation failed. What there is of it is in ${draft}.`);
  writeFileSync(join(draft, STAMP), wanted);
  renameSync(draft, folder);
}
console.log(folder);
