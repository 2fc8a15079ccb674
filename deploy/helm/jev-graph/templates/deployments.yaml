{{- range $service := list "graph" "explorer" }}
{{- $it := dict "root" $ "service" $service }}
{{- $own := get $.Values $service }}
{{- include "jev-graph.refusals" $it }}
{{- $name := include "jev-graph.name" $it }}
{{- $config := include "jev-graph.config" $it }}
{{- $grace := (get (fromYaml $config) (print $service "_service")).shutdown_grace_seconds | default 20 }}
{{- $secrets := include "jev-graph.secrets" $it | fromJson }}
{{- $secretNames := concat ($.Values.existingSecrets | default list) ($own.existingSecrets | default list) }}
{{- if $secrets }}{{ $secretNames = append $secretNames $name }}{{ end }}
{{- $tlsSecret := include "jev-graph.tlsSecret" $it }}
{{- $graphTlsSecret := and (eq $service "explorer") (include "jev-graph.tlsSecret" (dict "root" $ "service" "graph")) }}
{{- $defined := and (eq $service "graph") $.Values.definitions | default dict }}
{{- $definitions := $defined.existingConfigMap | default (and $defined.files (print $name "-definitions")) }}
{{- $checksum := list $config $secrets $own.tls $.Values.graph.tls.ca | toJson | sha256sum }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "jev-graph.metadata" $it | nindent 2 }}
spec:
  {{- if eq (int $own.minReplicas) (int $own.maxReplicas) }}
  replicas: {{ int $own.minReplicas }}
  {{- end }}
  progressDeadlineSeconds: {{ add $own.startupSeconds 600 }}
  strategy:
    {{- if include "jev-graph.writableFiles" $it | fromJsonArray }}
    # A rolling update would have two pods write to one file.
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
    {{- end }}
  selector:
    matchLabels:
      {{- include "jev-graph.selector" $it | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "jev-graph.selector" $it | nindent 8 }}
      annotations:
        {{- merge (dict "checksum/config" $checksum) ($own.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pause before stopping, the service's own grace, and 10 s to exit.
      terminationGracePeriodSeconds: {{ add 5 (ceil $grace) 10 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      {{- with $.Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- with $own.nodeSelector }}
      nodeSelector:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with $own.tolerations }}
      tolerations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: {{ $service }}
          {{- $repository := required "set image.repository to where you pushed the image" $.Values.image.repository }}
          image: {{ printf "%s:%s" $repository ($.Values.image.tag | default $.Chart.AppVersion) | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [--config, /etc/jev-graph/config/config.yaml, serve, {{ $service }}]
          {{- with $secretNames }}
          envFrom:
            {{- range . }}
            - secretRef: {name: {{ quote . }}}
            {{- end }}
          {{- end }}
          {{- with $own.env }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: grpc, containerPort: {{ include "jev-graph.port" $it }}}
            - {name: admin, containerPort: 9090}
          # Over plain HTTP, since the kubelet cannot probe gRPC under TLS.
          startupProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: {{ div (add1 $own.startupSeconds) 2 }}
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 3
          lifecycle:
            # New calls still arrive until the pod's removal has reached every proxy and resolver.
            preStop:
              exec:
                command: [sleep, "5"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          {{- with $own.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/jev-graph/config, readOnly: true}
            {{- if $definitions }}
            - {name: definitions, mountPath: /etc/jev-graph/definitions, readOnly: true}
            {{- end }}
            {{- if $tlsSecret }}
            - {name: tls, mountPath: /etc/jev-graph/tls, readOnly: true}
            {{- end }}
            {{- if $graphTlsSecret }}
            - {name: graph-ca, mountPath: /etc/jev-graph/graph-ca, readOnly: true}
            {{- end }}
            {{- with $own.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: tmp
          emptyDir: {}
        - name: config
          configMap: {name: {{ $name }}}
        {{- with $definitions }}
        - name: definitions
          configMap: {name: {{ quote . }}}
        {{- end }}
        {{- with $tlsSecret }}
        - name: tls
          secret: {secretName: {{ quote . }}, defaultMode: 0440}
        {{- end }}
        {{- with $graphTlsSecret }}
        # The authority alone: the graph service's key stays out of this pod.
        - name: graph-ca
          secret:
            secretName: {{ quote . }}
            items: [{key: ca.crt, path: ca.crt}]
        {{- end }}
        {{- with $own.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
