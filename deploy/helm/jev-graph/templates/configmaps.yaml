{{- range $service := list "graph" "explorer" }}
{{- $it := dict "root" $ "service" $service }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "jev-graph.metadata" $it | nindent 2 }}
data:
  config.yaml: |
    {{- include "jev-graph.config" $it | nindent 4 }}
{{- end }}
