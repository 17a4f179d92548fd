import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SettingsError } from '../../../../orchestrator/cli/settings/mistakes';
import { parseSettings } from '../../../../orchestrator/cli/settings/parse';

const SAMPLE = readFileSync(join(import.meta.dirname, 'format-1.yaml'), 'utf8');
const parse = (text: string | Buffer) => parseSettings('f', Buffer.from(text));

function complaint(text: string | Buffer): string {
  try {
    parse(text);
    return '';
  } catch (error) {
    if (error instanceof SettingsError && error.exit === 2) return error.message;
    throw error;
  }
}

test('format 1 reads as it did when it was released', () => {
  expect(parse(SAMPLE)).toEqual({
    format: 1,
    resource: 'ovndb_servers',
    via: 'n1',
    'ssh-user': 'admin',
    sudo: true,
    update: {
      run: 'apt-get update\napt-get install -y --only-upgrade ovn-central ovn-common\n',
      'health-command': 'ovn-nbctl --db=tcp:192.0.2.100:6641 show',
      order: ['n3', 'n2', 'n1'],
      timeout: 2_700_000,
      'sync-timeout': 90_000,
      'pause-before-master': true,
      reboot: true,
      'private-command': false,
      'log-dir': '/var/log/baton/updates',
    },
    rollback: { run: 'apt-get install -y --allow-downgrades ovn-central=23.03.1-1' },
    switchover: { timeout: 120_000 },
  });
});

test.each(
  Object.entries({
    'a BOM': `\uFEFF${SAMPLE}`,
    CRLF: SAMPLE.replaceAll('\n', '\r\n'),
    CR: SAMPLE.replaceAll('\n', '\r'),
    'yes and no': SAMPLE.replaceAll('true', 'yes').replace('false', 'no'),
    'On and OFF': SAMPLE.replaceAll('true', 'On').replace('false', 'OFF'),
    'quoted numbers and booleans': SAMPLE.replace(/: (1|90|true|false)$/gm, ': "$1"'),
    'document markers': `%YAML 1.1\n---\n${SAMPLE}...\n`,
    'an empty document after it': `${SAMPLE}---\n`,
    'a list as on the command line': SAMPLE.replace('[n3, n2, n1]', 'n3,n2, n1'),
    'an alias': SAMPLE.replace('sudo: true', 'sudo: &on true').replace('reboot: true', 'reboot: *on'),
    "YAML's own tags": SAMPLE.replace('sudo: true', 'sudo: !!bool true').replace('n1\n', '!!str n1\n'),
  }),
)('a file with %s reads as a clean one', (_, text) => {
  expect(parse(text)).toEqual(parse(SAMPLE));
});

test('names and commands stay as they were typed', () => {
  expect(parse('via: 010\nupdate: {run: true, order: [007, 1.10, 1e3, no]}')).toEqual({
    via: '010',
    update: { run: 'true', order: ['007', '1.10', '1e3', 'no'] },
  });
});

test.each(['', '\n', '# nothing\n', '---\n', '{}', 'via:\nupdate:\nsudo: null\n'])(
  '%j sets nothing',
  (text) => {
    expect(parse(text)).toEqual({});
  },
);

test('every mistake is reported at once, with its line, its key and a suggestion', () => {
  const lines = [
    'ssh_user: a',
    'run: x',
    'sudo: maybe',
    'updat:',
    'update:',
    '  timout: 1m',
    '  via: n1',
    '  order: [a, a]',
  ];
  expect(
    complaint(
      [...lines, '  reboot: no', '  reboot: no', 'switchover:', '  colour: red', 'rollback: x'].join('\n'),
    ).split('\n'),
  ).toEqual([
    'f has 10 mistakes:',
    'f:1: ssh_user is no key that Baton knows; did you mean ssh-user?',
    'f:2: run is no key that Baton knows; did you mean run under update?',
    'f:3: sudo must be yes or no',
    'f:4: updat is no key that Baton knows; did you mean update?',
    'f:6: update.timout is no key that Baton knows; did you mean timeout?',
    'f:7: update.via is no key that Baton knows; did you mean via at the top level?',
    'f:8: update.order must be a list of node names, each once, such as [n3, n2]',
    'f:10: update.reboot is already on line 9; keep one',
    'f:12: switchover.colour is no key that Baton knows; the keys here are timeout',
    'f:13: rollback must hold keys, indented below it',
  ]);
});

test.each(['yes', 'accept-data-loss', 'allow-no-backup', 'defer'])('%s never comes from a file', (key) => {
  const why = `${key} can never come from a file: decide each time, with --${key}`;
  expect(complaint(`${key}: true`)).toBe(`f:1: ${why}`);
  expect(complaint(`update:\n  ${key}: true`)).toBe(`f:2: update.${why}`);
});

const bomb = Array.from({ length: 10 }, (_, n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}, *k${n}]`).join(
  '\n',
);

test.each([
  ['a later format', 'new: x\nformat: 2', /^f:2: format 2 needs a later Baton; this one reads format 1$/],
  ['a tab', 'update:\n\trun: x', /f:2: a tab/],
  ['a file indented with tabs', SAMPLE.replaceAll('  ', '\t'), /f:8: a tab/],
  ['a no-break space', '#\u00A0fine\nupdate:\n  run: ls\u00A0-l', /^f:3: column 10 has a no-break/],
  ['a Markdown fence', '```yaml\nvia: a\n```', /f:1: this is Markdown/],
  ['two documents', 'via: a\n---\nvia: b', /f:2: a second document/],
  ['Latin-1', Buffer.from('via: a\n# é', 'latin1'), /f:2: this is not UTF-8/],
  ['UTF-16', Buffer.from('via: a', 'utf16le'), /f:1: this is not UTF-8/],
  ['a list', '- via: a', /f:1: the file must hold keys/],
  ['a host that is an option', 'via: -v', /via must be a host/],
  [
    'a negated command',
    'update:\n  health-command: ! grep -q x y',
    /f:2: update.health-command begins with !/,
  ],
  ['a test in brackets', 'update:\n  run: [ -f x ]', /f:2: update.run must be a shell command/],
  ['curly quotes', 'update:\n  run: “true”', /f:2: update.run must be a shell command/],
  ['an empty command', 'update:\n  run: ""', /f:2: update.run must be a shell command/],
  ['a __proto__ key', '__proto__:\n  via: a', /f:1: .* no key/],
  ['an alias bomb', `k0: &k0 [x]\n${bomb}`, /more than 1000 values/],
  ['an alias of itself', 'update: &a\n  order: *a', /16 levels/],
  ['many aliases', `a: &a x\nb: [${'*a, '.repeat(5000)}]`, /f:2: it has more than 32 aliases/],
  ['deep brackets', '['.repeat(60_000), /nested more than 16 deep/],
  ['deep lists', '- '.repeat(30_000), /nested more than 16 deep/],
])('%s is refused', (_, text, why) => {
  expect(complaint(text)).toMatch(why);
});

test.each([
  'run: curl -H "Token: hunter" x',
  'run: "hunter\\d"',
  'run: "hunter',
  'run: *hunter',
  'run: !hunter x',
  'run: |hunter',
  'run: [hunter]',
  'run: {hunter: 1, hunter: 2}',
  'run: |\n    x\n  curl -u hunter -H a: b',
  'runn: hunter',
  'timeout: hunter',
])('the mistake in %j is reported without the secret', (line) => {
  expect(complaint(`update:\n  ${line}\n`)).toMatch(/^f(:\d| has)/);
  expect(complaint(`update:\n  ${line}\n`)).not.toContain('hunter');
});

test('a damaged file is read, or refused with a line; it never crashes', () => {
  const edit = fc.tuple(
    fc.nat(SAMPLE.length),
    fc.nat(8),
    fc.string({ unit: fc.constantFrom(...'\n\t :-?[]{},&*!|>"\'#%a'.split('')), maxLength: 4 }),
  );
  fc.assert(
    fc.property(fc.array(edit, { maxLength: 4 }), (edits) => {
      const text = edits.reduce(
        (before, [at, cut, put]) => before.slice(0, at) + put + before.slice(at + cut),
        SAMPLE,
      );
      expect(complaint(text)).toMatch(/^$|^f:\d+: /m);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test.each([
  ['for the indentation', (line: string) => line.replace(/^ +/, '\t')],
  ['before the indentation', (line: string) => `\t${line}`],
  ['for a colon', (line: string) => line.replace(/(?<=^ *[\w-]+): /, '\t')],
])('a tab %s is the one mistake, with its line', (_, spoil) => {
  const lines = SAMPLE.split('\n');
  for (const [at, line] of lines.entries()) {
    if (/^\s*(#|$)/.test(line) || spoil(line) === line) continue;
    const text = lines.with(at, spoil(line)).join('\n');
    expect(() => parseSettings('f', Buffer.from(text)), text).toThrow(
      new RegExp(`^f:${at + 1}: a tab [^\n]*$`),
    );
  }
});

test('a command may have tabs, and so may the space after a colon', () => {
  const text = 'via:\tn1\nupdate:\n  run: |\n    timeout\t5 cat <<-E\n    \tE\n';
  expect(parseSettings('f', Buffer.from(text))).toEqual({
    via: 'n1',
    update: { run: 'timeout\t5 cat <<-E\n\tE\n' },
  });
});
