import type { Page } from "@playwright/test";
import { readFile } from "node:fs/promises";
import { parse } from "yaml";
import { isInstalled, type Sandbox, startSandbox, waitFor, waitingReason } from "@/e2e/sandbox";
import { type Dashboard, startDashboard } from "@/e2e/support/dashboard";
import { lintRegistries } from "@/lib/site/registries/lint";
import { expect, expectAccessible, test } from "./fixtures";

const HELM = "rancher/klipper-helm:v0.13.3-build20260727";
const HELPER = "quay.example.test/site/helper:v1.2";
const FAILING = { backup: "unreachable", vault: "untrusted", wiki: "locked" };

let sandbox: Sandbox;
let dashboard: Dashboard;

test.beforeAll(async () => {
  sandbox = await startSandbox();
  const { api, charts, addChart } = sandbox;
  const web = { chart: "web", targetNamespace: "apps" };
  const repo = charts.privateUrl.replace("//", `//${charts.username}:${charts.password}@`);
  await addChart("shop", { ...web, repo, valuesContent: `message: ${HELPER}` });
  await addChart("ingress", { chartContent: charts.archive("ingress").toString("base64") });
  for (const [name, host] of Object.entries(FAILING))
    await addChart(name, { ...web, repo: charts.url, jobImage: `${host}.example.test/${HELM}` });
  dashboard = await startDashboard(["--kubeconfig", sandbox.kubeconfig]);
  for (const name of ["shop", "ingress"])
    await waitFor(`${name} to be installed`, () => isInstalled(api, name), 90_000);
  for (const name of Object.keys(FAILING))
    await waitFor(`${name} to back off`, async () => (await waitingReason(api, name)) === "ImagePullBackOff");
});

test.afterAll(async () => {
  await dashboard?.stop();
  await sandbox?.stop();
});

async function download(page: Page, name: string): Promise<string> {
  const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name }).click()]);
  return readFile(await file.path(), "utf8");
}

test("lists the images and charts that come from outside, failures first", async ({ page }) => {
  await page.goto(dashboard.url("/air-gap"));
  await expect(page.getByRole("heading", { name: /^3 of \d+ images cannot be pulled/ })).toBeVisible();
  const rows = page.getByRole("group", { name: "Images" }).getByRole("row");
  await expect(rows.nth(2)).toContainText("Login needed");
  await expect(rows.filter({ hasText: "Certificate not trusted" }).getByRole("link")).toHaveText("vault");
  await expect(rows.filter({ hasText: HELPER })).toContainText("Inferred");
  await expect(page.getByText("Not listed yet")).toContainText("backup, vault, wiki");
  await expectAccessible(page);

  const list = (await download(page, "Download images.txt")).trimEnd().split("\n");
  expect(list).toContain(`unreachable.example.test/${HELM}`);
  expect(list).toContain(`docker.io/${HELM}`);
  expect(list).toContain(HELPER);
  expect(list.filter((image) => /\/(?:web|ingress):/.test(image))).toHaveLength(2);

  await page.getByRole("link", { name: "Charts" }).click();
  await expect(page.getByRole("group", { name: "Charts" }).getByRole("rowheader")).toHaveText([
    "backup",
    "shop",
    "vault",
    "wiki",
  ]);
  expect(await (await dashboard.fetch("/api/air-gap")).text()).not.toContain(sandbox.charts.password);
});

test("goes from a failed pull to a valid registries.yaml, and no password leaves the browser", async ({ page }) => {
  const sent: Promise<string>[] = [];
  page.on("request", (request) =>
    sent.push(request.allHeaders().then((headers) => JSON.stringify([request.url(), headers, request.postData()]))),
  );
  await page.goto(dashboard.url("/subjects/HelmChart/kube-system/backup"));
  await page.getByRole("link", { name: "Build registries.yaml" }).click();

  const mirror = page.getByRole("group", { name: "Mirror for unreachable.example.test" });
  await expect(page.getByRole("button", { name: "Download registries.yaml" })).toBeDisabled();
  await expect(page.getByRole("group", { name: /^TLS and login/ })).toHaveCount(0);
  await mirror.getByRole("textbox", { name: "Endpoint 1" }).fill("https://mirror.example.test:5000");
  await mirror.getByRole("button", { name: "Add a rewrite" }).click();
  await mirror.getByLabel("Rewrite the path").fill("^rancher/(.*)");
  await mirror.getByLabel("To", { exact: true }).fill("site/$1");
  await page.getByRole("button", { name: "Add a CA or login" }).click();
  await page
    .getByRole("group", { name: "TLS and login for mirror.example.test:5000" })
    .getByLabel("CA file")
    .fill("/etc/ssl/site.crt");
  await page.getByRole("button", { name: "Add locked.example.test" }).click();
  await page.getByRole("textbox", { name: "Username" }).fill("puller");
  await page.getByRole("textbox", { name: "Password" }).fill("typed-hunter2");
  await page
    .getByLabel("The node's present registries.yaml")
    .fill("# Ours\nconfigs:\n  quay.io:\n    auth: { username: old, password: pasted-hunter2 }\n");

  const text = await download(page, "Download registries.yaml");
  expect(text).toContain("# Ours");
  expect(lintRegistries(text)).toEqual([]);
  expect(parse(text)).toEqual({
    mirrors: {
      "unreachable.example.test": {
        endpoint: ["https://mirror.example.test:5000"],
        rewrite: { "^rancher/(.*)": "site/$1" },
      },
    },
    configs: {
      "quay.io": { auth: { username: "old", password: "pasted-hunter2" } },
      "mirror.example.test:5000": { tls: { ca_file: "/etc/ssl/site.crt" } },
      "locked.example.test": { auth: { username: "puller", password: "typed-hunter2" } },
    },
  });
  await expect(page.getByText("https://mirror.example.test:5000/v2/site/klipper-helm/manifests/")).toBeVisible();
  await expect(page.getByText("Save the file as /etc/rancher/k3s/registries.yaml")).toBeVisible();
  await page.getByRole("button", { name: "Add untrusted.example.test" }).click();
  await page.getByLabel("Distribution").selectOption("rke2");
  await expect(page.getByRole("group", { name: "The built file" })).toContainText("/etc/rancher/rke2/certs/untrusted");
  await page.getByLabel("Who reads it").selectOption("system-agent");
  await expect(page.getByText("agentRegistriesFile: /etc/rancher/agent/registries.yaml")).toBeVisible();
  await page.setViewportSize({ width: 400, height: 900 });
  await expectAccessible(page);

  await page.getByRole("link", { name: "Check registries.yaml" }).click();
  await expect(page.getByLabel("A node's registries.yaml")).toHaveValue(/pasted-hunter2/);
  await page.getByRole("link", { name: "Build registries.yaml" }).click();
  await expect(page.getByRole("textbox", { name: "Password" })).toHaveValue("typed-hunter2");
  // The page's next poll is the request that would carry one along.
  await page.waitForResponse(/\/api\/air-gap/);
  expect((await Promise.all(sent)).join()).not.toContain("hunter2");
  const kept = await page.evaluate(() =>
    JSON.stringify([sessionStorage, localStorage, document.cookie, location.href, history.state]),
  );
  expect(kept).not.toContain("hunter2");
});

test("finds the faults of a pasted file, and shows what it would try", async ({ page }) => {
  await page.goto(dashboard.url("/air-gap?tab=check"));
  const [file, problems] = [
    page.getByLabel("A node's registries.yaml"),
    page.getByRole("status", { name: "Problems" }),
  ];
  await file.fill("mirrors:\n  docker.io:\n    endpoints: [https://m.test:5000]\n");
  await expect(problems).toContainText(/Line 3:.*endpoint/);

  await file.fill(
    "mirrors:\n  docker.io:\n    endpoint: [https://m.test:5000]\nconfigs:\n  m.test:\n    tls: { ca_file: /ca.crt }\n",
  );
  await expect(problems).toContainText(/Line 5:.*m\.test:5000/);
  await page.getByRole("textbox", { name: "Try another image" }).fill("nginx:1.27");
  const tries = page.getByRole("row", { name: /^nginx:1\.27/ }).getByRole("listitem");
  await expect(tries).toHaveText([
    /^https:\/\/m\.test:5000\/v2\/library\/nginx\/manifests\/1\.27\?ns=docker\.io.*no configs entry$/,
    /^https:\/\/registry-1\.docker\.io\/.*Default endpoint/,
  ]);
  await page.getByRole("checkbox", { name: "disable-default-registry-endpoint" }).check();
  await expect(tries).toHaveCount(1);

  await file.fill('mirrors:\n  "*": { endpoint: [m.test] }\nconfigs:\n  docker.io: { tls: { ca_file: /ca.crt } }\n');
  await expect(problems).toContainText(/Line 4:.*does not use the "\*" mirror/);
  await expect(tries).toHaveText([/^https:\/\/registry-1\.docker\.io\/.*CA \/ca\.crt/]);

  await file.fill("mirrors:\n  unreachable.example.test:5000: { endpoint: [m.test] }\n");
  await expect(problems).toContainText(/Line 2:.*port included/);
  await expectAccessible(page);
});
