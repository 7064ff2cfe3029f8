- id: refloat-lint
  name: refloat lint
  description: Checks k3s and RKE2 manifests, registries.yaml and kind files.
  entry: refloat lint --treat-as repository
  language: node
  files: (?i)\.(ya?ml|json)$
- id: refloat-lint-system
  name: refloat lint
  description: The same, with the refloat on PATH. It installs nothing, so it needs no network.
  entry: refloat lint --treat-as repository
  language: system
  files: (?i)\.(ya?ml|json)$
