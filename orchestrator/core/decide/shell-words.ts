/** zsh and tcsh expand a word that begins with `=`, and fish one that begins with `%`. */
const PLAIN = /^[\w@+:,./-][\w@%+=:,./-]*$/;

/** Even between single quotes, fish reads a backslash and tcsh a `!`. Outside them, all agree on an escape. */
const quote = (word: string): string => `'${word.replace(/['\\!]/g, "'\\$&'")}'`;

/** A command line that sh, bash, zsh and fish split into exactly these words, and tcsh too if none has a line break. */
export function joinWords(words: string[]): string {
  return words.map((word) => (PLAIN.test(word) ? word : quote(word))).join(' ');
}

/** The same for any login shell, which is what sshd hands a command to. No spelling of a line break suits them all. */
export function joinForLogin(words: string[]): string {
  const line = joinWords(words);
  if (!line.includes('\n')) return line;
  const escaped = line.replaceAll('\\', '\\\\').replaceAll('\n', '\\n');
  return joinWords(['sh', '-c', 'eval "exec $(printf %b "$1")"', 'baton', escaped]);
}
