{{- if .Values.networkPolicy.enabled }}
{{- $graph := dict "root" $ "service" "graph" }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "jev-graph.metadata" $graph | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "jev-graph.selector" $graph | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: {{ include "jev-graph.port" $graph }}
      from:
        - podSelector:
            matchLabels:
              {{- include "jev-graph.selector" (dict "root" $ "service" "explorer") | nindent 14 }}
        {{- with .Values.networkPolicy.graphPeers }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    {{- /* A rule with an empty `from` would let everyone in. */}}
    {{- with .Values.networkPolicy.metricsPeers }}
    - ports:
        - port: 9090
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
{{- end }}
