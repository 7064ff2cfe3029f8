import { generateKeyPairSync, randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createApi, ignoreStatus, type Api } from "./api";
import { installCrds } from "./crds";
import { renderKubeconfig, type KubeconfigOptions } from "./kubeconfig";
import { findPrograms, type Programs } from "./programs";
import { makeCertificates } from "./support/certificates";
import { atExit } from "./support/cleanup";
import { paths } from "./support/objects";
import { LOOPBACK, reservePort } from "./support/ports";
import { run, startDaemon, type Daemon, type Result } from "./support/processes";
import { waitFor } from "./support/wait";
import type { Generation } from "./types";
import { createAccount, type Grant } from "./users";

export interface ControlPlaneOptions {
  /** Whether to run the scheduler and the controller manager too. Default: true. */
  controllers?: boolean;
  /** Default: `new`. */
  crds?: Generation | false;
}

export interface ControlPlane {
  dir: string;
  server: string;
  caPem: string;
  /** The serving certificate and its key. They suit any server on loopback, such as a test's TLS proxy. */
  certPem: string;
  keyPem: string;
  adminToken: string;
  /** The path of the admin's kubeconfig, whose context is `sandbox`. */
  kubeconfig: string;
  programs: Programs;
  api: Api;
  kubectl(args: string[], stdin?: string): Promise<Result>;
  helm(args: string[], stdin?: string): Promise<Result>;
  helm3(args: string[]): Promise<Result>;
  /** A ServiceAccount in `default` that has only these grants. */
  createUser(name: string, grants?: Grant[]): Promise<{ token: string; kubeconfig: string }>;
  /** Writes a variation on the admin's kubeconfig, and gives its path. */
  writeKubeconfig(options?: KubeconfigOptions): string;
  installCrds(generation: Generation): Promise<void>;
  stopApiServer(): Promise<void>;
  startApiServer(): Promise<void>;
  stop(): Promise<void>;
}

const START_TIMEOUT_MS = 90_000;

/** Starts a real control plane on loopback, in a temporary folder of its own. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const { controllers = true, crds = "new" } = options;
  const programs = findPrograms();
  const dir = mkdtempSync(join(tmpdir(), "refloat-sandbox-"));
  // A child that was killed a moment ago may still be finishing a write.
  const removeDir = (): void => rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  const forgetDir = atExit(removeDir);
  const write = (name: string, content: string): string => {
    writeFileSync(join(dir, name), content, { mode: 0o600 });
    return join(dir, name);
  };

  const { caFile, certFile, keyFile, caPem, certPem, keyPem } = await makeCertificates(join(dir, "pki"), "sandbox");
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "prime256v1" });
  const signingKey = write("signing.key", privateKey.export({ type: "sec1", format: "pem" }).toString());
  const adminToken = randomUUID();
  const tokenFile = write("tokens.csv", `${adminToken},admin,admin,system:masters\n`);

  const [apiPort, etcdPort, peerPort] = await Promise.all([reservePort(), reservePort(), reservePort()]);
  await Promise.all([apiPort.close(), etcdPort.close(), peerPort.close()]);
  const server = `https://${LOOPBACK}:${apiPort.port}`;
  const etcdUrl = `http://${LOOPBACK}:${etcdPort.port}`;
  const peerUrl = `http://${LOOPBACK}:${peerPort.port}`;
  const api = createApi(server, caPem, adminToken);

  const writeKubeconfig = (overrides?: KubeconfigOptions): string =>
    write(`kubeconfig-${randomUUID()}.yaml`, renderKubeconfig(caPem, { server, token: adminToken, ...overrides }));
  const kubeconfig = writeKubeconfig();

  const daemons = new Map<keyof Programs, Daemon>();
  const start = (name: keyof Programs, flags: Record<string, string | number | boolean>): void => {
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    daemons.set(name, startDaemon(programs[name], args, join(dir, `${name}.log`)));
  };
  const waitForPath = (description: string, path: string): Promise<string> =>
    waitFor(
      description,
      () => {
        for (const daemon of daemons.values()) daemon.assertRunning();
        return api.text(path).catch(ignoreStatus(0, 404, 429, 500, 503));
      },
      START_TIMEOUT_MS,
    );

  async function startApiServer(): Promise<void> {
    if (daemons.has("kube-apiserver")) return;
    start("kube-apiserver", {
      "etcd-servers": etcdUrl,
      "bind-address": LOOPBACK,
      "advertise-address": LOOPBACK,
      "secure-port": apiPort.port,
      // The `kubernetes` Service may not point to a loopback address.
      "endpoint-reconciler-type": "none",
      "tls-cert-file": certFile,
      "tls-private-key-file": keyFile,
      "token-auth-file": tokenFile,
      "authorization-mode": "RBAC",
      "service-account-issuer": server,
      "service-account-key-file": signingKey,
      "service-account-signing-key-file": signingKey,
      "service-cluster-ip-range": "10.43.0.0/16",
      "kubelet-preferred-address-types": "InternalIP",
      "allow-privileged": true,
      "enable-priority-and-fairness": false,
      // Without the controller manager no namespace gets its default account, and every pod would be refused.
      ...(controllers ? {} : { "disable-admission-plugins": "ServiceAccount" }),
    });
    await waitForPath("the API server", "/readyz");
    await waitForPath("the system namespaces", `${paths.namespaces}/default`);
  }

  async function startControllers(): Promise<void> {
    const common = { kubeconfig, "leader-elect": false, "secure-port": 0, "kube-api-qps": 500, "kube-api-burst": 1000 };
    start("kube-scheduler", common);
    start("kube-controller-manager", {
      ...common,
      "root-ca-file": caFile,
      "service-account-private-key-file": signingKey,
      // Its default is a system folder, which it would create.
      "flex-volume-plugin-dir": join(dir, "volume-plugins"),
      "node-monitor-period": "1s",
      // A stopped API server, or a Node that a test made by hand, must not look like a dead kubelet.
      "node-monitor-grace-period": "24h",
    });
    await waitForPath("the controller manager", paths.serviceAccounts("kube-system", "default"));
  }

  async function stop(): Promise<void> {
    await Promise.all([...daemons.values()].map((daemon) => daemon.stop()));
    api.close();
    removeDir();
    forgetDir();
  }

  try {
    start("etcd", {
      name: "sandbox",
      "data-dir": join(dir, "etcd"),
      "listen-client-urls": etcdUrl,
      "advertise-client-urls": etcdUrl,
      "listen-peer-urls": peerUrl,
      "initial-advertise-peer-urls": peerUrl,
      "initial-cluster": `sandbox=${peerUrl}`,
      "heartbeat-interval": 40,
      "election-timeout": 200,
      "unsafe-no-fsync": true,
    });
    await startApiServer();
    // The garbage collector looks for new kinds only twice a minute, so they have to be there when it starts.
    if (crds) await installCrds(api, crds);
    if (controllers) await startControllers();
  } catch (error) {
    await stop();
    throw error;
  }

  // The benchmark times these, so they collect garbage as a user's do.
  const env = { HOME: join(dir, "home"), KUBECONFIG: kubeconfig, GOGC: "100" };
  return {
    dir,
    server,
    caPem,
    certPem,
    keyPem,
    adminToken,
    kubeconfig,
    programs,
    api,
    kubectl: (args, stdin) => run(programs.kubectl, args, { env, stdin }),
    helm: (args, stdin) => run(programs.helm, args, { env, stdin }),
    helm3: (args) => run(programs.helm3, args, { env }),
    async createUser(name, grants = []) {
      const token = await createAccount(api, name, grants);
      return { token, kubeconfig: writeKubeconfig({ token }) };
    },
    writeKubeconfig,
    installCrds: (generation) => installCrds(api, generation),
    async stopApiServer() {
      await daemons.get("kube-apiserver")?.stop();
      daemons.delete("kube-apiserver");
    },
    startApiServer,
    stop,
  };
}
