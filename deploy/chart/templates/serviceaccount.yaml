# Bound to no role. It exists so that the pod does not inherit what the namespace's default account may have.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "refloat.labels" . | nindent 4 }}
automountServiceAccountToken: false
