import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.security.*;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.*;
import java.util.regex.*;

// Turns tls.crt, tls.key and ca.crt into the two stores that Druid reads: keytool cannot import a PEM key.
// Arguments: the directory of the former, and that of the latter. Janino knows no generics or lambdas.
public class KeyStores {
  public static void main(String[] args) {
    try {
      Certificate[] chain = certificates(new File(args[0], "tls.crt"));
      Certificate[] authorities = certificates(new File(args[0], "ca.crt"));
      PrivateKey key = privateKey(new File(args[0], "tls.key"), chain[0].getPublicKey());
      char[] password = System.getenv("KEY_STORE_PASSWORD").toCharArray();

      KeyStore trusted = KeyStore.getInstance("JKS");
      trusted.load(null, null);
      for (int i = 0; i < authorities.length; i++) {
        trusted.setCertificateEntry("ca-" + i, authorities[i]);
      }
      KeyStore own = KeyStore.getInstance("PKCS12");
      own.load(null, null);
      own.setKeyEntry("druid", key, password, chain);
      write(trusted, new File(args[1], "trust.jks"), password);
      write(own, new File(args[1], "server.p12"), password);
    } catch (Exception e) {
      System.err.println("cannot use the Secret of spec.tls: " + e.getMessage());
      System.exit(1);
    }
  }

  static Certificate[] certificates(File file) throws IOException, GeneralSecurityException {
    List found = new ArrayList();
    Matcher block = blocks(file, "(CERTIFICATE)");
    while (block.find()) {
      found.add(CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(contents(block))));
    }
    if (found.isEmpty()) {
      throw new IOException(file.getName() + " holds no PEM certificate");
    }
    return (Certificate[]) found.toArray(new Certificate[0]);
  }

  static PrivateKey privateKey(File file, PublicKey publicKey) throws IOException, GeneralSecurityException {
    Matcher block = blocks(file, "(PRIVATE KEY|RSA PRIVATE KEY|EC PRIVATE KEY)");
    if (!block.find()) {
      throw new IOException("tls.key holds no PEM private key without a passphrase");
    }
    byte[] key = contents(block);
    if (!block.group(1).equals("PRIVATE KEY")) {
      // Java reads only PKCS #8, which is a version, the algorithm and these bytes.
      ByteArrayOutputStream fields = new ByteArrayOutputStream();
      fields.write(der(0x02, new byte[1]));
      fields.write(algorithmOf(publicKey));
      fields.write(der(0x04, key));
      key = der(0x30, fields.toByteArray());
    }
    try {
      PrivateKey privateKey = KeyFactory.getInstance(publicKey.getAlgorithm()).generatePrivate(new PKCS8EncodedKeySpec(key));
      if (arePair(privateKey, publicKey)) {
        return privateKey;
      }
    } catch (GeneralSecurityException e) {
      // A key of another algorithm gets the same message.
    }
    throw new IOException("tls.key is not the key of the first certificate in tls.crt");
  }

  static boolean arePair(PrivateKey privateKey, PublicKey publicKey) throws GeneralSecurityException {
    String kind = publicKey.getAlgorithm();
    Signature signature = Signature.getInstance(kind.equals("RSA") ? "SHA256withRSA" : kind.equals("EC") ? "SHA256withECDSA" : kind);
    signature.initSign(privateKey);
    signature.update(new byte[1]);
    byte[] signed = signature.sign();
    signature.initVerify(publicKey);
    signature.update(new byte[1]);
    return signature.verify(signed);
  }

  // The algorithm is the first field of an encoded public key, and is shorter than 128 bytes.
  static byte[] algorithmOf(PublicKey key) {
    byte[] info = key.getEncoded();
    int start = info[1] >= 0 ? 2 : 2 + (info[1] & 0x7f);
    return Arrays.copyOfRange(info, start, start + 2 + info[start + 1]);
  }

  static byte[] der(int tag, byte[] value) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.write(tag);
    if (value.length > 0xff) {
      out.write(0x82);
      out.write(value.length >> 8);
    } else if (value.length > 0x7f) {
      out.write(0x81);
    }
    out.write(value.length);
    out.write(value);
    return out.toByteArray();
  }

  static Matcher blocks(File file, String labels) throws IOException {
    String text = new String(Files.readAllBytes(file.toPath()), StandardCharsets.ISO_8859_1);
    return Pattern.compile("-----BEGIN " + labels + "-----([A-Za-z0-9+/=\\s]+)-----END").matcher(text);
  }

  static byte[] contents(Matcher block) {
    return Base64.getMimeDecoder().decode(block.group(2));
  }

  // Druid watches the file, and must never see half of it.
  static void write(KeyStore store, File file, char[] password) throws IOException, GeneralSecurityException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    store.store(bytes, password);
    Path next = new File(file + ".next").toPath();
    Files.write(next, bytes.toByteArray(), new OpenOption[0]);
    Files.move(next, file.toPath(), new CopyOption[] {StandardCopyOption.ATOMIC_MOVE});
  }
}
