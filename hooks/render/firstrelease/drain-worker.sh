worker="$1/druid/worker/v1"
deadline=$(( $(date +%s) + $2 ))
silent=0
while [ "$silent" -lt 6 ]; do
  if timeout 10 wget -q -O /dev/null --post-data= "$worker/disable" && sleep 2 && tasks=$(timeout 10 wget -q -O - "$worker/tasks"); then
    [ "$tasks" = "[]" ] && exit 0
    silent=0
  else
    silent=$((silent + 1))
  fi
  [ "$(date +%s)" -ge "$deadline" ] && exit 0
  sleep 2
done
