{{- range $service := list "graph" "explorer" }}
{{- $it := dict "root" $ "service" $service }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "jev-graph.metadata" $it | nindent 2 }}
spec:
  {{- if eq $service "graph" }}
  # Headless, so that the explorer sees every replica and balances each call.
  clusterIP: None
  {{- end }}
  selector:
    {{- include "jev-graph.selector" $it | nindent 4 }}
  ports:
    - name: grpc
      port: {{ include "jev-graph.port" $it }}
      targetPort: grpc
{{- end }}
