# shellcheck shell=bash
# Sourced: moves into a copy of the working tree without its builds. The argument is a folder to keep it in, or empty.
copy=${1:-$(mktemp -d)}
[ -n "$1" ] || trap 'rm -rf "$copy"' EXIT
mkdir -p "$copy"
copy=$(cd "$copy" && pwd)
tar -c -C "$(dirname "${BASH_SOURCE[0]}")/.." --exclude='*.so' --exclude=./build --exclude='./.*' . | tar -x -C "$copy"
cd "$copy" || exit
