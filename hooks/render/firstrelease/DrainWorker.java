import java.io.*;
import java.net.*;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import javax.net.SocketFactory;
import javax.net.ssl.SSLSocketFactory;

// Stops a worker from taking tasks, and waits for those that it has. It stands in for BusyBox's wget,
// which would need the password on its command line, and speaks too little TLS.
// Arguments: the port, the seconds to wait, a host name that the certificate covers, and the trust store if TLS is on.
public class DrainWorker {
  static int port;
  static String host;
  static SocketFactory sockets = SocketFactory.getDefault();

  public static void main(String[] args) throws InterruptedException {
    port = Integer.parseInt(args[0]);
    long deadline = System.currentTimeMillis() + 1000 * Long.parseLong(args[1]);
    host = args[2];
    if (args.length > 3) {
      System.setProperty("javax.net.ssl.trustStore", args[3]);
      sockets = SSLSocketFactory.getDefault();
    }
    int failures = 0;
    do {
      try {
        call("POST", "disable");
        Thread.sleep(2000); // a task may be on its way
        if (call("GET", "tasks").equals("[]")) {
          return;
        }
        failures = 0;
      } catch (IOException e) {
        if (++failures == 6) {
          // The kubelet puts this in an event, and stops the pod all the same.
          System.err.println("the worker was not drained: " + e);
          System.exit(1);
        }
      }
      Thread.sleep(2000);
    } while (System.currentTimeMillis() < deadline);
  }

  // With HTTP/1.0 the body comes whole, and ends with the connection.
  static String call(String method, String path) throws IOException {
    String request = method + " /druid/worker/v1/" + path + " HTTP/1.0\r\nHost: " + host + "\r\nContent-Length: 0\r\n";
    String password = System.getenv("DRUID_INTERNAL_PASSWORD");
    if (password != null) {
      byte[] credentials = ("druid_system:" + password).getBytes(StandardCharsets.UTF_8);
      request += "Authorization: Basic " + Base64.getEncoder().encodeToString(credentials) + "\r\n";
    }
    Socket socket = sockets.createSocket("127.0.0.1", port);
    try {
      socket.setSoTimeout(10000);
      socket.getOutputStream().write((request + "\r\n").getBytes(StandardCharsets.UTF_8));
      String[] answer = new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8).split("\r\n\r\n", 2);
      String status = answer[0].split("\r\n", 2)[0];
      if (answer.length < 2 || !status.matches("HTTP/1\\.[01] 200.*")) {
        throw new IOException(method + " " + path + " got " + status);
      }
      return answer[1].trim();
    } finally {
      socket.close();
    }
  }
}
