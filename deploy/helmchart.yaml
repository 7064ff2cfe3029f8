# Installs Refloat through helm-controller. Put this file in the server's manifests folder, and the packaged chart
# (helm package deploy/chart) in /var/lib/rancher/k3s/server/static/charts on every server.
# RKE2 serves no static files: there, replace `chart` with `chartContent`, the base64 of that package.
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata:
  name: refloat
  namespace: kube-system
spec:
  chart: https://%{KUBERNETES_API}%/static/charts/refloat-0.1.0.tgz
  targetNamespace: refloat
  createNamespace: true
  valuesContent: |
    image:
      repository: refloat
    replicas: 2
