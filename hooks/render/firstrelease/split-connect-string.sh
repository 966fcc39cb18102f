connect=$(printf %s "$ZOOKEEPER_CONNECT" | tr -d ' \r\n')
connect=${connect%/}
export ZOOKEEPER_HOSTS="${connect%%/*}"
case "$connect" in */*) export ZOOKEEPER_BASE="/${connect#*/}" ;; esac
