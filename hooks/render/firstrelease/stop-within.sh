limit=$1
shift
trap 'kill $main; (sleep $limit; kill -KILL $main) & wait $main; exit $?' TERM
"$@" &
main=$!
wait $main
