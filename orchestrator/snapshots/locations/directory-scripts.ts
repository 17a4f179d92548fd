import { EXPLAINED } from '../../nodes/stream';
import { ABANDONED_AFTER, LARGEST_MANIFEST, MANIFEST } from './store';

// What a directory's node runs. $1 is the directory and $2 the resource, whose folder in it is private.
// Whatever is not a whole snapshot has a name that begins with a dot.

const START = `umask 077; fail() { printf "%s\\n" "$*" >&2; exit ${EXPLAINED}; }`;

/** Checked once inside, so that no one who may write to $1 can swap the folder in between. */
const ENTER = `
[ -e "$1" ] || fail "$1 does not exist"
[ -d "$1" ] || fail "$1 is not a directory"
cd -P -- "$1" 2>/dev/null || fail "$1 is closed to $(id -un): see --sudo"
above=$PWD
[ -e "./$2" ] || absent "$2" || exit
cd -P "./$2" 2>/dev/null || fail "$1/$2 is not a directory that $(id -un) may enter: see --sudo"
[ "$PWD" = "\${above%/}/$2" ] || fail "$1/$2 is a link"
[ -O . ] || fail "$1/$2 belongs to another user than $(id -un)"
[ -z "$(find . -maxdepth 0 -perm /022)" ] || fail "others may write to $1/$2"
shift 2`;

const writing = (body: string): string => `${START}; absent() { mkdir -p -m 700 "./$1"; }${ENTER}\n${body}`;

/** Where nothing was ever kept, there is nothing to read. */
const reading = (body: string): string => `${START}; absent() { exit 0; }${ENTER}\n${body}`;

const IS_WHOLE = `whole() { [ ! -L "$1" ] && [ ! -L "$1/${MANIFEST}" ] && [ -f "$1/${MANIFEST}" ]; }`;

/** Each of these goes before a script, and deals with a directory that is missing. */
export const IF_MISSING = {
  fail: '',
  empty: '[ -e "$1" ] || [ ! -x "$(dirname -- "$1")" -a -e "$(dirname -- "$1")" ] || exit 0\n',
  create: '[ -e "$1" ] || mkdir -m 700 -- "$1" || [ -d "$1" ] || exit\n',
  createAll: '[ -e "$1" ] || { umask 022; mkdir -p -m 700 -- "$1"; } || exit\n',
};

/** A name of its own. */
export const PROBE = writing(`
probe=.probe-$1; trap 'rm -f "$probe"' EXIT
said=$(head -c 4096 /dev/zero 2>&1 >"$probe") || fail "cannot write in $PWD: \${said##*: }"
sync "$probe" && head -c 4096 /dev/zero | cmp -s - "$probe" || fail "$PWD does not keep what is written"`);

/** The draft's folder. */
export const BEGIN = writing('mkdir -m 700 "./$1"');

/** The draft's folder, and the file. Prints the size. */
export const PUT = writing('cat >"./$1/$2" && sync "./$1/$2" && wc -c <"./$1/$2"');

/** The draft's folder, and the snapshot. On a shared mount, another node may have put the same one there. */
export const COMMIT = writing(`
if cmp -s "./$1/${MANIFEST}" "./$2/${MANIFEST}"; then rm -rf "./$1"; exit; fi
sync "./$1" && mv -T "./$1" "./$2" && sync .`);

/** The draft's folder. */
export const DISCARD = reading('rm -rf "./$1"');

/** Prints a line for each: its name, and its manifest in base64. */
export const LIST = reading(`${IS_WHOLE}
for name in *; do
  case $name in *[!A-Za-z0-9_.-]*) continue ;; esac
  whole "./$name" || continue
  printf '%s ' "$name"; head -c ${LARGEST_MANIFEST} "./$name/${MANIFEST}" | base64 -w 0; echo
done`);

/** The snapshot. Prints something if its name is taken. */
export const FIND = reading('[ ! -e "./$1" ] || echo taken');

/** The snapshot, and the file. */
export const GET = `${START}; absent() { fail "there is no such snapshot"; }${ENTER}
${IS_WHOLE}
whole "./$1" || fail "there is no such snapshot"
[ ! -L "./$1/$2" ] || fail "it is a link"
[ -f "./$1/$2" ] || fail "there is no such file"
exec cat "./$1/$2"`;

/** The snapshot, and a name of its own. Prints something if it was there. */
export const REMOVE = reading(`${IS_WHOLE}
whole "./$1" || exit 0
mv -T "./$1" ".removed-$2" || { [ -e "./$1" ]; exit $((! $?)); }
sync . && rm -rf ".removed-$2" && echo removed`);

export const SWEEP = reading(`
for name in .draft-* .removed-* .probe-*; do
  [ -e "$name" ] || continue
  [ -n "$(find "$name" -mmin -${ABANDONED_AFTER / 60_000} -print -quit)" ] || rm -rf "$name"
done`);

/** The draft's folder, and the file. */
export const READ_DRAFT = writing('exec cat "./$1/$2"');
