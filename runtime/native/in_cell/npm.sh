#!/usr/bin/env bash
# Instructions say to install what the skill has already. pip sees that by itself, and npm would ask its registry.
is_installed() {
  [[ $1 =~ ^(@[a-z0-9._-]+/)?[a-z0-9][a-z0-9._-]*$ && -f /node_modules/$1/package.json ]]
}

installs_only_those() {
  [[ ${1-} == install || ${1-} == i ]] || return
  # In a project of npm's, it would also be written into package.json.
  [[ " $* " == *' -g '* || " $* " == *' --global '* || ! -f package.json ]] || return
  local word count=0
  for word in "${@:2}"; do
    [[ $word != -g && $word != --global ]] || continue
    is_installed "$word" || return
    count=$((count + 1))
  done
  [ $count -gt 0 ]
}

if installs_only_those "$@"; then
  echo 'up to date: the sandbox has these in /node_modules'
  exit
fi
exec "$(type -ap npm | grep -v -m 1 ^/skillcell/bin/)" "$@"
