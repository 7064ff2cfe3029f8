import { argumentEvidence } from "@/lib/diagnose/evidence";
import type { Action } from "@/lib/diagnose/fix";
import {
  configFileOf,
  isApiServiceAddress,
  nodeTrafficFault,
  serverWithoutKubeProxy,
  serviceNetworkFault,
} from "@/lib/diagnose/network";
import { simpleFix } from "@/lib/diagnose/offers";
import {
  blockerAmong,
  followsStep,
  providersOf,
  subjectOwning,
  unreadyProvidersOf,
  workloadsWithRole,
} from "@/lib/diagnose/providers";
import { valueOf } from "@/lib/diagnose/reasons/change";
import { killerOf } from "@/lib/diagnose/reasons/crashes/probes";
import { equals, mentions, named } from "@/lib/diagnose/reasons/keys";
import { crashOf } from "@/lib/diagnose/reasons/output";
import type { Change } from "@/lib/diagnose/reasons/reason";
import type { PodContainer, TroubledPod } from "@/lib/diagnose/reasons/troubled-pod";
import { readinessOf } from "@/lib/diagnose/subjects/workloads";
import { unique } from "@/lib/kube/collections";
import { nearest } from "@/lib/kube/nearest";
import { isTrue, serviceOf } from "@/lib/kube/nodes";
import { pathOf, refOf } from "@/lib/kube/refs";
import { listOf, sh } from "@/lib/kube/text";
import { MINUTE } from "@/lib/kube/time";
import type { Json, LabelSelector, Pod, Service } from "@/lib/kube/types";
import type { Remedy, Signature } from "./signature";

/** Whoever provides the network cannot count on it. */
export function withoutKubeProxy(pod: TroubledPod): Remedy | undefined {
  const server = serverWithoutKubeProxy(pod.subject);
  const keys = [{ key: named("k8sServiceHost"), fits: (value: Json) => !value }];
  if (!server || !valueOf(pod.owner, keys)) return undefined;
  const host =
    pod.subject.distribution() === "rke2"
      ? "localhost"
      : (server.status?.addresses?.find(({ type }) => type === "InternalIP")?.address ?? server.metadata.name);
  const values = { k8sServiceHost: host, k8sServicePort: "6443" };
  return {
    summary: "kube-proxy is off, so the API server's Service address leads nowhere until this has started",
    evidence: [argumentEvidence(server, "disable-kube-proxy")],
    steps: [
      {
        text: `Give it the API server's own address: set k8sServiceHost to ${host} and k8sServicePort to 6443.`,
        tool: "editor",
      },
    ],
    fixes: [
      simpleFix(
        "api-address",
        "Set k8sServiceHost and k8sServicePort",
        ...Object.entries(values).map(([key, value]): Action => ({ type: "value", path: [key], value })),
      ),
    ],
  };
}

function byNetwork(pod: TroubledPod, summary: string, error: string): Remedy {
  const blockedBy = blockerAmong(
    pod.world,
    pod.subject.ref,
    pod.object.spec?.hostNetwork ? [] : unreadyProvidersOf(pod.world, "cni"),
  )?.ref;
  return blockedBy
    ? { summary, blockedBy, steps: [followsStep(blockedBy)] }
    : { summary, ...serviceNetworkFault(pod.subject, pod.nodeName, error) };
}

function apiUnreachable(pod: TroubledPod, error: string): Remedy {
  return withoutKubeProxy(pod) ?? byNetwork(pod, "it cannot reach the API server through the service network", error);
}

function readyPodsOf({ world }: TroubledPod, namespace: string, labels: LabelSelector | undefined): Pod[] | undefined {
  const pods: Pod[] | undefined =
    labels && world.fetch({ type: "objects", kind: "Pod", namespace, labels, version: String(world.period(MINUTE)) });
  return pods?.filter((one) => isTrue(one, "Ready"));
}

/** Ready pods that do not answer: the way there is at fault. */
function byPath(pod: TroubledPod, summary: string, peers: readonly Pod[], error: string): Remedy {
  const others = unique(peers.flatMap(({ spec }) => spec?.nodeName ?? [])).filter((node) => node !== pod.nodeName);
  return others.length > 0
    ? { summary, ...nodeTrafficFault(pod.subject, [pod.nodeName], others) }
    : byNetwork(pod, summary, error);
}

function serviceAt({ world, namespace }: TroubledPod, host: string): Service | undefined {
  const [name = "", own = namespace, ...rest] = host.split(".");
  const byName =
    rest.length === 0 || rest[0] === "svc" ? world.view.get("Service", { namespace: own, name }) : undefined;
  return byName ?? world.view.list("Service").find(({ spec }) => spec?.clusterIP === host);
}

function hostChange(host: string, text: string, container: PodContainer | undefined): Change {
  return {
    text,
    field: "the address",
    container: container?.spec.name,
    keys: [{ key: /[^.]+$/, holds: mentions(host), isOverride: true }],
    needsKey: true,
  };
}

function peerSilent(
  pod: TroubledPod,
  host: string,
  port: string,
  error: string,
  container?: PodContainer,
): Remedy | undefined {
  const { world, subject } = pod;
  if (isApiServiceAddress(subject, host)) return apiUnreachable(pod, error);
  const service = serviceAt(pod, host);
  if (!service) {
    if (/^(127\.|::1$|localhost$)/.test(host)) return undefined;
    const text = `See that ${host} runs, and that ${pod.nodeName} can reach its port ${port}. In an air gap, turn off whatever the program fetches from outside.`;
    return {
      summary: `it cannot reach ${host.includes(":") ? `[${host}]` : host}:${port} (${error})`,
      steps: [{ text }, hostChange(host, "Or correct the address", container)],
    };
  }
  const { namespace } = refOf(service);
  const summary = `the Service ${pathOf(refOf(service))} does not answer on port ${port}`;
  const blockedBy = blockerAmong(world, subject.ref, [subjectOwning(world, service)])?.ref;
  if (blockedBy) return { summary, blockedBy, steps: [followsStep(blockedBy)] };
  const ports = (service.spec?.ports ?? []).map((one) => String(one.port));
  if (ports.length > 0 && !ports.includes(port))
    return {
      summary: `${summary}; it has ${listOf(ports)}`,
      steps: [
        {
          text: "Call a port that the Service has",
          field: "the port",
          keys: [{ key: /[^.]*port$/i, holds: equals(port) }],
        },
      ],
    };
  const peers = readyPodsOf(pod, namespace, service.spec?.selector && { matchLabels: service.spec.selector });
  // One of its own subject's pods is down too, and that one's trouble is the cause.
  if (!peers?.length)
    return subject.workloads().some((one) => one !== pod.owner.object && !readinessOf(one).isReady)
      ? undefined
      : { summary, steps: [{ text: "No pod behind that Service is ready. Start it, and this follows by itself." }] };
  return /refused|^Could/i.test(error)
    ? {
        summary,
        steps: [
          {
            text: `Its pods are ready. Compare its targetPort with the port on which they listen, and look for a NetworkPolicy in ${namespace} that keeps this pod out.`,
          },
        ],
      }
    : byPath(pod, summary, peers, error);
}

/** What programs say when something that they call does not answer. */
export const PEER_SIGNATURES: readonly Signature[] = [
  {
    title: "CoreDNS cannot reach the API server",
    source: "https://github.com/k3s-io/k3s/issues/10010",
    pattern:
      /plugin\/ready: (?:Still waiting on|Plugins not ready): "kubernetes"|waiting for Kubernetes API before starting/,
    example: '[INFO] plugin/ready: Still waiting on: "kubernetes"',
    nearMiss: "[INFO] plugin/reload: Running configuration SHA512 = b941",
    isQuiet: true,
    explain: (_, pod) => apiUnreachable(pod, ""),
  },
  {
    title: "Cluster DNS does not answer",
    source: "https://longhorn.io/kb/troubleshooting-dns-resolution-failed/",
    pattern:
      /lookup ([\w.-]+)(?: on \S+)?: (?:(?:read|dial|write) (?:udp|tcp) \S+ .*?)?(i\/o timeout|connection refused|no route to host)/,
    example: "dial tcp: lookup db.apps on 10.43.0.10:53: read udp 10.42.0.5:4012->10.43.0.10:53: i/o timeout",
    nearMiss: "dial tcp: lookup db.apps on 10.43.0.10:53: no such host",
    isQuiet: true,
    explain([name = "", error = ""], pod) {
      const { world, subject } = pod;
      const summary = `DNS does not answer, so it cannot look up ${name}`;
      if (pod.object.spec?.hostNetwork && pod.object.spec.dnsPolicy !== "ClusterFirstWithHostNet")
        return {
          summary,
          steps: [{ text: `It asks the resolver of ${pod.nodeName}. Fix that node's /etc/resolv.conf.` }],
        };
      const peers = workloadsWithRole(world, "dns").flatMap(
        (one) => readyPodsOf(pod, refOf(one).namespace, one.spec?.selector) ?? [],
      );
      if (peers.length > 0) return byPath(pod, summary, peers, error);
      const blockedBy = blockerAmong(world, subject.ref, providersOf(world, "dns"))?.ref;
      return {
        summary,
        blockedBy,
        steps: [blockedBy ? followsStep(blockedBy) : { text: "No CoreDNS pod is ready. Bring it back." }],
      };
    },
  },
  {
    title: "A name does not resolve",
    source: "https://github.com/rancher/rancher/issues/16454",
    pattern:
      /lookup ([\w.-]+)(?: on \S+)?: (?:no such host|server misbehaving)|Could not resolve host: ([\w.-]+)|could not translate host name "([\w.-]+)"|getaddrinfo (?:ENOTFOUND|EAI_AGAIN) ([\w.-]+)|UnknownHostException: ([\w.-]+)(?=[:\]"]|$)|host not found in upstream "([\w.-]+)/,
    example:
      "ERROR: https://rancher.example.test/ping is not accessible (Could not resolve host: rancher.example.test)",
    nearMiss: "dial tcp 192.0.2.9:443: connect: no route to host",
    explain([host = ""], pod, container) {
      const { world, object } = pod;
      const summary = `the name ${host} does not resolve`;
      const service = serviceAt(pod, host);
      const [name = "", ...domain] = host.split(".");
      if (service && object.spec?.hostNetwork && object.spec.dnsPolicy !== "ClusterFirstWithHostNet")
        return {
          summary,
          steps: [
            {
              text: "A pod on the node's network asks the node's resolver. Have it ask the cluster's",
              field: "dnsPolicy",
              keys: [{ key: named("dnsPolicy") }],
              to: () => "ClusterFirstWithHostNet",
            },
          ],
        };
      const blockedBy = blockerAmong(world, pod.subject.ref, [
        ...unreadyProvidersOf(world, "dns"),
        service && subjectOwning(world, service),
      ])?.ref;
      if (blockedBy) return { summary, blockedBy, steps: [followsStep(blockedBy)] };
      // A headless Service has a name only while a pod behind it is ready.
      if (service || serviceAt(pod, domain.join("."))) return undefined;
      if (domain.length > 0 && !domain.includes("svc"))
        return {
          summary,
          steps: [
            {
              text: `Pods ask CoreDNS, which does not read the nodes' /etc/hosts. Give the name to the DNS server that the nodes use, or to CoreDNS.`,
              tool: "hosts",
            },
            hostChange(host, "Or correct the name", container),
          ],
        };
      const services = world.view.list("Service").map(refOf);
      const meant =
        services.find((one) => one.name === name) ??
        services.find((one) => one.namespace === pod.namespace && nearest(name, [one.name]));
      const text = meant
        ? `There is a Service ${meant.name} in ${meant.namespace}, whose name is ${meant.name}.${meant.namespace}.svc.`
        : "No Service has that name. Install what should provide it.";
      return { summary, steps: [{ text }, hostChange(host, "Correct the name", container)] };
    },
  },
  {
    title: "An address does not answer",
    source: "https://github.com/k3s-io/k3s/issues/977",
    pattern:
      /dial tcp \[?([\w.:-]+?)\]?:(\d+): (?:connect: )?(i\/o timeout|connection refused|no route to host|network is unreachable)|connection to server at "([\w.-]+)".*port (\d+) failed: (Connection (?:refused|timed out))|Failed to connect to ([\w.-]+) port (\d+).*?: (Connection refused|(?:Connection |Operation )?[Tt]imed out|Could(?: not|n't) connect)|connect (?=ECONNREFUSED ([\d.]+):(\d+))(\w+)/,
    example: 'Get "https://10.43.0.1:443/version": dial tcp 10.43.0.1:443: connect: no route to host',
    nearMiss: "dial unix /run/app.sock: connect: connection refused",
    isQuiet: true,
    explain: ([host = "", port = "", error = ""], pod, container) => peerSilent(pod, host, port, error, container),
  },
  {
    title: "A request gets no connection",
    source: "https://github.com/helm/charts/issues/1013",
    pattern:
      /(https?):\/\/([\w.-]+)(:\d+|)[^\s"]*"?: net\/http: (?:request canceled while waiting for connection|TLS handshake timeout)/,
    example:
      "Get https://acme.example.test/directory: net/http: request canceled while waiting for connection (Client.Timeout exceeded while awaiting headers)",
    nearMiss: 'Get "https://acme.example.test/directory": context canceled',
    explain: ([scheme, host = "", port], pod, container) =>
      peerSilent(pod, host, port?.slice(1) || (scheme === "https" ? "443" : "80"), "timeout", container),
  },
  {
    title: "A controller loses its lease",
    source: "https://github.com/kube-vip/kube-vip/issues/282",
    pattern: /failed to renew lease ([\w./-]+)/,
    example:
      "leaderelection.go:278] failed to renew lease kube-system/plndr-cp-lock: timed out waiting for the condition",
    nearMiss: "leaderelection.go:242] attempting to acquire leader lease kube-system/plndr-cp-lock...",
    isQuiet: true,
    isFinal: true,
    explain([lease = ""], pod) {
      const crash = crashOf(pod);
      // A program that is told to stop gives up its lease with the same words.
      if (!crash || killerOf(pod, crash)) return undefined;
      return {
        summary: `the API server did not renew its lease ${lease} in time`,
        steps: [
          {
            text: "It had reached the API server, which then stalled or restarted. Most often the datastore's disk is too slow or too busy, as the servers' logs show. Give the datastore an SSD of its own, or take load off the servers.",
            command: sh`journalctl -u ${serviceOf(pod.subject.distribution(), "server")} -n 200 --no-pager`,
          },
          {
            text: "To ride out short stalls, give it a longer renew deadline, and a lease duration above that",
            field: "its leader election",
            keys: [{ key: /[^.]*renew_?deadline$/i }],
            needsKey: true,
          },
        ],
      };
    },
  },
  {
    title: "A server's certificate is for other names",
    source: "https://github.com/kubernetes-sigs/kind/issues/3701",
    pattern: /https:\/\/[\w.-]+([:/]\S*) .*x509: certificate is valid for .*?, not ([\w.-]*\w)/,
    example:
      'Get "https://192.0.2.9:6443/api/v1/namespaces/kube-system": tls: failed to verify certificate: x509: certificate is valid for 10.43.0.1, 127.0.0.1, not 192.0.2.9',
    nearMiss: 'Get "https://192.0.2.9:6443/version": x509: certificate signed by unknown authority',
    explain: ([rest = "", host = ""], { subject }, container) => ({
      summary: `the certificate of the server that it calls does not name ${host}`,
      steps: [
        {
          text: /^:6443\/|^(:443)?\/(api\/v1\/namespaces|version)\b/.test(rest)
            ? `If that is this cluster's API server, add ${host} to tls-san in ${configFileOf(subject.distribution())} on every server, and restart them.`
            : `Give that server a certificate for ${host}. An ingress controller answers with its default one where it has none for the name.`,
        },
        hostChange(host, "Or call it by a name that the certificate has", container),
      ],
    }),
  },
  {
    title: "A server's certificate is not trusted",
    source: "https://cert-manager.io/docs/troubleshooting/webhook/",
    pattern:
      /"https:\/\/([\w.-]+)[^"]*": (?:tls: failed to verify certificate: )?x509: certificate (signed by unknown authority|has expired or is not yet valid)/,
    example: 'Get "https://vault.example.test/v1/sys": x509: certificate signed by unknown authority',
    nearMiss: "x509: cannot validate certificate for 192.0.2.7",
    explain: ([host = "", fault = ""], { nodeName }) => ({
      summary: `the certificate of ${host} ${fault.startsWith("has") ? fault : `is ${fault}`}`,
      steps: [
        {
          text: fault.startsWith("has")
            ? `Check the clock of ${nodeName}. If it is right, renew that certificate.`
            : "A container has its image's CAs, not its node's. Give it the CA of that server, or of the proxy in between, by the chart's value for it or a mounted file.",
          tool: "values",
        },
      ],
    }),
  },
];
