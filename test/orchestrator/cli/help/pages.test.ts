import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { OVNDB_SERVERS } from '../../../../agents/profiles/ovndb-servers/description';
import { formatPage, item, paragraph, section } from '../../../../orchestrator/cli/help/roff';
import { listDescendants, pathOf, readExamples } from '../../../../orchestrator/cli/help/tree';
import { generateFiles } from '../../../../orchestrator/cli/generated';
import { buildProgram } from '../../../../orchestrator/cli/program';
import { hasProgram } from '../terminal/pty';

const files = Object.fromEntries(generateFiles('2025-01-31'));

/** The page as plain text, with every warning of groff's taken for a failure. */
async function render(input) {
  const { stdout, stderr } = await execa('groff', ['-man', '-ww', '-Tutf8', '-rLL=2000n', '-P-cbou'], {
    input,
  });
  expect(stderr).toBe('');
  return stdout;
}

describe.skipIf(!hasProgram('groff'))('man pages (need groff)', () => {
  test('baton(1) has every command with its options and examples', async () => {
    const text = await render(files['man/baton.1']);
    for (const command of listDescendants(buildProgram())) {
      const own = text.split(`\n   ${pathOf(command)} ${command.usage()}\n`)[1]?.split(/\n {0,3}\S/)[0];
      expect(own, pathOf(command)).toBeDefined();
      for (const { flags, hidden } of command.options) if (!hidden) expect(own).toContain(flags);
      const examples = command.commands.length > 0 ? [] : readExamples(command);
      for (const example of examples) expect(own!.replace(/ *\\\n +/g, ' ')).toContain(example);
    }
    expect(text).not.toContain('__complete');
  });

  test("the agent's page has every parameter and action", async () => {
    const text = await render(files['man/ocf_baton_ovndb-servers.7']);
    for (const name of Object.keys(OVNDB_SERVERS.parameters.shape))
      expect(text).toMatch(RegExp(`^ +${name}\\b`, 'm'));
    for (const { name } of OVNDB_SERVERS.actions) expect(text).toMatch(RegExp(`^ +${name}\\b`, 'm'));
    expect(text).toMatch(/nb_master_port\s.*\(optional, integer, default 6641\)/);
  });

  test('text stays text', async () => {
    const odd = ['.so /etc/passwd', "'br", '\\fBa "b" `c` ~d^ --e … →'];
    const head = { name: 'a', manual: 1, summary: 'b', date: '2025-01-31' };
    const text = await render(
      formatPage(head, [section('C'), ...odd.flatMap((each) => [paragraph(each), item(each, 'd')])]),
    );
    for (const each of odd) expect(text.split(each)).toHaveLength(3);
  });
});
