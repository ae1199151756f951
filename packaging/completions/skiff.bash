# Commands, flags and their choices are read from `skiff --help`, so this is never out of date.
_skiff() {
  local current=${2#=} flag=$3 words help
  [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]] && return
  [[ $flag == = ]] && flag=${COMP_WORDS[COMP_CWORD - 2]}
  if ((COMP_CWORD == 1)); then
    words=$("$1" --help 2>/dev/null | sed -n '/^Subcommands:/,$s/^  \([a-z][a-z-]*\).*/\1/p')
  else
    help=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null)
    if [[ $current == -* ]]; then
      words=$(sed -n 's/^  \(-.,\)\{0,1\}\(--[a-z-]*\).*/\2/p' <<<"$help")
    elif [[ $flag == --name ]]; then
      words=$("$1" list -o name 2>/dev/null)
    elif [[ $flag =~ ^--?[a-z-]+$ ]]; then
      words=$(sed -n "s/^  \(-.,\)\{0,1\}$flag\(,[a-z-]*\)\{0,1\} \([a-z]*|[a-z|-]*\).*/\3/p" <<<"$help" | tr '|' ' ')
    fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _skiff skiff
