// Each script asks `baton __complete`, so it stays right when Baton is upgraded. The answer is `words`,
// `files` or `folders`, and then a line for each candidate, with its description after a tab.

const bash = String.raw`# bash completion for baton
_baton() {
  local kind word words=() at
  # Readline ends a word at "=" and ":", which baton does not.
  for ((at = 1; at <= COMP_CWORD; at++)); do
    word=@{COMP_WORDS[at]}
    if ((at > 1)) && [[ $word == [=:] || (@{COMP_WORDS[at - 1]} == [=:] && -n $word) ]]; then
      words[@{#words[@]} - 1]+=$word
    else
      words+=("$word")
    fi
  done
  COMPREPLY=()
  [[ @{words[@{#words[@]} - 1]} == *=* ]] && return
  {
    read -r kind
    while IFS=$'\t' read -r word _; do COMPREPLY+=("$word"); done
  } < <("@{1/#\~/$HOME}" __complete -- "@{words[@]}" 2>/dev/null)
  case $kind in
  files) compopt -o default ;;
  folders) compopt -o dirnames ;;
  *) if [[ @{COMPREPLY[0]-} == *= ]]; then compopt -o nospace; fi ;;
  esac
}
complete -F _baton baton
`;

const zsh = String.raw`#compdef baton
_baton() {
  local -a lines
  lines=("@{(@f)$(@{(Q)~words[1]} __complete -- "@{(@Q)words[2,CURRENT]}" 2>/dev/null)}")
  case $lines[1] in
  files) _files ;;
  folders) _files -/ ;;
  *)
    lines=("@{(@)@{(@)lines[2,-1]}/$'\t'/:}")
    if [[ @{lines[1]%%:*} == *= ]]; then _describe baton lines -S ''; else _describe baton lines; fi
    ;;
  esac
}
if [[ $funcstack[1] == _baton ]]; then _baton "$@"; else compdef _baton baton; fi
`;

const fish = String.raw`# fish completion for baton
function __baton_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l lines ($words[1] __complete -- $words[2..] "$typed" 2>/dev/null)
    switch "$lines[1]"
        case files
            __fish_complete_path "$typed"
        case folders
            __fish_complete_directories "$typed"
        case '*'
            string join \n -- $lines[2..]
    end
end
complete -c baton -f -a '(__baton_complete)'
`;

/** A raw template cannot hold a dollar sign before a brace, so `@{` stands for that above. */
const expand = (script: string): string => script.replaceAll('@{', () => '${');

export const COMPLETION_SCRIPTS = { bash: expand(bash), zsh: expand(zsh), fish };
