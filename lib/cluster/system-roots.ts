import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import tls from "node:tls";
import { firstOf, unique } from "@/lib/kube/collections";

/** Where Linux distributions keep their roots. Go, and so kubectl, reads the first bundle and every folder. */
const BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/pki/tls/cacert.pem",
  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const FOLDERS = ["/etc/ssl/certs", "/etc/pki/tls/certs"];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

function unlessUnreadable<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** The authorities to trust where a kubeconfig names none: the system's, besides those that Node trusts by itself. */
export function systemRoots(): string[] {
  const { SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS } = process.env;
  const read = (path = ""): string | undefined =>
    unlessUnreadable(() => readFileSync(/* turbopackIgnore: true */ path, "utf8"));
  const loose = (SSL_CERT_DIR ? SSL_CERT_DIR.split(":") : FOLDERS).flatMap((folder) =>
    (unlessUnreadable(() => readdirSync(folder)) ?? []).map((name) =>
      read(join(/* turbopackIgnore: true */ folder, name)),
    ),
  );
  // Node 22.15 and later can also read the stores of macOS and Windows.
  const stored = (tls as { getCACertificates?(store: "system"): string[] }).getCACertificates?.("system") ?? [];
  const texts = [
    firstOf(SSL_CERT_FILE ? [SSL_CERT_FILE] : BUNDLES, read),
    ...loose,
    ...stored,
    read(NODE_EXTRA_CA_CERTS),
  ];
  return unique([...tls.rootCertificates, ...texts.flatMap((text) => text?.match(CERTIFICATE) ?? [])]);
}
