# Usage: seal-credentials.sh DIRECTORY COMMAND...
# Moves each variable in SEALED_VARIABLES to two files: as it is, and as a password provider in which Druid expands nothing.
set -eu
directory=$1
shift
for name in $SEALED_VARIABLES; do
  eval "sealed=\${$name-}"
  unset "$name"
  printf %s "$sealed" > "$directory/$name"
  {
    printf '{"type":"default","password":"'
    printf '%s\n' "$sealed" | sed 's/[\\"]/\\&/g; s/\$/\\u0024/g; s/\t/\\t/g; s/\r/\\r/g; $!s/$/\\n/' | tr -d '\n'
    printf '"}'
  } > "$directory/$name.json"
done
unset sealed
exec "$@"
