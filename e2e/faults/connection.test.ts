import { addChart, HOME, setPod, setValues } from "@/e2e/bench/charts";
import { paths, waitFor } from "@/e2e/sandbox";
import { runRefloat } from "@/e2e/support/cli";
import { WATCHED } from "@/lib/cluster/watched";
import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { describe, expect, it, onTestFinished } from "vitest";
import { parse } from "yaml";
import { type Exchange, startTunnel } from "./proxy";
import { PATIENCE, Rig, untilPhase, verdictOn, watching } from "./rig";

const rig = new Rig();
const isChartList = ({ url, isWatch }: Exchange): boolean => url.pathname.endsWith("/helmcharts") && !isWatch;
const READ_ALL = [{ rules: [{ apiGroups: ["*"], resources: ["*"], verbs: ["get", "list", "watch"] }] }];

describe("outages", () => {
  it("keeps its verdicts through a restart, marked stale, and then catches up", async () => {
    const { plane } = rig;
    await addChart(plane.api, "doomed");
    const user = await plane.createUser("restarted", READ_ALL);
    const inspector = await rig.watch(user.kubeconfig);
    const states = new Set<string | undefined>();
    inspector.subscribe(() => states.add(verdictOn(inspector, "sound")?.state));

    await plane.stopApiServer();
    const { asOf, failure } = await untilPhase(inspector, "stale");
    expect(asOf).toBeLessThanOrEqual(Date.now());
    expect(failure?.message).toMatch(/cannot be reached/);
    const waiting = runRefloat(["check", "--kubeconfig", user.kubeconfig, "-n", "apps", "--wait", "1m"]);
    const starting = plane.startApiServer();
    expect(inspector.source.status().asOf).toBe(asOf);
    await starting;
    await plane.api.delete(paths.helmCharts(HOME, "doomed"));

    await rig.expectFresh(inspector);
    expect(verdictOn(inspector, "doomed")).toBeUndefined();
    expect([...states]).toEqual(["healthy"]);
    expect(await waiting).toMatchObject({ code: 0 });
  });

  it("does not take the refusals of a starting server for lost rights", async () => {
    const proxy = await rig.proxy();
    const inspector = await rig.watch(proxy.kubeconfig, { longestRetry: 1000 });
    proxy.fault = ({ refuse }) => refuse(403);
    proxy.cut();
    await waitFor("three refusals", () => proxy.seen.filter(isChartList).length > 3);
    expect(inspector.source.status()).toMatchObject({ phase: "stale", hidden: [] });
    expect(verdictOn(inspector, "sound")?.state).toBe("healthy");
    proxy.fault = undefined;
    await rig.expectFresh(inspector);
  });

  it("calls nothing current until every kind is read, when the cluster was down at the start", async () => {
    const proxy = await rig.proxy();
    proxy.fault = ({ refuse }) => refuse(503);
    const inspector = watching(proxy.kubeconfig);
    await untilPhase(inspector, "failed");
    const hiddenWhileLive: string[] = [];
    inspector.source.onStatus(() => {
      const { phase, hidden } = inspector.source.status();
      if (phase === "live") hiddenWhileLive.push(...hidden);
    });
    proxy.fault = undefined;
    await rig.expectFresh(inspector);
    expect(hiddenWhileLive).toEqual([]);
  });

  it("lists again after 410 Gone", async () => {
    const proxy = await rig.proxy();
    await addChart(rig.plane.api, "compacted");
    const inspector = await rig.watch(proxy.kubeconfig);
    const watch = await waitFor("the watch", () =>
      proxy.watches().find(({ url }) => url.pathname.endsWith("/helmcharts")),
    );
    const gone = `${JSON.stringify({ type: "ERROR", object: { kind: "Status", code: 410, metadata: {} } })}\n`;
    // The deletion falls between the end of the watch and the next request.
    proxy.fault = (exchange) => isChartList(exchange) && rig.plane.api.delete(paths.helmCharts(HOME, "compacted"));
    watch.response.end(gone);
    await expect.poll(() => verdictOn(inspector, "compacted"), PATIENCE).toBeUndefined();
    expect(proxy.seen.filter(isChartList)).toHaveLength(2);
    await rig.expectFresh(inspector);
  });

  it("notices a connection that has gone silent", async () => {
    const proxy = await rig.proxy();
    const inspector = await rig.watch(proxy.kubeconfig, { grace: 1000 });
    proxy.freeze();
    proxy.fault = () => true;
    await addChart(rig.plane.api, "unheard");
    await untilPhase(inspector, "stale");
    await waitFor("a list into the silence", () => proxy.seen.filter(isChartList).length > 1);
    expect(verdictOn(inspector, "unheard")).toBeUndefined();
    proxy.fault = undefined;
    await rig.expectFresh(inspector);
    expect(verdictOn(inspector, "unheard")?.state).toBe("healthy");
  });

  it("gives up a silent watch at its deadline, though the server answers all else", async () => {
    const proxy = await rig.proxy();
    const inspector = await rig.watch(proxy.kubeconfig, { watchSeconds: 1, grace: 1000, heartbeat: 600_000 });
    proxy.freeze();
    await addChart(rig.plane.api, "overdue");
    await expect.poll(() => verdictOn(inspector, "overdue")?.state, PATIENCE).toBe("healthy");
  });

  it.each([
    ["fails", ({ refuse }: Exchange) => refuse(500)],
    ["closes each watch at once", ({ isWatch, response }: Exchange) => isWatch && Boolean(response.end())],
  ])("backs off from a server that %s", async (_, fault) => {
    const proxy = await rig.proxy();
    proxy.fault = fault;
    watching(proxy.kubeconfig, { firstRetry: 50, longestRetry: 8000, heartbeat: 600_000 });
    await waitFor("five tries", () => proxy.seen.filter(isChartList).length >= 5);
    const [fourth, fifth] = proxy.seen.filter(isChartList).slice(3);
    // 50, 100, 200 and then 400 ms, each give or take a quarter.
    expect((fifth?.at ?? 0) - (fourth?.at ?? 0)).toBeGreaterThanOrEqual(290);
  });

  it("follows a paged list to its end, and starts over when a page has expired", async () => {
    const proxy = await rig.proxy();
    let hasExpired = false;
    proxy.fault = ({ url, isWatch, refuse }) => {
      if (isWatch || !url.searchParams.has("limit")) return false;
      url.searchParams.set("limit", "2");
      url.searchParams.delete("resourceVersion");
      const isLaterPage = url.pathname.endsWith("/helmcharts") && url.searchParams.has("continue");
      return isLaterPage && !hasExpired && (hasExpired = refuse(410));
    };
    await rig.expectFresh(await rig.watch(proxy.kubeconfig));
    expect(hasExpired).toBe(true);
  });

  it("waits as long as a 429 says", async () => {
    const proxy = await rig.proxy();
    proxy.fault = (exchange) =>
      exchange === proxy.seen.find(isChartList) && exchange.refuse(429, { "retry-after": "2" });
    const { code, stdout } = await runRefloat(["check", "--json", "--kubeconfig", proxy.kubeconfig]);
    const [first, second] = proxy.seen.filter(isChartList);
    expect((second?.at ?? 0) - (first?.at ?? 0)).toBeGreaterThanOrEqual(1990);
    expect([code, stdout]).toEqual([1, expect.stringContaining("version-not-found")]);
  });

  it("asks for the version alone, and then reads once over a few sockets", async () => {
    const proxy = await rig.proxy();
    proxy.startMinute();
    const sockets: unknown[] = [];
    proxy.fault = ({ url, response }) => void (url.pathname.includes("/namespaces/") || sockets.push(response.socket));
    expect((await runRefloat(["check", "--kubeconfig", proxy.kubeconfig])).code).toBe(1);
    expect(proxy.seen[0]?.url.pathname).toBe("/version");
    // After the first read comes one list, for the releases' ConfigMaps, of which only the records are watched.
    expect(sockets).toHaveLength(WATCHED.length + 2);
    expect(new Set(sockets.slice(0, -1)).size).toBeLessThanOrEqual(3);
  });

  it("finds CRDs that appear later", async () => {
    const proxy = await rig.proxy();
    const { api } = rig.plane;
    const name = "addons.k3s.cattle.io";
    await api.delete(`${paths.crds}/${name}`);
    await waitFor("the CRD to go", async () => !(await api.get(`${paths.crds}/${name}`)));
    // The other tests need the HelmChart CRD, so its absence is played by the proxy.
    proxy.fault = ({ url, refuse }) => url.pathname.includes("/helm.cattle.io/") && refuse(404);
    const inspector = watching(proxy.kubeconfig);
    expect((await untilPhase(inspector, "failed")).failure?.message).toMatch(/no HelmChart resource/);

    proxy.fault = undefined;
    await rig.plane.installCrds("new");
    await api.create(paths.addons(HOME), { apiVersion: "k3s.cattle.io/v1", kind: "Addon", metadata: { name: "late" } });
    await rig.expectFresh(inspector);
    expect(inspector.get("Addon/kube-system/late")).toBeDefined();
  });
});

describe("evidence", () => {
  it("says what a silent kubelet hides, asks it little, and holds up no other verdict", async () => {
    const { api } = rig.plane;
    const names = Array.from({ length: 12 }, (_, index) => `mute-${index}`);
    await Promise.all(names.map((name) => addChart(api, name, "crashing")));
    const proxy = await rig.proxy();
    rig.kubelet.isHanging = true;
    onTestFinished(() => void (rig.kubelet.isHanging = false));
    const inspector = watching(proxy.kubeconfig, { kubelet: 1500 });
    await inspector.settled();
    expect(verdictOn(inspector, "sound")?.state).toBe("healthy");
    expect(verdictOn(inspector, "crashing")?.state).toBe("stuck");
    expect(verdictOn(inspector, "crashing")?.unchecked.join()).toMatch(/kubelet/);
    expect(proxy.seen.filter(({ url }) => url.pathname.endsWith("/log")).length).toBeLessThanOrEqual(8);

    rig.kubelet.isHanging = false;
    const log = { namespace: HOME, pod: "helm-install-crashing-x7k2p", container: "helm", previous: true };
    await waitFor("the kubelet to be asked again", () =>
      inspector.evidence.logs.read({ log, version: "" }).catch(() => false),
    );
    inspector.evidence.retryFailed();
    await rig.expectFresh(inspector);
  });

  it("asks again for what an outage kept from it", async () => {
    const proxy = await rig.proxy();
    proxy.fault = ({ url, refuse }) => url.pathname.endsWith("/log") && refuse(503);
    const inspector = await rig.watch(proxy.kubeconfig);
    expect(verdictOn(inspector, "crashing")?.findings[0]?.code).not.toBe("version-not-found");
    proxy.fault = undefined;
    proxy.cut();
    await rig.expectFresh(inspector);
    expect(verdictOn(inspector, "crashing")?.findings[0]?.code).toBe("version-not-found");
  });

  it("watches each kind once, fetches evidence once per version, and judges only what a change touches", async () => {
    const { api } = rig.plane;
    await setValues(api, "sound", true);
    const proxy = await rig.proxy();
    proxy.startMinute();
    const inspector = await rig.watch(proxy.kubeconfig);
    const judged = new Set<string>();
    inspector.subscribe((keys) => keys.forEach((key) => judged.add(key)));
    await addChart(api, "newcomer", "unpullable");
    await setPod(api, "newcomer", "crashing");
    await expect.poll(() => verdictOn(inspector, "newcomer")?.findings[0]?.code, PATIENCE).toBe("version-not-found");
    expect([...judged]).toEqual(["HelmChart/kube-system/newcomer"]);

    for (const name of ["sound", "crashing"]) {
      await api.patch(paths.helmCharts(HOME, name), { metadata: { labels: { touched: "yes" } } });
      await waitFor(`${name} to be judged`, () => judged.has(`HelmChart/kube-system/${name}`));
    }
    const count = (end: string): number => proxy.seen.filter(({ url }) => url.pathname.endsWith(end)).length;
    expect([count("/helm-install-crashing-x7k2p/log"), count("/sh.helm.release.v1.sound.v3")]).toEqual([1, 1]);
    expect(proxy.seen.filter(({ isWatch }) => isWatch)).toHaveLength(WATCHED.length);
  });
});

describe("credentials", () => {
  it("says that a token has expired, and takes the new one from the rewritten kubeconfig", async () => {
    const proxy = await rig.proxy();
    const { token } = await rig.plane.createUser("renewed", READ_ALL);
    const inspector = await rig.watch(proxy.kubeconfig);
    proxy.fault = (exchange) => exchange.token !== token && exchange.refuse(401);
    expect((await untilPhase(inspector, "stale")).failure).toMatchObject({ code: "unauthorized" });
    await addChart(rig.plane.api, "meanwhile");
    copyFileSync(rig.plane.writeKubeconfig({ server: proxy.server, token }), proxy.kubeconfig);
    await rig.expectFresh(inspector);
  });

  it("keeps its data while the kubeconfig is gone, and moves to the server that the new one names", async () => {
    const [before, after] = [await rig.proxy(), await rig.proxy()];
    const inspector = await rig.watch(before.kubeconfig);
    rmSync(before.kubeconfig);
    expect((await untilPhase(inspector, "stale")).failure?.message).toMatch(/does not exist/);
    await expect(inspector.source.get("HelmChart", { namespace: HOME, name: "sound" })).rejects.toThrow(/kubeconfig/);
    await waitFor("the watches to end", () => before.watches().length === 0);
    expect(inspector.source.state.list("HelmChart")).not.toEqual([]);
    copyFileSync(after.kubeconfig, before.kubeconfig);
    await rig.expectFresh(inspector);
    expect([before.watches().length, after.watches().length]).toEqual([0, WATCHED.length]);
  });

  it("runs a credential plugin once, and once more when its token is refused", async () => {
    const { dir, adminToken } = rig.plane;
    const [tokenFile, runs] = [join(dir, "plugin-token"), join(dir, "plugin-runs")];
    const script = `#!/bin/sh
echo "$KUBERNETES_EXEC_INFO" >> '${runs}'
printf '{"kind":"ExecCredential","status":{"token":"%s","expirationTimestamp":"2999-01-01T00:00:00Z"}}' "$(cat '${tokenFile}')"
`;
    writeFileSync(join(dir, "plugin.sh"), script, { mode: 0o700 });
    writeFileSync(tokenFile, adminToken);
    const proxy = await rig.proxy();
    const exec = { apiVersion: "client.authentication.k8s.io/v1", command: "./plugin.sh" };
    const inspector = await rig.watch(
      rig.plane.writeKubeconfig({ server: proxy.server, token: undefined, user: { exec } }),
    );
    const calls = (): string[] => readFileSync(runs, "utf8").trim().split("\n");
    expect(calls()).toEqual([expect.stringContaining(exec.apiVersion)]);

    writeFileSync(tokenFile, (await rig.plane.createUser("plugged", READ_ALL)).token);
    proxy.fault = ({ token, refuse }) => token === adminToken && refuse(401);
    await Promise.all(WATCHED.map(({ kind }) => inspector.source.list(kind, { name: "none" })));
    expect(calls()).toHaveLength(2);
  });

  it("names a credential plugin that fails", async () => {
    const exec = { command: "sh", args: ["-c", "echo please log in >&2; exit 1"] };
    const kubeconfig = rig.plane.writeKubeconfig({ token: undefined, user: { exec } });
    const { code, stderr } = await runRefloat(["check", "--kubeconfig", kubeconfig]);
    expect([code, stderr]).toEqual([2, expect.stringContaining("plugin sh failed: please log in")]);
  });

  it("reads a token from a file beside the kubeconfig", async () => {
    writeFileSync(join(rig.plane.dir, "token"), `${rig.plane.adminToken}\n`);
    const inspector = await rig.watch(rig.plane.writeKubeconfig({ token: undefined, user: { tokenFile: "token" } }));
    expect(verdictOn(inspector, "sound")?.state).toBe("healthy");
  });
});

describe("what kubectl reads from a kubeconfig", () => {
  it("trusts the system's roots only where it names no CA", async () => {
    const env = { SSL_CERT_FILE: join(rig.plane.dir, "system-roots.pem") };
    const { clusters } = parse(readFileSync(rig.plane.kubeconfig, "utf8"));
    writeFileSync(env.SSL_CERT_FILE, atob(clusters[0].cluster["certificate-authority-data"]));
    const check = (ca: string | undefined, options = {}): ReturnType<typeof runRefloat> => {
      const kubeconfig = rig.plane.writeKubeconfig({ cluster: { "certificate-authority-data": ca } });
      return runRefloat(["check", "--kubeconfig", kubeconfig], options);
    };
    const refused = { code: 2, stderr: expect.stringContaining("certificate") };
    expect(await check(undefined, { env })).toMatchObject({ code: 1, stderr: "" });
    expect(await check(undefined)).toMatchObject(refused);
    expect(await check(btoa(rootCertificates[0]!), { env })).toMatchObject(refused);
  });

  it("acts as the user, groups and uid that it names", async () => {
    const user = { as: "ada", "as-uid": "7", "as-groups": ["a", "b"], "as-user-extra": { "site.test/team": ["ops"] } };
    const { source } = watching(rig.plane.writeKubeconfig({ user }));
    const review = await source.client?.json({
      method: "POST",
      path: "/apis/authentication.k8s.io/v1/selfsubjectreviews",
      body: { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" },
    });
    const groups = ["a", "b", "system:authenticated"];
    expect(review).toMatchObject({
      status: { userInfo: { username: "ada", uid: "7", groups, extra: user["as-user-extra"] } },
    });
  });

  it.each([true, false])("tells a plugin of the cluster: %s", async (provideClusterInfo) => {
    const told = join(rig.plane.dir, "plugin-info");
    const answer = JSON.stringify({ status: { token: rig.plane.adminToken } });
    const args = ["-c", `echo "$KUBERNETES_EXEC_INFO" > '${told}'; echo '${answer}'`];
    const extensions = [{ name: "client.authentication.k8s.io/exec", extension: { audience: "site" } }];
    const user = { exec: { command: "sh", args, provideClusterInfo } };
    await rig.watch(rig.plane.writeKubeconfig({ token: undefined, user, cluster: { extensions } }));
    const cluster = {
      server: rig.plane.server,
      "certificate-authority-data": expect.any(String),
      config: { audience: "site" },
    };
    expect(JSON.parse(readFileSync(told, "utf8")).spec).toEqual({
      interactive: false,
      ...(provideClusterInfo && { cluster }),
    });
  });
});

describe("proxies", () => {
  const NAME = "api.example.test";
  // Fails the command before any name could reach a resolver.
  const NO_DNS = `import dns from "node:dns"; dns.lookup = (name) => { throw new Error("looked up " + name); };`;
  const quiet = {
    NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(NO_DNS)}`,
    ...Object.fromEntries(
      ["https_proxy", "all_proxy", "no_proxy", "npm_config_https_proxy", "npm_config_proxy", "npm_config_no_proxy"]
        .flatMap((name) => [name, name.toUpperCase()])
        .map((name) => [name, undefined]),
    ),
  };

  it.each(["proxy-url", "HTTPS_PROXY"])("reaches the cluster through %s", async (way) => {
    const tunnel = await startTunnel(rig.plane);
    onTestFinished(() => tunnel.close());
    const cluster = way === "proxy-url" ? { "proxy-url": tunnel.url } : {};
    const kubeconfig = rig.plane.writeKubeconfig({ server: `https://${NAME}:6443`, cluster });
    const env = { ...quiet, ...(way === "HTTPS_PROXY" && { HTTPS_PROXY: tunnel.url }) };
    const { code, stdout } = await runRefloat(["check", "--kubeconfig", kubeconfig], { env });
    expect([code, stdout]).toEqual([1, expect.stringContaining("version-not-found")]);
    expect(new Set(tunnel.asked)).toEqual(new Set([`${NAME}:6443`]));
  });

  it("goes round HTTPS_PROXY for a name in NO_PROXY", async () => {
    const tunnel = await startTunnel(rig.plane);
    onTestFinished(() => tunnel.close());
    const kubeconfig = rig.plane.writeKubeconfig({ server: `https://${NAME}:6443` });
    const env = { ...quiet, HTTPS_PROXY: tunnel.url, NO_PROXY: ".example.test" };
    const { stderr } = await runRefloat(["check", "--kubeconfig", kubeconfig], { env });
    expect([stderr, tunnel.asked]).toEqual([expect.stringContaining(`looked up ${NAME}`), []]);
  });
});
