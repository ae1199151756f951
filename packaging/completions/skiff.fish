# Commands, flags and their choices are read from `skiff --help`, so this is never out of date.
function __skiff_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    if not set -q words[2]
        $words[1] --help 2>/dev/null | sed -n '/^Subcommands:/,$s/^  \([a-z][a-z-]*\)  */\1\t/p'
        return
    end
    set -l help ($words[1] $words[2] --help 2>/dev/null)
    if string match -q -- '-*' "$current"
        string replace -rf -- '^  (?:-.,)?(--[a-z-]+).*' '$1' $help
    else if test "$words[-1]" = --name
        $words[1] list -o name 2>/dev/null
    else
        set -l flag (string escape --style=regex -- $words[-1])
        string replace -rf -- "^  (?:-.,)?$flag(?:,[a-z-]+)? ([a-z]+\|[a-z|-]+).*" '$1' $help | string split '|'
        or __fish_complete_path "$current"
    end
end
complete -c skiff -f -a '(__skiff_complete)'
