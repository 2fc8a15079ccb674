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
{{- with (.Values.definitions | default dict).files }}
{{- if $.Values.definitions.existingConfigMap }}
{{- fail "set definitions.files or definitions.existingConfigMap, not both" }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "jev-graph.metadata" (dict "root" $ "service" "graph" "suffix" "-definitions") | nindent 2 }}
data:
  {{- toYaml . | nindent 2 }}
{{- end }}
