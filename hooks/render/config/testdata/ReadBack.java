import java.io.FileInputStream;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Properties;

/** Prints, in hexadecimal, a properties file as Druid loads it, and then the system properties named t.*. */
public class ReadBack {
  public static void main(String[] args) throws Exception {
    Properties file = new Properties();
    file.load(new InputStreamReader(new FileInputStream(args[0]), StandardCharsets.UTF_8));
    file.forEach((name, value) -> print("file", name, value));
    System.getProperties().forEach((name, value) -> {
      if (name.toString().startsWith("t.")) {
        print("option", name, value);
      }
    });
  }

  private static void print(String source, Object name, Object value) {
    System.out.println(source + ":" + hex(name) + ":" + hex(value));
  }

  private static String hex(Object text) {
    return HexFormat.of().formatHex(text.toString().getBytes(StandardCharsets.UTF_8));
  }
}
