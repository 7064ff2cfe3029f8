{{- define "refloat.viewerRules" -}}
- apiGroups: [helm.cattle.io]
  resources: [helmcharts, helmchartconfigs]
  verbs: [get, list, watch]
- apiGroups: [k3s.cattle.io]
  resources: [addons]
  verbs: [get, list, watch]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, list, watch]
- apiGroups: [apps]
  resources: [deployments, daemonsets, statefulsets]
  verbs: [get, list, watch]
# Helm keeps its releases in Secrets, and RBAC cannot tell those from any other.
- apiGroups: [""]
  resources: [pods, events, nodes, configmaps, secrets]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [namespaces, services, persistentvolumeclaims, persistentvolumes, resourcequotas]
  verbs: [get, list, watch]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses, csinodes]
  verbs: [get, list, watch]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [get, list, watch]
- apiGroups: [apiregistration.k8s.io]
  resources: [apiservices]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [pods/log, serviceaccounts, endpoints, limitranges]
  verbs: [get, list]
# The other objects of a release. A wildcard on the core group would also allow commands in pods.
- apiGroups:
    - admissionregistration.k8s.io
    - autoscaling
    - batch
    - networking.k8s.io
    - node.k8s.io
    - policy
    - rbac.authorization.k8s.io
    - scheduling.k8s.io
    - storage.k8s.io
  resources: ["*"]
  verbs: [get, list]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
  verbs: [list]
{{- end }}
{{- if .Values.exampleRoles }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-viewer
  labels: {{- include "refloat.labels" . | nindent 4 }}
rules:
  {{- include "refloat.viewerRules" . | nindent 2 }}
---
# Whoever can write a HelmChart is cluster admin, because its Job is.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-editor
  labels: {{- include "refloat.labels" . | nindent 4 }}
rules:
  {{- include "refloat.viewerRules" . | nindent 2 }}
  - apiGroups: [helm.cattle.io]
    resources: [helmcharts, helmchartconfigs]
    verbs: [create, patch, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [delete]
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [create, patch, delete]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [create]
{{- end }}
