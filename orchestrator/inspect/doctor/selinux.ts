import type { Answers } from '../../core/decide/answers';
import type { Selinux } from './decide/facts';

/** A node that enforces from its next boot on counts too. It asks the policy, and so needs no SELinux in the kernel. */
export const SELINUX = `policy=$(sed -n 's/^SELINUXTYPE=//p' /etc/selinux/config)
if [ "$(getenforce)" = Enforcing ] || grep -qix 'SELINUX=enforcing' /etc/selinux/config; then
  echo selinux:enforcing
  command -v semanage >/dev/null && semanage port --list --noheading | sed 's/^/selinux-port:/'
  grep -Eq '^/run[[:space:]]+/var/run' "/etc/selinux/$policy/contexts/files/file_contexts.subs_dist" && echo selinux-run:/var/run
  echo "selinux-ovs:$(matchpathcon -n /run/openvswitch)"
  echo "selinux-baton:$(matchpathcon -n /run/baton)"
  grep -qs '^d /run/baton ' /etc/tmpfiles.d/*.conf && echo selinux-tmpfiles:yes
fi`;

export function readSelinux(answers: Answers): Selinux | undefined {
  if (answers('selinux').length === 0) return undefined;
  const typeOf = (name: string): string | undefined => answers(name)[0]?.split(':')[2];
  const ports = answers('selinux-port').flatMap((line) => {
    const [type = '', protocol, ...numbers] = line.split(/[\s,]+/);
    // A range is a fallback, which the label of a single port overrides.
    const single = protocol === 'tcp' ? numbers.filter((each) => /^\d+$/.test(each)) : [];
    return single.map((port) => ({ port: Number(port), type }));
  });
  return {
    ports,
    run: answers('selinux-run')[0] ?? '/run',
    ovsRunType: typeOf('selinux-ovs'),
    batonRunType: typeOf('selinux-baton'),
    labelledAtBoot: answers('selinux-tmpfiles').length > 0,
  };
}
