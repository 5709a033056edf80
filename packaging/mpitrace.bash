# Completion for mpitrace. The commands and options are read from --help.
# shellcheck shell=bash

_mpitrace()
{
    local word=${COMP_WORDS[COMP_CWORD]} choices
    if ((COMP_CWORD == 1)); then
        choices="$("$1" --help | sed -n 's/^  \([a-z]\+\)  .*/\1/p') --help --version"
    elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --by ]]; then
        choices="site caller path"
        [[ ${COMP_WORDS[1]} != messages ]] || choices+=" bytes messages"
    elif [[ $word == -* ]]; then
        choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^ \{2,6\}\(-., \)\?\(--[a-z-]\+\).*/\2/p')
    else
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _mpitrace mpitrace
