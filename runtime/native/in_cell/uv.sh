#!/usr/bin/env bash
# The real `uv run SCRIPT` would download what the script declares. Here it has the skill's packages, as in WebAssembly.
words=("$@")
real=$(type -ap uv | grep -v -m 1 ^/skillcell/bin/)

real_uv() {
  [ -z "$real" ] || exec "$real" "${words[@]}"
  echo 'uv: it is not installed, so the sandbox has only `uv run SCRIPT`' >&2
  exit 2
}

[ "${1-}" = run ] || real_uv
shift
is_in_project=false
[ ! -f pyproject.toml ] || [ -z "$real" ] || is_in_project=true
while true; do
  case ${1-} in
    -q | --quiet | --offline) shift ;;
    --no-project | --isolated) is_in_project=false && shift ;;
    --with) [[ ${2-=} != *[\<=\>~@]* ]] && shift 2 || real_uv ;;
    python | python3 | -s | --script) shift && break ;;
    *.py | - | -m) break ;;
    *) real_uv ;;
  esac
done
if $is_in_project && [[ ${1-} != /skill/* ]]; then real_uv; fi
exec /skillcell/bin/python3 "$@"
