import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "./processes";

export interface Certificates {
  caFile: string;
  certFile: string;
  keyFile: string;
  caPem: string;
  certPem: string;
  keyPem: string;
}

const CONFIG = `[req]
distinguished_name = name
[name]
[authority]
basicConstraints = critical, CA:TRUE
keyUsage = critical, keyCertSign
[server]
extendedKeyUsage = serverAuth
subjectAltName = IP:127.0.0.1, DNS:localhost, DNS:*.example.test
`;

/** Makes a private CA in `dir`, and a serving certificate for 127.0.0.1, localhost and *.example.test. */
export async function makeCertificates(dir: string, authority: string): Promise<Certificates> {
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, "openssl.cnf"), CONFIG);
  for (const command of [
    "ecparam -name prime256v1 -genkey -noout -out ca.key",
    "ecparam -name prime256v1 -genkey -noout -out server.key",
    `req -config openssl.cnf -x509 -extensions authority -key ca.key -subj /CN=${authority} -days 30 -out ca.crt`,
    "req -config openssl.cnf -new -key server.key -subj /CN=localhost -out server.csr",
    "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -set_serial 2 -days 30 -sha256 " +
      "-extfile openssl.cnf -extensions server -out server.crt",
  ]) {
    const { code, stderr } = await run("openssl", command.split(" "), { cwd: dir });
    if (code !== 0) throw new Error(`openssl ${command} failed: ${stderr}`);
  }
  const files = { caFile: join(dir, "ca.crt"), certFile: join(dir, "server.crt"), keyFile: join(dir, "server.key") };
  return {
    ...files,
    caPem: readFileSync(files.caFile, "utf8"),
    certPem: readFileSync(files.certFile, "utf8"),
    keyPem: readFileSync(files.keyFile, "utf8"),
  };
}
