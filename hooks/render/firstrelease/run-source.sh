# Usage: run-source.sh CLASS [ARGUMENT...]
# Runs CLASS.java from this directory. The image has no javac, but Druid's SQL planner brings the Janino compiler.
set -eu
class=$1
shift
# These are meant for Druid, and may hold its heap size or an agent that opens a port.
unset JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS
jars=$(echo /opt/druid/lib/janino-*.jar /opt/druid/lib/commons-compiler-*.jar | tr ' ' :)
exec java -Xms8m -Xmx32m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -cp "$jars" \
  org.codehaus.janino.SimpleCompiler "$(dirname "$0")/$class.java" "$class" "$@"
