/** ovsdb-tool's last words, without the data that they quote: a map of options may hold a key. */
export function explainToolError(said: string): string {
  return said
    .replace(/^ovsdb-tool: /, '')
    .replace(/^syntax ".*": (?=syntax error: |ovsdb error: |constraint violation: )/s, '')
    .replace(/^(constraint violation: )".*" (?=length \d+ is )/s, '$1a string of ');
}
