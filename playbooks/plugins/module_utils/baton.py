# SPDX-License-Identifier: Apache-2.0
"""Runs the baton command for a module. Every decision is the command's."""

import json
import os

from ansible.module_utils.basic import AnsibleModule

# sudo's PATH lacks /usr/local/bin on some systems, and a user's lacks Pacemaker's tools.
MORE_FOLDERS = ["/usr/local/bin", "/usr/sbin", "/sbin"]


def make_module(**options):
    options["executable"] = dict(type="path", default="baton")
    return AnsibleModule(argument_spec=options, supports_check_mode=True)


def format_options(module, *names):
    """The parameters that are set, as flags. A value is joined to its flag, so that it is never read as one."""
    words = []
    for name in names:
        flag, value = "--" + name.replace("_", "-"), module.params[name]
        if value is True:
            words.append(flag)
        elif isinstance(value, list):
            words += ["%s=%s" % (flag, each) for each in value]
        elif value is not False and value not in (None, ""):
            words.append("%s=%s" % (flag, value))
    return words


def format_parameters(parameters):
    words = []
    for name, value in parameters.items():
        # YAML reads the agent's yes and no as booleans.
        if isinstance(value, bool):
            value = "yes" if value else "no"
        words.append("--param=%s=%s" % (name, "" if value is None else value))
    return words


def run_program(module, words):
    path = os.pathsep.join([os.environ.get("PATH", os.defpath)] + MORE_FOLDERS)
    try:
        return module.run_command(
            words, environ_update={"PATH": path}, expand_user_and_vars=False, handle_exceptions=False
        )
    except OSError as error:
        return module.fail_json(msg="cannot run %s on this node: %s" % (words[0], error.strerror))


def ask_baton(module, words, operands=()):
    """Gives the exit code, the JSON object and the standard error. Fails the task if there is no such object."""
    ending = ["--json"] + (["--"] + list(operands) if operands else [])
    rc, stdout, stderr = run_program(module, [module.params["executable"]] + words + ending)
    try:
        answer = json.loads(stdout)
    except ValueError:
        answer = None
    if not isinstance(answer, dict):
        module.fail_json(msg=stderr.strip() or "baton %s printed no JSON object" % words[0], rc=rc)
    return rc, answer, stderr


def change_with_baton(module, words):
    """As ask_baton, for a command that can change something."""
    return ask_baton(module, words + (["--dry-run"] if module.check_mode else []))


def pass_warnings_on(module, stderr):
    prefix = "baton: warning: "
    for line in stderr.splitlines():
        if line.startswith(prefix):
            module.warn(line[len(prefix) :])
