import { deployment, IMAGE, imageValues, type Chart } from "./chart";

const CNI = `apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels:
      k8s-app: canal
  template:
    metadata:
      labels:
        k8s-app: canal
    spec:
      hostNetwork: true
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: agent
          image: ${IMAGE}
          env:
            - name: MTU
              value: {{ .Values.mtu | quote }}
          volumeMounts:
            - name: cni-config
              mountPath: /host/etc/cni/net.d
      volumes:
        - name: cni-config
          hostPath:
            path: /etc/cni/net.d
`;

const COREFILE = `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-rke2-coredns
data:
  Corefile: |
    {{- range $server := .Values.servers }}
    {{ range .zones }}{{ .scheme }}{{ .zone }}:{{ $server.port }} {{ end }}{
      {{- range .plugins }}
        {{ .name }}{{ with .parameters }} {{ . }}{{ end }}
        {{- with .configBlock }} {
          {{- . | trim | nindent 12 }}
        }
        {{- end }}
      {{- end }}
    }
    {{- end }}
`;

const DNS_PLUGINS = [
  { name: "errors" },
  { name: "health", configBlock: "lameduck 10s" },
  { name: "ready" },
  {
    name: "kubernetes",
    parameters: "cluster.local in-addr.arpa ip6.arpa",
    configBlock: "pods insecure\nfallthrough in-addr.arpa ip6.arpa\nttl 30",
  },
  { name: "prometheus", parameters: "0.0.0.0:9153" },
  { name: "forward", parameters: ". /etc/resolv.conf" },
  { name: "cache", parameters: 30 },
  { name: "loop" },
  { name: "reload" },
  { name: "loadbalance" },
];

const CLAIM = `apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}-data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: {{ .Values.size }}
`;

const VOLUME_CRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: volumes.{{ .Release.Name }}.example.test
spec:
  group: {{ .Release.Name }}.example.test
  scope: Namespaced
  names: { kind: Volume, plural: volumes }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: { type: object }
`;

/** Charts that a cluster depends on. */
export const SYSTEM_CHARTS: Chart[] = [
  {
    name: "canal",
    version: "1.0.0",
    values: { image: imageValues("canal"), mtu: 1450 },
    templates: { "daemonset.yaml": CNI },
  },
  {
    name: "ingress",
    version: "1.0.0",
    values: { image: imageValues("ingress"), replicas: 1 },
    templates: { "deployment.yaml": deployment("{{ .Release.Name }}", "app: {{ .Release.Name }}", ".Values.replicas") },
  },
  {
    name: "rke2-coredns",
    version: "1.0.0",
    values: {
      image: imageValues("coredns"),
      replicaCount: 1,
      servers: [{ zones: [{ zone: "." }], port: 53, plugins: DNS_PLUGINS }],
    },
    templates: {
      "configmap.yaml": COREFILE,
      "deployment.yaml": deployment("{{ .Release.Name }}-rke2-coredns", "k8s-app: kube-dns", ".Values.replicaCount"),
    },
  },
  {
    name: "storage",
    version: "1.0.0",
    values: { size: "1Gi" },
    templates: { "claim.yaml": CLAIM, "crd.yaml": VOLUME_CRD },
  },
];
