convert() { sh /druid/conf/run-source.sh KeyStores /druid/credentials /druid/key-stores; }
digest() { cat /druid/credentials/*.crt /druid/credentials/tls.key | sha256sum; }
converted=$(digest)
convert || exit 1
while sleep 15; do
  present=$(digest)
  [ "$present" = "$converted" ] || { convert && converted=$present; }
done &
