{{- range $service := list "graph" "explorer" }}
{{- $it := dict "root" $ "service" $service }}
{{- $own := get $.Values $service }}
{{- if lt (int $own.minReplicas) (int $own.maxReplicas) }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "jev-graph.metadata" $it | nindent 2 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ include "jev-graph.name" $it }}
  minReplicas: {{ int $own.minReplicas }}
  maxReplicas: {{ int $own.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: {{ int $own.targetCPUPercent }}
{{- end }}
{{- end }}
