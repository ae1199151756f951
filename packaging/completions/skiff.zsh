#compdef skiff
# Commands, flags and their choices are read from `skiff --help`, so this is never out of date.
local -a found
local flag=${words[CURRENT - 1]} separator=${words[(i)--]}
if (( separator < CURRENT )); then
  shift separator words
  (( CURRENT -= separator ))
  _normal
  return
elif (( CURRENT == 2 )); then
  found=($(${words[1]} --help 2>/dev/null | sed -n '/^Subcommands:/,$s/^  \([a-z][a-z-]*\).*/\1/p'))
elif [[ ${words[CURRENT]} == -* ]]; then
  found=($(${words[1]} ${words[2]} --help 2>/dev/null | sed -n 's/^  \(-.,\)\{0,1\}\(--[a-z-]*\).*/\2/p'))
elif [[ $flag == --name ]]; then
  found=($(${words[1]} list -o name 2>/dev/null))
elif [[ $flag =~ '^--?[a-z-]+$' ]]; then
  found=($(${words[1]} ${words[2]} --help 2>/dev/null | sed -n "s/^  \(-.,\)\{0,1\}$flag\(,[a-z-]*\)\{0,1\} \([a-z]*|[a-z|-]*\).*/\3/p" | tr '|' ' '))
fi
if (( $#found )); then compadd -a found; else _files; fi
