#!/bin/sh
# Writes this host's facts as `cpr facts push` would send them, for a host without Node. See docs/facts.md.
# shellcheck disable=SC2016 # The single quotes hold awk programs.
set -u
LC_ALL=C
PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
export LC_ALL PATH

PARTS='timezone ports mounts disks failed_units docker containers proxmox'
# How a part ends, besides 0 and 1.
DOES_NOT_APPLY=3
NOT_WHOLE=4

# Prints rows as a JSON list. A line of "!" says that the program before it failed.
ROWS='
function quoted(text,  out, at, char) {
  for (at = 1; at <= length(text); at++) {
    char = substr(text, at, 1)
    out = out (char == "\\" || char == "\"" ? "\\" char : char < " " ? "?" : char)
  }
  return "\"" out "\""
}
function without_login(text) { sub(/\/\/.*@/, "//", text); return text }
function joined(list, item) { return list == "" ? item : list "," item }
function emit(row) { printf "%s%s", (rows++ ? ",\n" : ""), row }
BEGIN { printf "[" }
END { print "]" }
'

# Reads a JSON list of objects, and calls row() for each with its values in v["Key|Key"], still as JSON text.
# The keys and indexes under a path are child[path, 1] to child[path, children[path]].
JSON='
function enter(name) { path[depth] = path[depth - 1] (depth > 2 ? "|" : "") name; child[path[depth - 1], ++children[path[depth - 1]]] = name }
function begin_value() { if (depth > 1 && kind[depth] == "[") enter(children[path[depth - 1]] + 1) }
function value(token) { begin_value(); if (depth > 1 && token != "null") v[path[depth]] = token }
function punctuation(text,  at, char, word) {
  for (at = 1; at <= length(text); at++) {
    char = substr(text, at, 1)
    if (char ~ /[-+.0-9a-zA-Z]/) { word = word char; continue }
    if (word != "") { value(word); word = "" }
    if (char == "!") exit 1
    if (char == "{" || char == "[") { begin_value(); kind[++depth] = char; wants_key = char == "{"; began = 1 }
    if (char == ",") wants_key = kind[depth] == "{"
    if ((char == "}" || char == "]") && --depth == 1) { row(); split("", v); split("", child); split("", children) }
  }
}
function field(name, token) { return token == "" || token == "\"\"" ? "" : ",\"" name "\":" token }
function inside(token) { return substr(token, 2, length(token) - 2) }
BEGIN { RS = "\"" }
!in_string { punctuation($0); in_string = 1; string = ""; next }
{ string = string $0 }
match($0, /\\+$/) && RLENGTH % 2 { string = string "\""; next }
{ in_string = 0; if (wants_key) enter(string); else value("\"" string "\""); wants_key = 0 }
END { if (depth || !began) exit 1 }
'

has() { command -v "$1" >/dev/null; }
marked() { "$@" 2>/dev/null || echo '!'; }
fail() {
  echo "$1" >&2
  exit 1
}
failed() { fail "$1 failed. Run it as the collector's user to see why."; }

part_timezone() {
  zone=$(timedatectl show -p Timezone --value 2>/dev/null) || zone=
  [ -n "$zone" ] || zone=$(readlink /etc/localtime | sed -n 's|.*zoneinfo/||p')
  [ -n "$zone" ] || [ -e /etc/localtime ] || zone=UTC
  [ -n "$zone" ] || zone=$(cat /etc/timezone 2>/dev/null)
  [ -n "$zone" ] || fail 'Nothing names the time zone.'
  printf '"%s"' "$(printf %s "$zone" | tr -cd 'A-Za-z0-9/_+-')"
}

part_ports() {
  has ss || fail 'ss is not installed.'
  marked ss -Hlntu | awk "$ROWS"'
    $0 == "!" { exit 1 }
    $1 ~ /^(tcp|udp)$/ && match($5, /:[0-9]+$/) {
      address = substr($5, 1, RSTART - 1); port = substr($5, RSTART + 1)
      gsub(/\[|\]/, "", address); sub(/%.*/, "", address)
      if (!seen[$1, address, port]++) emit("{\"protocol\":\"" $1 "\",\"address\":" quoted(address) ",\"port\":" port "}")
    }' || failed ss
}

# Source, path, type and whether it is read-only, between tabs. The other options can hold a password.
real_mounts() {
  marked cat /proc/self/mounts | awk '
    function unescaped(text,  pieces, count, at) {
      gsub(/\\040/, " ", text); count = split(text, pieces, /\\134/); text = pieces[1]
      for (at = 2; at <= count; at++) text = text "\\" pieces[at]
      return text
    }
    $0 == "!" { exit 1 }
    NF < 4 || $2 ~ /\\01[12]/ { next }
    $2 != "/" && $3 ~ /^(autofs|binfmt_misc|devtmpfs|erofs|fuse\.lxcfs|iso9660|nsfs|overlay|ramfs|rootfs|rpc_pipefs|squashfs|tmpfs)$/ { next }
    $2 ~ /^\/(proc|sys|dev|run|snap)(\/|$)|^\/var\/lib\/(docker|kubelet|containers)\// { next }
    { print unescaped($1) "\t" unescaped($2) "\t" $3 "\t" ($4 ~ /(^|,)ro(,|$)/ ? "true" : "false") }'
}

part_mounts() {
  mounts=$(real_mounts) || fail 'Its output cannot be read.'
  printf '%s\n' "$mounts" | awk -F '\t' "$ROWS"'
    NF { emit("{\"path\":" quoted($2) ",\"source\":" quoted(without_login($1)) ",\"type\":" quoted($3) ",\"is_read_only\":" $4 "}") }'
}

part_disks() {
  mounts=$(real_mounts) || fail 'Its output cannot be read.'
  printf '%s\n' "$mounts" |
    awk -F '\t' 'NF && $3 !~ /^(nfs|cifs|smb|ceph|glusterfs|9p|afs|davfs|fuse$|fuse\.)/ && !sources[$1]++ && !paths[$2]++ { print $2 }' |
    while IFS= read -r path; do marked stat -f -c '%S %b %f %a %c %d %n' "$path"; done |
    awk "$ROWS"'
      function amount(name, count) { return sprintf(",\"%s\":%.0f", name, count < 0 ? 0 : count) }
      $0 == "!" { missed = 1; next }
      $2 > 0 {
        path = substr($0, index($0, "/"))
        emit("{\"path\":" quoted(path) amount("used_bytes", ($2 - $3) * $1) amount("free_bytes", $4 * $1) amount("used_inodes", $5 - $6) amount("free_inodes", $6) "}")
      }
      END { exit missed }' && return
  echo 'Not every disk could be measured.' >&2
  exit $NOT_WHOLE
}

part_failed_units() {
  has systemctl && [ "$(systemctl is-system-running 2>/dev/null)" != offline ] || exit $DOES_NOT_APPLY
  marked systemctl list-units --state=failed --plain --no-legend --full | awk "$ROWS"'
    $0 == "!" { exit 1 }
    match($0, /[^ ]+\.[a-z]+ /) { emit(quoted(substr($0, RSTART, RLENGTH - 1))) }' || failed systemctl
}

part_docker() {
  has docker || exit $DOES_NOT_APPLY
  { echo '[' && marked docker info --format '{{json .}}' && echo ']'; } | awk '
    function enough() { return length(v["ServerVersion"]) > 2 }
    function row() { if (enough()) found = "{\"version\":" v["ServerVersion"] field("log_driver", v["LoggingDriver"]) "}" }
    '"$JSON"'
    END { if (found == "") exit 1; print found }' || failed docker
}

# Only the fields named here leave the host: variables, arguments, labels and log options hold secrets.
inspect_all() {
  ids=$(docker ps -aq --no-trunc 2>/dev/null) || return
  [ -n "$ids" ] || { echo '[]' && return; }
  # shellcheck disable=SC2086 # One argument for each id.
  marked docker inspect --type container $ids | awk "$ROWS$JSON"'
    function label(name) { return v["Config|Labels|com.docker.compose." name] }
    function zone(  at, entry, found) {
      for (at = 1; at <= children["Config|Env"]; at++) if ((entry = v["Config|Env|" at]) ~ /^"TZ=/) found = "\"" substr(entry, 5)
      return found
    }
    function networks(  under, at, list) {
      under = "NetworkSettings|Networks"
      for (at = 1; at <= children[under]; at++) list = joined(list, "\"" child[under, at] "\"")
      return "[" list "]"
    }
    function ports(  under, at, one, each, words, list) {
      under = "NetworkSettings|Ports"
      for (at = 1; at <= children[under]; at++) {
        one = under "|" child[under, at]; split(child[under, at] "/tcp", words, "/")
        for (each = 1; each <= children[one]; each++)
          list = joined(list, "{\"port\":" words[1] ",\"protocol\":\"" words[2] "\",\"host_address\":" v[one "|" each "|HostIp"] ",\"host_port\":" (inside(v[one "|" each "|HostPort"]) + 0) "}")
      }
      return "[" list "]"
    }
    function mounts(  at, list) {
      for (at = 1; at <= children["Mounts"]; at++)
        list = joined(list, "{\"source\":\"" inside(v["Mounts|" at "|Source"]) "\",\"destination\":" v["Mounts|" at "|Destination"] "}")
      return "[" list "]"
    }
    function compose(  count, at, files, list) {
      if (length(label("project")) < 3) return ""
      count = split(inside(label("project.config_files")), files, ",")
      for (at = 1; at <= count; at++) list = joined(list, "\"" without_login(files[at]) "\"")
      return "{\"project\":" label("project") field("service", label("service")) field("working_dir", label("project.working_dir")) ",\"config_files\":[" list "]}"
    }
    function row(  out) {
      if (v["Name"] == "" || v["Config|Image"] == "" || v["State|Status"] == "") exit 1
      out = v["Name"]; sub(/^"\//, "\"", out)
      out = "{\"name\":" out ",\"image\":" v["Config|Image"] ",\"state\":" v["State|Status"]
      out = out field("version", v["Config|Labels|org.opencontainers.image.version"]) field("health", v["State|Health|Status"])
      out = out field("exit_code", v["State|ExitCode"]) field("was_oom_killed", v["State|OOMKilled"])
      out = out field("restart_policy", v["HostConfig|RestartPolicy|Name"]) field("timezone", zone())
      out = out field("log_driver", v["HostConfig|LogConfig|Type"]) field("log_max_size", v["HostConfig|LogConfig|Config|max-size"])
      out = out field("network_mode", v["HostConfig|NetworkMode"]) field("networks", networks()) field("ports", ports())
      emit(out field("mounts", mounts()) field("compose", compose()) "}")
    }'
}

part_containers() {
  has docker || exit $DOES_NOT_APPLY
  # A container that goes between the two commands fails the second.
  containers=$(inspect_all) || containers=$(inspect_all) || failed docker
  printf %s "$containers"
}

part_proxmox() {
  has pvesh || exit $DOES_NOT_APPLY
  marked pvesh get /cluster/resources --output-format json | awk "$ROWS$JSON"'
    function flag(name, token) { return field(name, token == "1" ? "true" : "false") }
    function row(  out) {
      if (v["type"] !~ /^"(node|qemu|lxc|storage)"$/) return
      out = "{\"type\":" v["type"] field("node", v["node"]) field("name", v["name"] != "" ? v["name"] : v["storage"])
      out = out field("vmid", v["vmid"]) field("status", v["status"] != "" ? v["status"] : "\"unknown\"")
      out = out flag("is_template", v["template"]) flag("is_shared", v["shared"])
      emit(out field("used_bytes", v["disk"]) field("size_bytes", v["maxdisk"]) "}")
    }' || failed pvesh
}

document() {
  printf '{"version":1,"host":"%s","collected_at":"%s"' "$host" "$(date -u +%Y-%m-%dT%H:%M:%SZ)"
  failures=
  for part in $PARTS; do
    status=$(cat "$work/$part.status")
    reason=$(tail -n 1 "$work/$part.reason" | tr -cd "A-Za-z0-9 .'")
    case $status in 0 | "$NOT_WHOLE") printf ',\n"%s":%s' "$part" "$(cat "$work/$part")" ;; esac
    case $status in
      0 | "$DOES_NOT_APPLY") continue ;;
      124 | 137) reason='It did not answer in time.' ;;
    esac
    failures="$failures${failures:+,}\"$part\":\"$reason\""
  done
  printf ',\n"failed":{%s}}\n' "$failures"
}

usage() {
  echo "${1:+$1 }Usage: collect-facts.sh [-n HOST] [-t SECONDS] [FOLDER]" >&2
  exit 2
}

if [ "${1-}" = --part ]; then
  "part_$2"
  exit
fi

host=$(uname -n)
host=${host%%.*}
seconds=20
while getopts n:t: option; do
  case $option in
    n) host=$OPTARG ;;
    t) seconds=$OPTARG ;;
    *) usage ;;
  esac
done
shift $((OPTIND - 1))
[ $# -le 1 ] || usage
case $host in '' | *[!A-Za-z0-9_-]*) usage "A host's name has only letters, digits, _ and -." ;; esac
case $seconds in '' | 0* | *[!0-9]*) usage 'The seconds are a whole number from 1.' ;; esac
[ $# -eq 0 ] || [ -d "$1" ] || usage "There is no folder $1."
[ -f "$0" ] || usage 'Run it from a file, not from a pipe.'
has timeout || fail 'timeout is not installed.'

work=$(mktemp -d) || exit
draft=${1:+$1/.$host.$$}
trap 'rm -rf "$work" ${draft:+"$draft"}' EXIT
trap 'exit 1' HUP INT TERM
for part in $PARTS; do
  {
    timeout -s KILL "$seconds" sh "$0" --part "$part" >"$work/$part" 2>"$work/$part.reason"
    echo $? >"$work/$part.status"
  } 2>/dev/null &
done
wait

if [ $# -eq 0 ]; then
  document
else
  # A reader never sees half a file.
  document >"$draft" && mv "$draft" "$1/$host.json"
fi
