/** The values of one name, among the `name:value` lines that a node printed. */
export type Answers = (name: string) => string[];

export function splitAnswers(text: string): Answers {
  const lines = text.split(/\r?\n/);
  return (name) =>
    lines.flatMap((line) => (line.startsWith(`${name}:`) ? line.slice(name.length + 1).trim() : []));
}
