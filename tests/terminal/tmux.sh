# A terminal of our own, for the scripts that type into one.
# shellcheck shell=bash
folder=$(mktemp -d)
terminal() { tmux -u -f /dev/null -S "$folder/socket" "$@"; }
trap 'terminal kill-server; rm -r "$folder"' EXIT

# expect TEXT [KEY...]: presses the keys, and waits for the text to appear.
expect() {
  (($# == 1)) || terminal send-keys "${@:2}"
  for _ in {1..600}; do
    [[ $(terminal capture-pane -p) != *"$1"* ]] || return 0
    sleep 0.1
  done
  printf 'After the keys "%s" the screen lacks "%s":\n' "${*:2}" "$1" >&2
  terminal capture-pane -p >&2
  exit 1
}
