{{- range $service := list "graph" "explorer" }}
{{- $it := dict "root" $ "service" $service }}
{{- $own := get $.Values $service }}
{{- with include "jev-graph.secrets" $it | fromJson }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "jev-graph.metadata" $it | nindent 2 }}
data:
  {{- range $name, $value := . }}
  {{ quote $name }}: {{ b64enc $value | quote }}
  {{- end }}
{{- end }}
{{- if $own.tls.cert }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "jev-graph.metadata" (merge (dict "suffix" "-tls") $it) | nindent 2 }}
type: kubernetes.io/tls
data:
  tls.crt: {{ b64enc $own.tls.cert | quote }}
  tls.key: {{ b64enc $own.tls.key | quote }}
  {{- with $own.tls.ca }}
  ca.crt: {{ b64enc . | quote }}
  {{- end }}
{{- end }}
{{- end }}
