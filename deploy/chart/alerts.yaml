# A Prometheus rule file. Every replica reports the same cluster, hence max and not sum.
groups:
  - name: refloat
    rules:
      - alert: AddonStuck
        expr: max by (cause) (refloat_causes{state="stuck"}) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} addons are stuck: {{ $labels.cause }}"
      - alert: RefloatBlind
        expr: max(refloat_up) == 0 or absent(refloat_up)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Refloat cannot read the cluster, so no stuck addon would be noticed
