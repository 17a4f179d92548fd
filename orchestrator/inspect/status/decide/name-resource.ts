import type { Status } from '../../../../schemas/status';

/**
 * For a cluster with several resources. Without the option, each `baton` command that the status suggests
 * would be refused, or would act on the resource that baton.yaml names.
 */
export function nameResource(status: Status): Status {
  const { resource, problems, notes, update } = status;
  const name = (command: string): string =>
    /^(ssh \S+ )?baton /.test(command) && !/ --resource\b|install-agents/.test(command)
      ? `${command} --resource ${resource}`
      : command;
  const amend = (findings: Status['problems']): Status['problems'] =>
    findings.map((finding) => ({ ...finding, mend: finding.mend && name(finding.mend) }));
  const remedy = update?.remedy ? { ...update.remedy, command: name(update.remedy.command) } : null;
  return {
    ...status,
    problems: amend(problems),
    notes: amend(notes),
    update: update && { ...update, remedy },
  };
}
