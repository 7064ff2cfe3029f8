image:
  # No image is published: build deploy/Dockerfile, and import it on the nodes or push it to your own registry.
  repository: refloat
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 1
# Refuse every write, whatever the user's rights.
readOnly: false
# Names under which browsers reach it, besides localhost, the Service's names and the Ingress host.
allowHosts: []

service:
  port: 80

ingress:
  # An Ingress is made if this is set.
  host: ""
  className: ""
  # Required with a host, since users send their Kubernetes tokens.
  tlsSecretName: ""
  annotations: {}

# The ClusterRoles RELEASE-viewer and RELEASE-editor. The chart binds them to nobody.
exampleRoles: true
# A PrometheusRule with example alerts. Needs the Prometheus operator's CRDs.
exampleAlerts: false

resources:
  requests:
    cpu: 50m
    memory: 192Mi
  limits:
    # Room for two Helms of a rehearsal beside the server. Refloat stops each at 1 GiB.
    memory: 3Gi
nodeSelector: {}
tolerations: []
