"""Seeded command lines over the files that shell_runs plants, of the kinds that skills and models write."""

import random
import re

# `<name>` stands for one of that name's choices.
GRAMMAR: dict[str, list[str]] = {
    "line": ["<pipeline>", "<pipeline>", "<pipeline>", "<json>", "<expansion>", "<control>", "<change>"],
    "text": ["words.txt", "data.csv", "log.txt", "src/main.py", "'a b.txt'", "empty", "missing"],
    "n": ["0", "1", "2", "3", "7"],
    "field": ["1", "2", "3"],
    "regex": ["a", "an", "^a", "'e$'", "'[0-9]'", "'o.l'", "ERROR", "'^$'", "'[[:upper:]]'", "é", "'id=[78]'"],
    "extended": ["'a|e'", "'[0-9]+'", "'(an)+'", "'^.{5}$'", r"'\w+ \w+'", r"'\bid\b'", r"'\s$'"],
    "pipeline": ["<source> | <filter>", "<source> | <filter> | <filter>", "<filter> < <text>"],
    "source": [
        *["cat <text>", "cat <text> <text>", "cat -n <text>", "cat -A <text>", "seq <n> 12", "seq -w 8 11"],
        *["ls", "ls -A", "ls -p . src", "ls -R src", "ls -S *.txt", "find . -type f | sort", "wc -l *.txt"],
        *["find . -name '*.<ending>' | sort", "find . -maxdepth <field> -type d | sort", "tac <text>"],
        *["grep -rn <regex> src | sort", "rg -n --sort path <regex> src", "rg -o <extended> <text>"],
        *[r"printf '%s\n' <word> <word>", r"printf '%-6s|%3d\n' <word> <n>", "echo <word> <word>"],
        *["diff -u <text> <text> | tail -n +3", "diff <text> <text>", "paste <text> <text>"],
    ],
    "ending": ["py", "txt", "js*"],
    "filter": [
        *["sort", "sort -<sort>", "sort -t, -k<field>,<field><sort>", "sort | uniq -c", "uniq -<uniq>"],
        *["head -n <n>", "head -c <n>", "head -n -<n>", "tail -n <n>", "tail -n +<n>", "tail -c <n>"],
        *["grep <regex>", "grep -<grep> <regex>", "grep -<grep>E <extended>", "grep -A<n> <regex>"],
        *["cut -d, -f<field>", "cut -d' ' -f<field>-", "cut -b<field>-5", "wc -l", "wc -w", "wc -c", "wc"],
        *["tr a-z A-Z", "tr -d '[:digit:]'", "tr -s ' '", r"tr '\n' ,", r"tr -cs '[:alpha:]' '\n'"],
        *["sed <sed>", "sed -n <print>", "sed -E <sed_extended>", "awk <awk>", "awk -F, <awk>"],
        *["paste -sd,", "nl", "fold -w 7", "base64", "sha256sum", "od -An -c", "gzip | gunzip", "tee $TMPDIR/copy"],
        *["xargs -n 2 echo", r"xargs -d '\n' -I{} echo '[{}]'", "jq -R .", "jq -Rs length"],
        *['while read -r a b; do echo "$b|$a"; done', '{ read -r first; echo "[$first]"; cat; }'],
    ],
    "sort": ["n", "r", "f", "nr", "V", "g", "b"],
    "uniq": ["c", "d", "u", "i"],
    "grep": ["v", "i", "c", "n", "o", "w", "x", "vn", "io", "m1 -"],
    "sed": ["s/a/X/", "s/a/X/g", "s/a/X/2", "'/^$/d'", "1d", "'$d'", "2q", "y/abc/xyz/", r"'s/\(.\)\(.\)/\2\1/'"],
    "print": ["2p", "'$p'", "2,3p", "/an/p", "/ann/,/cy/p", "'$='", "'s/a/[&]/p'"],
    "sed_extended": ["'s/[0-9]+/N/g'", r"'s/^(\w+).*/\1/'", r"'s/\s+$//'", "'s/a|e/_/gI'"],
    "awk": [
        *["'{print $<field>}'", "'{print NF, $NF}'", "'NR>1'", "'/a/ {n++} END {print n+0}'", "'!seen[$1]++'"],
        *["'{s+=$2} END {print s, s/(NR+1)}'", r"""'{printf "%-8s %5.1f\n", $1, $2}'""", "'$2>10'"],
        *["""'{gsub(/a/,"_"); print}'""", "'{print toupper(substr($0,<field>,3)), length}'", "'{$2=<n>; print}'"],
    ],
    "json": ["jq <jq_flag> <jq> data.json", "jq -c '.items[]' data.json | jq -s <jq_flag> <jq_list>"],
    "jq_flag": ["", "-r", "-c", "-e", "-S", "-j"],
    "jq": [
        *[".name", ".nope", "keys", "'.items[].id'", "'.items | length'", "'.items[0].tags | join(\"-\")'"],
        *["'.items[] | select(.id > <n>) | .tags'", "'{a: .ok, b: (.nope // 3)}'", "'del(.items)'", ".name.x"],
        *[r"""'"\(.name):\(.items[1].n)"'""", "'.items[] | [.id, .tags[0]] | @csv'", "'[.. | strings]'"],
    ],
    "jq_list": ["'map(.id) | add'", "'sort_by(.id)[0].id'", "'map(.tags) | flatten'", "'group_by(.id) | length'"],
    "word": ["a", "'b c'", "''", '"$HOME"', "*.txt", "x{1,2}", "'é'", r"'\t'", r"$'\t'", "-5", "none*"],
    "value": ["a/b.tar.gz", "'two  words'", "''", "'*'", "Éa.b", "007", "/x/y/", "'a\"b'", r"'a\b'"],
    "operator": [
        *["", ":-<default>", "-<default>", ":+<default>", ":=<default>", "#<glob>", "##<glob>", "%<glob>"],
        *["%%<glob>", "/<glob>/<default>", "//<glob>/<default>", "/#<glob>/_", "/%<glob>/_", "//<glob>"],
        *[":<n>", ":<n>:<n>", ": -<n>", "^^", ",,", "^"],
    ],
    "glob": ["*.", ".*", "a", "[a-w]", "?", "$y", '"$y"', "${y}", r"*\/", "[!a]*", r"\\", r"\"", "'*'", '" "'],
    "default": ["d", "$y", "${y}", '"$y"', "", "$(echo z)", "${no:-e f}", "${list[1]}", "${y:1}", r"\\", r'"\""'],
    "parameter": [
        "${x<operator>}",
        '"${x<operator>}"',
        '"${list[@]<list_operator>}"',
        "${list[*]}",
        "${#x}",
        '--a="${x<operator>}"',
        '"$y"/"${x<operator>}".z',
        '"$(echo "${x<operator>}")"',
    ],
    "list_operator": ["", ":<n>", ":<n>:1", "#<glob>", "%<glob>", "/<glob>/_", "^^"],
    "set": ["x=<value>; y=<value>; list=(<word> <value>)"],
    "expansion": [
        "<set>; printf '[%s]' <parameter> <parameter>",
        '<set>; list+=(<parameter> <parameter>); printf "[%s]" "${#list[@]}" "${list[@]}"',
        '<set>; z=<parameter>; for w in <parameter> "$z"; do echo "[$w]"; done',
        "<set>; cat <<END\n<parameter> $(echo <word>)\nEND",
        "echo $(( (<n> <sign> <field>) <sign> <field> )) $(( -<n> <sign> <field> ))",
    ],
    "sign": ["+", "-", "*", "/", "%", "**", "<<", "&", ">=", "&&"],
    "path": ["<text>", "src", "run.sh", '""', '"$x"'],
    "test": [
        *["[ -<file_test> <path> ]", "[[ -<file_test> <path> ]]", '[ -z "$x" ]', "[[ $x == <glob> ]]"],
        *["[[ $x =~ ^[a-z]+ ]]", '[ "$x" = "$y" ]', "(( <n> > <n> ))", "grep -q <regex> <text>", "! <test>"],
        *["command -v sort >/dev/null", "[ <n> -le <n> ]", "[[ -n $x && $x != *.* ]]"],
    ],
    "file_test": ["e", "f", "d", "s", "x", "r"],
    "control": [
        "<set>; if <test>; then echo yes; elif <test>; then echo maybe; else echo no; fi",
        "<set>; <test> && echo and || echo or; echo $?",
        "<set>; set -<strict>; f() { <test>; echo in; }; f; echo out",
        "<set>; trap 'echo left $?' EXIT; set -<strict>; z=$(<pipeline>); echo \"$z\"",
        "<set>; case $x in <glob>) echo one;; <glob>|'') echo two;; *) echo other;; esac",
        'mapfile -t lines < <(<pipeline>); echo ${#lines[@]} "${lines[-1]:-none}"',
        'while IFS=, read -r a b || [ -n "$a" ]; do echo "$b/$a"; done < <text>',
        '<pipeline>; echo "${PIPESTATUS[-1]}"',
    ],
    "strict": ["e", "u", "eu"],
    "change": [
        *["<filter> < <text> > out; echo <word> >> out", "cp <path> copy; ls", "cp -r src copy; mv copy/lib .; ls -R"],
        *["mv <path> src; ls src", "rm <path>; ls", "rm -rf <path>; ls", "mkdir -p a/b; touch a/b/c; rmdir a"],
        *["sed -i <sed> <text>", "chmod <mode> <text>", "find . -name '*.<ending>' -delete", "split -l 2 <text>"],
    ],
    "mode": ["+x", "600", "go-r", "u=rx"],
}
NAME = re.compile("<(" + "|".join(GRAMMAR) + ")>")


def generate(seed: int) -> str:
    chance = random.Random(seed)

    def expand(name: str) -> str:
        return NAME.sub(lambda found: expand(found[1]), chance.choice(GRAMMAR[name]))

    return expand("line")
