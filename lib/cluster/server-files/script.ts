/**
 * All that Refloat ever runs on a server: POSIX sh, with tools that coreutils and BusyBox both have. Each answer is a row
 * of fields that end in NUL. `$root` is empty, except for a folder that stands for a server's root.
 */

export const MAX_ENTRIES = 2000;
export const MAX_FILE_BYTES = 8 * 2 ** 20;
export const LOG_LINES = 5000;
export const LOG_BYTES = 2 * 2 ** 20;

export const SCRIPT = String.raw`
export LC_ALL=C
umask 077
root=$REFLOAT_SERVER_ROOT
say() { printf '%s\0' "$@"; }
fail() { say fail "$1" "$2"; exit 0; }
if stat -c %s / >/dev/null 2>&1
then facts() { stat -c '%a %u %g %s %Y' "$1"; }
else facts() { stat -f '%Lp %u %g %z %m' "$1"; }
fi
command -v sha256sum >/dev/null || sha256sum() { shasum -a 256; }
checksum() { sum=$(sha256sum <"$1") && sum=@{sum%% *}; }

# Sets $real to the path without links. An absolute link starts again at $root, and none climbs above it.
resolve() {
  rest=$1 real= hops=0
  while [ -n "$rest" ]; do
    part=@{rest%%/*}
    case $rest in */*) rest=@{rest#*/} ;; *) rest= ;; esac
    case $part in
      '' | .) ;;
      ..) real=@{real%/*} ;;
      *)
        if [ -d "$root$real/" ] && [ ! -x "$root$real/" ]; then fail denied "$real/"; fi
        if [ -L "$root$real/$part" ]; then
          hops=$((hops + 1))
          [ $hops -le 40 ] || return 1
          to=$(readlink "$root$real/$part")
          case $to in /*) real= ;; esac
          rest=$to/$rest
        else real=$real/$part
        fi ;;
    esac
  done
}
resolve_parent() { resolve "@{1%/*}" && real=$real/@{1##*/}; }

type_of() {
  if [ -L "$root$1" ]; then type=link
  elif [ -d "$root$1/" ]; then type=folder
  elif [ -f "$root$1" ]; then type=file
  elif [ -e "$root$1" ]; then type=other
  else type=none
  fi
}
is_yaml() { case $1 in *.[yY][aA][mM][lL] | *.[yY][mM][lL] | *.[jJ][sS][oO][nN]) ;; *) return 1 ;; esac; }

# content REAL FACTS
content() {
  [ -r "$root$1" ] || fail denied "$1"
  set -- "$1" $2
  [ "$5" -le ${MAX_FILE_BYTES} ] || { say unread too-large; return; }
  checksum "$root$1"
  case $known in *"$sum"*) say same "$sum" ;; *) say bytes; base64 <"$root$1"; say '' ;; esac
}

# entry PATH REAL: one row, then the rows of what is in it.
entry() {
  type_of "$2"
  [ $type != none ] || return 0
  own=$(facts "$root$2") || return 0
  say entry "$1" $type "$own"
  case $type in
    file) if [ "$1" = "$place" ] || is_yaml "$1"; then content "$2" "$own"; fi ;;
    link)
      if resolve "$2"; then type_of "$real"; else type=none; fi
      say link "$(readlink "$root$2")" $type
      [ $type != none ] || return 0
      case $real in
        "$top"/*) if [ $type = file ] && is_yaml "$real"; then content "$real" "$(facts "$root$real")"; else say unread link; fi ;;
        *) say unread link ;;
      esac ;;
    folder)
      [ -r "$root$2/" ] && [ -x "$root$2/" ] || fail denied "$1"
      for child in "$root$2"/* "$root$2"/.[!.]* "$root$2"/..?*; do
        entry "$1/@{child##*/}" "$2/@{child##*/}"
      done ;;
  esac
}

read_places() {
  known=$1
  shift
  for place; do
    if resolve "$place" && [ -d "$root$real/" ]
    then [ $(find "$root$real/" | head -n ${MAX_ENTRIES + 1} | wc -l) -le ${MAX_ENTRIES} ] || fail too-many "$place"
    else resolve_parent "$place" || continue
    fi
    top=$real
    entry "$place" "$top"
  done
}

read_log() {
  units=$1
  shift
  if [ -z "$root" ]; then
    set -f
    text=$(journalctl -q --no-pager -o cat -n ${LOG_LINES} $units 2>/dev/null | tail -c ${LOG_BYTES} | base64)
    [ -z "$text" ] || { say log journal "$text"; return; }
  fi
  for file; do
    resolve_parent "$file" && type_of "$real" && [ $type = file ] && [ -r "$root$real" ] || continue
    say log "$file" "$(tail -c ${LOG_BYTES} "$root$real" | tail -n ${LOG_LINES} | base64)"
    return
  done
}

unchanged() {
  type_of "$real"
  case $type in
    none) sum= ;;
    file) checksum "$root$real" || fail denied "$path" ;;
    *) fail "is-$type" "$path" ;;
  esac
  [ "$sum" = "$expected" ] || fail changed "$path"
}

# staged CHECKSUM COMMAND...: puts what the command prints, whole, in $temp.
staged() {
  wanted=$1
  shift
  temp=$(mktemp "$dir/.refloat.XXXXXX") && "$@" >"$temp" && checksum "$temp" && [ "$sum" = "$wanted" ] &&
    chown "$owner" "$temp" && chmod "$mode" "$temp" || fail unwritten "$path"
  sync "$temp" 2>/dev/null || :
}
decoded() { printf %s "$data" | base64 -d; }

write_file() {
  folder=$1 path=$1/$2 expected=$3 backup=$4 new=$5 data=$6 temp=
  trap '[ -z "$temp" ] || rm -f "$temp"' EXIT
  trap 'exit 1' HUP INT TERM PIPE
  resolve "$folder" || fail is-link "$folder"
  direct=$real/$2
  resolve_parent "$path" && [ "$real" = "$direct" ] || fail is-link "@{path%/*}"
  dir=$root@{real%/*}
  unchanged
  if [ -n "$expected" ]; then
    set -- $(facts "$root$real")
    mode=$1 owner=$2:$3
    staged "$expected" cat "$root$real"
    rm -f "$dir/$backup" && mv -f "$temp" "$dir/$backup" || fail unwritten "$path"
  else
    [ -d "$dir" ] || mkdir "$dir" || fail unwritten "$path"
    mode=600 owner=$(id -u)
  fi
  [ -z "$new" ] || staged "$new" decoded
  unchanged
  if [ -n "$new" ]; then mv -f "$temp" "$root$real"; else rm -f "$root$real"; fi || fail unwritten "$path"
}
`
  // In a template, the shell's own sign for an expansion would be JavaScript's.
  .replaceAll("@{", "${");
