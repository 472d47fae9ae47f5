# Completion of millrace for bash. Commands and options come from its help, and names from the
# repository.

# Offers the lines of standard input that fit. `compgen -W` would run what a name holds in $( ).
_millrace_offer() {
  local line
  while IFS= read -r line; do
    [[ $line != "$cur"* ]] || printf -v "COMPREPLY[${#COMPREPLY[@]}]" %q "$line"
  done
}

_millrace_ask() {
  LC_ALL=C "${words[0]}" "$@" 2>/dev/null
}

# The names of the objects of each given kind.
_millrace_names() {
  local kind
  for kind; do
    _millrace_ask ${repository:+-r "$repository"} --format csv list $kind
  done | sed -nE '/^kind,/d; s/^[^,]*,"(([^"]|"")*)".*/\1/; T plain; s/""/"/g; p; d
    :plain; s/^[^,]*,([^,]*).*/\1/p'
}

_millrace() {
  local cur prev words cword split command= repository= help value i
  _init_completion -s || return

  for ((i = 1; i < ${#words[@]}; i++)); do
    ((i != cword)) || continue
    case ${words[i]} in
      -r | --repository) repository=${words[++i]-} ;;
      --repository=*) repository=${words[i]#*=} ;;
      --format) ((i++)) ;;
      -*) ;;
      *) [[ $command ]] || ((i > cword)) || command=${words[i]} ;;
    esac
  done
  repository=${repository/#\~\//$HOME/}
  help=$(_millrace_ask $command --help)

  # What the help calls the value of the option before the cursor, if that takes one.
  [[ $prev != -r ]] || prev=--repository
  [[ ! $prev =~ ^--[a-z-]+$ ]] ||
    value=$(sed -nE "s/^  (-., )?$prev ([A-Z][^ a-z]*) .*/\2/p" <<<"$help")

  case $prev:${value-} in
    --repository:*) _filedir millrace ;;
    --format:*) _millrace_offer < <(grep -E '^  --format' <<<"$help" |
      grep -owE 'table|text|csv|json|markdown|html|sarif') ;;
    --strategy:*) _millrace_offer < <(printf '%s\n' batch mini micro realtime) ;;
    --context:*) _millrace_offer < <(_millrace_names contexts) ;;
    --module:*) _millrace_offer < <(_millrace_names modules) ;;
    *:CONN.TABLE) _millrace_offer < <(_millrace_names datastores) ;;
    *:CONN) _millrace_offer < <(_millrace_names connections) ;;
    *:FILE | *:XSD) _filedir ;;
    *:FOLDER) _filedir -d ;;
    *:?*) ;;
    *)
      if [[ $cur == -* ]]; then
        _millrace_offer < <(sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p' <<<"$help")
      elif [[ ! $command || $command == help ]]; then
        _millrace_offer < <(_millrace_ask --help | sed -nE '/^Commands /,/^$/s/^  ([a-z-]+).*/\1/p')
      else
        # The first word of its synopsis tells what a command takes.
        value=${help#Usage: millrace "$command" }
        case ${value#[} in
          FOLDER*) _filedir -d ;;
          FILE* | OLD*) _filedir ;;
          SQL*) ;;
          KIND*) _millrace_offer < <(sed -n '/^KIND is/,/\./p' <<<"$help" | sed 's/\..*//' |
            grep -owE '[a-z]{2,}s') ;;
          CONN.TABLE*) _millrace_offer < <(_millrace_names datastores) ;;
          CONN*) _millrace_offer < <(_millrace_names connections) ;;
          OBJECT*) _millrace_offer < <(_millrace_names '') ;;
          *) _millrace_offer < <(_millrace_names mappings workflows) ;;
        esac
      fi
      ;;
  esac
} &&
  complete -F _millrace millrace
