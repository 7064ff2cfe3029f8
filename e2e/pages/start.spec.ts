import { type ControlPlane, paths, startControlPlane } from "@/e2e/sandbox";
import { declarationOf } from "@/e2e/support/manifests";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { expect, expectAccessible, test } from "./fixtures";
import { expectInSight } from "./sight";

/** What a user sees before there is a cluster to show, and when it goes away. */

let plane: ControlPlane;

test.beforeAll(async () => {
  plane = await startControlPlane({ controllers: false, crds: false });
});
test.beforeEach(({ expectedErrors }) => void expectedErrors.push(/503 \(Service Unavailable\)/));
test.afterAll(() => plane?.stop());

test("the demo says that it is one", async ({ page, serve }) => {
  const dashboard = await serve(["--demo"]);
  await page.goto(dashboard.url());
  await expect(page.getByText("This is a demo, not your cluster.")).toBeVisible();
  await expect(page.getByRole("row", { name: /^wiki/ })).toContainText("has no version 9.9.9");
  await expect(page.getByRole("row", { name: /^canal/ })).toContainText(/lacks bootstrap.*Not scheduled/);
  await expect(page.getByRole("row", { name: /^shop HelmChart/ })).toContainText("Healthy");
});

test("the table's header stays in view", async ({ page, serve }) => {
  await page.setViewportSize({ width: 1280, height: 400 });
  await page.goto((await serve(["--demo"])).url());
  const rows = page.getByRole("rowheader");
  await rows.last().scrollIntoViewIfNeeded();
  await expect(rows.first()).not.toBeInViewport();
  await expect(page.getByRole("columnheader", { name: "State" })).toBeInViewport();
});

test("a link that is clicked in an outage keeps the page, and opens when Refloat is back", async ({
  page,
  serve,
  expectedErrors,
}) => {
  expectedErrors.push(/ERR_CONNECTION_REFUSED/);
  const dashboard = await serve(["--demo"]);
  await page.goto(dashboard.url());
  const link = page.getByRole("row", { name: /^wiki/ }).getByRole("link");
  await expect(link).toBeVisible();
  await page.route("**", (route) => route.abort("connectionrefused"));
  await Promise.all([page.waitForEvent("requestfailed", (request) => request.method() === "HEAD"), link.click()]);
  await expect(link).toBeVisible();
  await page.unrouteAll({ behavior: "wait" });
  await expect(page.getByRole("heading", { name: "wiki", exact: true })).toBeVisible();
});

test("without the token there is only a pointer to it", async ({ page, serve, expectedErrors }) => {
  expectedErrors.push(/401 \(Unauthorized\)/);
  const dashboard = await serve(["--demo"]);
  await page.goto(dashboard.origin);
  await expect(page.getByRole("main")).toHaveText(/needs the launch token.*Open the address that Refloat printed/);
  await expectAccessible(page);
});

const FAULTS: [string, () => string, RegExp][] = [
  ["is missing", () => join(plane.dir, "nowhere.yaml"), /nowhere\.yaml does not exist.*--kubeconfig/],
  ["cannot be read", () => (mkdirSync(join(plane.dir, "folder")), join(plane.dir, "folder")), /cannot be read/],
  ["has an expired token", () => plane.writeKubeconfig({ token: "expired" }), /rejected the credentials.*new token/],
  [
    "names a server that is down",
    () => plane.writeKubeconfig({ server: "https://127.0.0.1:1" }),
    /cannot be reached: nothing listens.*is running/,
  ],
];
for (const [fault, kubeconfig, advice] of FAULTS) {
  test(`a kubeconfig that ${fault} gets the cause and the cure`, async ({ page, serve }) => {
    const dashboard = await serve(["--kubeconfig", kubeconfig()]);
    await page.goto(dashboard.url());
    await expect(page.getByRole("main").getByRole("alert")).toContainText(advice);
    await expect(page.getByRole("table")).toHaveCount(0);
    await expect(page.getByText("demo")).toHaveCount(0);
  });
}

test("the page follows a fixed kubeconfig, a late CRD and an outage by itself", async ({ page, serve }) => {
  const kubeconfig = join(plane.dir, "fixed.yaml");
  writeFileSync(kubeconfig, "clusters: [\n");
  const dashboard = await serve(["--kubeconfig", kubeconfig]);
  await page.goto(dashboard.url());
  const alert = page.getByRole("main").getByRole("alert");
  await expect(alert).toContainText("is not valid");
  await expectAccessible(page);

  copyFileSync(plane.kubeconfig, kubeconfig);
  await expect(alert).toContainText("This cluster has no HelmChart resource");
  await plane.installCrds("new");
  await expect(page.getByText("There are no addons here")).toBeVisible();
  await plane.api.create(paths.helmCharts("kube-system"), declarationOf("HelmChart", "sourceless", {}));
  await expect(page.getByRole("row", { name: /^sourceless/ })).toContainText("No chart source");

  await plane.stopApiServer();
  await expect(page.getByText(/This is stale: it was last current \d+s ago/)).toBeVisible();
  await expect(page.getByRole("row", { name: /^sourceless/ })).toBeVisible();
  await page.route(/\/api\/snapshot/, (route) => route.fulfill({ status: 503 }));
  await page.getByRole("button", { name: "Save a snapshot" }).click();
  await expect(alert).toBeVisible();
  await plane.startApiServer();
  await expect(page.getByText("Live", { exact: true })).toBeVisible();
  await expect(alert).toBeHidden();
});

test("the fleet shows each cluster and what they share, and the header switches between them", async ({
  page,
  serve,
}) => {
  await plane.installCrds("new");
  await plane.api.create(paths.helmCharts("kube-system"), declarationOf("HelmChart", "everywhere", {}));
  const config = parse(readFileSync(plane.kubeconfig, "utf8"));
  const [{ context }] = config.contexts;
  config.clusters.push({ name: "dead", cluster: { server: "https://127.0.0.1:1" } });
  config.contexts = [
    { name: "north", context },
    { name: "south", context },
    { name: "dead", context: { ...context, cluster: "dead" } },
  ];
  writeFileSync(join(plane.dir, "fleet.yaml"), stringify({ ...config, "current-context": "north" }));
  const dashboard = await serve(["--kubeconfig", join(plane.dir, "fleet.yaml")]);

  await page.goto(dashboard.url("/fleet"));
  await expect(page.getByRole("listitem")).toHaveText("The HelmChart names no chartOn 2 clusters: north, south");
  await page.setViewportSize({ width: 400, height: 900 });
  await expectInSight(page.getByRole("row", { name: /^dead/ }).getByText("cannot be reached"));
  await expectAccessible(page);
  await page
    .getByRole("row", { name: /^south/ })
    .getByRole("link")
    .click();
  await page
    .getByRole("row", { name: /^everywhere/ })
    .getByRole("link")
    .click();
  await expect(page).toHaveURL(/everywhere\?context=south$/);
  // The switch is still on its way when the next link is clicked.
  await page.route(/\/\?context=dead/, () => undefined, { times: 1 });
  await page.getByRole("combobox", { name: "Cluster" }).selectOption("dead");
  await page.getByRole("link", { name: "Air gap" }).click();
  await expect(page).toHaveURL(/air-gap\?context=dead$/);
  await page.getByRole("link", { name: "Overview" }).click();
  await expect(page.getByRole("heading", { name: "Refloat cannot show this cluster" })).toBeVisible();

  // The cause stays on screen while the page asks again.
  await page.route(/\/api\/subjects\?/, () => undefined);
  await page.waitForRequest(/\/api\/subjects\?/);
  await expect(page.getByRole("main").getByRole("alert")).toContainText("cannot be reached");
  await page.getByRole("link", { name: "check a registries.yaml" }).click();
  await page.getByLabel("A node's registries.yaml").fill("mirrors:\n  docker.io:\n    endpoints: [m.test]\n");
  await expect(page.getByRole("status", { name: "Problems" })).toContainText("Line 3");
});

test("in a cluster, a user signs in with a token and out again", async ({ page, serve, expectedErrors }) => {
  expectedErrors.push(/401 \(Unauthorized\)|403 \(Forbidden\)/);
  await plane.installCrds("new");
  writeFileSync(join(plane.dir, "pod-ca.pem"), plane.caPem);
  const env = { KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: new URL(plane.server).port };
  const dashboard = await serve(["--in-cluster", "--ca-file", join(plane.dir, "pod-ca.pem")], { env });
  await plane.api.create(paths.namespaces, { metadata: { name: "team" } });
  await plane.api.create(paths.helmCharts("team"), {
    ...declarationOf("HelmChart", "ours", {}),
    metadata: { name: "ours" },
  });
  const rules = [{ apiGroups: ["helm.cattle.io"], resources: ["*"], verbs: ["get", "list", "watch", "create"] }];
  const confined = await plane.createUser("confined", [{ namespace: "team", rules }]);
  await page.goto(`${dashboard.origin}/new`);
  await page.getByLabel("Token").fill("wrong");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("main").getByRole("alert")).toContainText("does not accept this token");
  await expectAccessible(page);
  await page.getByLabel("Token").fill(plane.adminToken);
  await page.keyboard.press("Enter");
  await expect(page.getByText("Live", { exact: true })).toBeVisible();
  const name = page.getByLabel("name", { exact: true });
  const storage = (): Promise<string> => page.evaluate(() => JSON.stringify(sessionStorage));
  await name.fill("private");
  await expect.poll(storage).toContain("private");

  await page.context().clearCookies();
  await page.reload();
  await page.getByLabel("Token").fill(confined.token);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("banner")).toContainText("Signed in as default/confined");
  await page.getByLabel("A namespace in which you have rights").fill("team");
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
  await expect(name).toHaveValue("");
  expect(await storage()).not.toContain("private");
  await expect(page.getByText("You may not create HelmCharts in kube-system")).toBeVisible();
  await page.getByLabel("namespace", { exact: true }).fill("team");
  await expect(page.getByRole("button", { name: "Review" })).toBeEnabled();
  await page.getByRole("link", { name: "Overview" }).click();
  await expect(page.getByRole("row", { name: /^ours/ })).toBeVisible();
  await page.goto(`${dashboard.origin}/subjects/HelmChart/kube-system/theirs`);
  await expect(page.getByRole("main").getByRole("alert")).toContainText("You may not read HelmCharts outside team");
  await expect(page.getByText("Refloat already looks in team.").last()).toBeVisible();

  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByRole("heading", { name: "Sign in to Refloat" })).toBeVisible();
});
