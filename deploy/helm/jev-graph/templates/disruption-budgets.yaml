{{- range $service := list "graph" "explorer" }}
{{- $it := dict "root" $ "service" $service }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "jev-graph.metadata" $it | nindent 2 }}
spec:
  # Not minAvailable, under which a single replica would block every drain.
  maxUnavailable: 1
  # A store's outage makes every pod unready, and must not block a drain either.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "jev-graph.selector" $it | nindent 6 }}
{{- end }}
