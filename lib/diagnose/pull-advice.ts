import { diskSteps } from "@/lib/diagnose/reasons/on-node";
import type { Subject } from "@/lib/diagnose/subjects/subject";
import { sh } from "@/lib/kube/text";
import type { KubeNode } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";
import { describePull, type PullFailure } from "./pulls";

/** What to do on the nodes about a failed pull, whoever's pod it is. */

const RESTART = "It is read only when the service starts.";

export function containerdLogStep(
  { distribution }: Subject,
  node: string,
  word: string,
  text = `containerd's log on ${node} has the whole error.`,
): Step {
  return {
    text,
    command: sh`grep -F -- ${word} ${`/var/lib/rancher/${distribution()}/agent/containerd/containerd.log`} | tail`,
  };
}

/** The same for every subject that pulls from this host. */
export function pullFaultOf(pull: PullFailure): string | undefined {
  const isOfHost = pull.cause !== "other" || pull.detail === "rate-limit";
  return isOfHost ? `Images cannot be pulled: ${describePull(pull)}` : undefined;
}

function tarballStep({ distribution }: Subject, { image }: PullFailure, intro: string): Step {
  return {
    text: `${intro} ${image} as a tarball into /var/lib/rancher/${distribution()}/agent/images/ on each node, under exactly that name.`,
  };
}

function notFoundSteps(subject: Subject, pull: PullFailure, node: KubeNode | undefined): Step[] {
  const name = node?.metadata.name ?? "the node";
  const { architecture = "the node's CPU", containerRuntimeVersion = "" } = node?.status?.nodeInfo ?? {};
  if (pull.detail === "never") return [tarballStep(subject, pull, "Save")];
  if (pull.detail === "cpu")
    return [
      {
        text: `The image exists, but not for ${architecture}, which ${name} has. If it is published for that CPU, the copy was made for one only: copy all platforms, as skopeo copy --all does.`,
      },
    ];
  const copy: Step = {
    text: `If the name is right, the registry or its mirror lacks ${pull.image}. Copy it there, and check the mirror's rewrites.`,
    tool: "registries",
  };
  if (!/^containerd:\/\/([2-9]|\d\d)/.test(containerRuntimeVersion)) return [copy];
  const hidden = `With a mirror, this may not be the real error: containerd 2 reports one endpoint's 404 in place of another's DNS, TLS or login failure. Its log on ${name} names each host that it tried.`;
  return [copy, containerdLogStep(subject, name, "trying next host", hidden)];
}

function unreachableSteps(subject: Subject, pull: PullFailure, name: string): Step[] {
  const { host, via, detail, evidence } = pull;
  const distribution = subject.distribution();
  if (via === "proxy" || /: Forbidden$|Proxy Authentication/.test(evidence.text)) {
    const file =
      distribution === "k3s" ? "/etc/systemd/system/k3s*.service.env" : "/etc/default/rke2-server or rke2-agent";
    return [
      {
        text: `The pull goes through a proxy, which fails it. Correct HTTPS_PROXY in ${file} on ${name}, or add a registry of your own to NO_PROXY there, and restart the service.`,
      },
    ];
  }
  const way =
    detail === "dns"
      ? `${name} cannot look up ${host}. It uses its own resolv.conf and /etc/hosts, not CoreDNS.`
      : `Let ${name} reach ${host}.`;
  if (via === "mirror")
    return [
      {
        text: `${way} If that address is wrong, correct the endpoint in registries.yaml. ${RESTART}`,
        tool: "registries",
      },
    ];
  return [
    {
      text: `${way} In an air gap, point the nodes at a mirror, which fixes every chart at once. If they have one, it lacks this image, and this is only the error of the next try.`,
      tool: "registries",
    },
    tarballStep(subject, pull, "Or save"),
  ];
}

export function pullSteps(subject: Subject, pull: PullFailure, node: KubeNode | undefined): Step[] {
  const { cause, detail, host, image } = pull;
  const name = node?.metadata.name ?? "the node";
  const inRegistries = (text: string): Step[] => [{ text: `${text} ${RESTART}`, tool: "registries" }];
  if (detail === "rate-limit")
    return inRegistries(
      `Pulls with no login share one quota for each address, and go on by themselves once it renews. To end that, give the nodes a login for ${host} or a mirror in registries.yaml.`,
    );
  if (detail === "disk") return diskSteps(subject, name);
  if (detail === "damaged")
    return [
      {
        text: `What came for this image is not whole, or is a proxy's web page. Check the endpoint's path, copy the image to the mirror again, and remove the part on ${name}.`,
        command: sh`crictl rmi ${image}`,
      },
    ];
  switch (cause) {
    case "invalid-name":
      return [];
    case "untrusted":
      if (detail === "expired")
        return [{ text: `Check the clock of ${name}. If it is right, renew the certificate of ${host}.` }];
      if (detail === "wrong-name")
        return inRegistries(
          `The certificate of ${host} is for other names. Call it by one of those in registries.yaml, or issue a certificate for this one.`,
        );
      return /docker\.io$|^(ghcr\.io|quay\.io|registry\.k8s\.io|gcr\.io)$/.test(host)
        ? [
            {
              text: `${host} has a public certificate, so a proxy signs the traffic anew. Put that proxy's CA into the trust store of each node, and restart the service.`,
            },
            ...inRegistries("Or name that CA as ca_file in registries.yaml."),
          ]
        : inRegistries(`Name its CA as ca_file in registries.yaml on each node, under exactly ${host}.`);
    case "plain-http":
      return inRegistries(`Give ${host} an http:// endpoint in registries.yaml on each node.`);
    case "unauthorized":
      return inRegistries(
        `A login for all pods goes into registries.yaml on each node, under exactly ${pull.via === "host" ? pull.registry : host}. Some registries also answer this way for a repository that does not exist.`,
      );
    case "unreachable":
      return unreachableSteps(subject, pull, name);
    case "not-found":
      return notFoundSteps(subject, pull, node);
    case "other":
      return [containerdLogStep(subject, name, image)];
  }
}
