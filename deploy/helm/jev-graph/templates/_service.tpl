{{/* Unless it says otherwise, a template takes (dict "root" $ "service" NAME), where NAME is graph or explorer. */}}

{{- define "jev-graph.name" -}}
{{- $release := .root.Release.Name -}}
{{- contains "jev-graph" $release | ternary $release (print $release "-jev-graph") | trunc 54 | trimSuffix "-" }}-{{ .service }}
{{- end }}

{{- define "jev-graph.port" -}}
{{ eq .service "graph" | ternary 50051 50052 }}
{{- end }}

{{- define "jev-graph.selector" -}}
app.kubernetes.io/name: jev-graph
app.kubernetes.io/instance: {{ quote .root.Release.Name }}
app.kubernetes.io/component: {{ .service }}
{{- end }}

{{- define "jev-graph.metadata" -}}
name: {{ include "jev-graph.name" . }}{{ .suffix }}
namespace: {{ quote .root.Release.Namespace }}
labels:
  {{- include "jev-graph.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ quote .root.Chart.AppVersion }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{/* The name of the Secret with the service's certificate, or nothing if TLS is off. */}}
{{- define "jev-graph.tlsSecret" -}}
{{- $tls := (get .root.Values .service).tls -}}
{{- if $tls.cert }}{{ include "jev-graph.name" . }}-tls{{ else }}{{ $tls.existingSecret }}{{ end -}}
{{- end }}

{{- define "jev-graph.secrets" -}}
{{- $own := get .root.Values .service -}}
{{- mergeOverwrite (dict) (.root.Values.secrets | default dict) ($own.secrets | default dict) | toJson -}}
{{- end }}

{{/* The configuration that the user gave the service. */}}
{{- define "jev-graph.givenConfig" -}}
{{- $own := get .root.Values .service -}}
{{- mergeOverwrite (.root.Values.config | default dict | deepCopy) ($own.config | default dict | deepCopy) | toJson -}}
{{- end }}

{{/* The service's configuration file: what was given, with the chart's addresses and certificates. */}}
{{- define "jev-graph.config" -}}
{{- $config := include "jev-graph.givenConfig" . | fromJson -}}
{{- $key := print .service "_service" -}}
{{- $section := get $config $key | default dict -}}
{{- $_ := set $section "listen" (print "0.0.0.0:" (include "jev-graph.port" .)) -}}
{{- $_ = set $section "admin_listen" "0.0.0.0:9090" -}}
{{- $_ = set $section "allow_unauthenticated" (.root.Values.allowUnauthenticated | default false) -}}
{{- $identity := dict "cert_file" "/etc/jev-graph/tls/tls.crt" "key_file" "/etc/jev-graph/tls/tls.key" -}}
{{- if include "jev-graph.tlsSecret" . -}}
  {{- $_ = set $section "tls" (deepCopy $identity) -}}
  {{- if (get .root.Values .service).tls.mutual -}}
    {{- $_ = set $section.tls "client_ca_file" "/etc/jev-graph/tls/ca.crt" -}}
  {{- end -}}
{{- end -}}
{{- if and (eq .service "graph") $config.store -}}
  {{- range $file, $text := (.root.Values.definitions | default dict).files -}}
    {{- $path := print "/etc/jev-graph/definitions/" $file -}}
    {{- $_ = set $config.store "definitions" (append ($config.store.definitions | default list) $path | uniq) -}}
  {{- end -}}
{{- end -}}
{{- if eq .service "explorer" -}}
  {{- $graph := dict "root" .root "service" "graph" -}}
  {{- $host := printf "%s.%s.svc" (include "jev-graph.name" $graph) .root.Release.Namespace -}}
  {{- $_ = set $section "graph_service" (printf "dns:///%s:%s" $host (include "jev-graph.port" $graph)) -}}
  {{- if include "jev-graph.tlsSecret" $graph -}}
    {{- $tls := dict "ca_file" "/etc/jev-graph/graph-ca/ca.crt" "server_name" $host -}}
    {{- if .root.Values.graph.tls.mutual }}{{ $tls = merge $tls $identity }}{{ end -}}
    {{- $_ = set $section "graph_tls" (mergeOverwrite $tls ($section.graph_tls | default dict)) -}}
  {{- end -}}
{{- end -}}
{{- set $config $key $section | toYaml -}}
{{- end }}

{{/*
The sources of the service's writable SQLite stores, as a JSON list.
What comes from the environment cannot be seen here, so it counts as writable, and as SQLite.
*/}}
{{- define "jev-graph.writableFiles" -}}
{{- $files := list -}}
{{- if eq .service "graph" -}}
  {{- $config := include "jev-graph.givenConfig" . | fromJson -}}
  {{- range $store := append ($config.graphs | default dict | values) $config.store | compact -}}
    {{- $adapter := $store.adapter | default "auto" | toString -}}
    {{- $source := $store.source | default "" | toString -}}
    {{- $isPlugin := and (contains ":" $adapter) (not (regexMatch `^env\??:` $adapter)) -}}
    {{- $isServer := or (has $adapter (list "neo4j" "sparql")) (and (eq $adapter "auto") (contains "://" $source)) -}}
    {{- if and $store.writable (not $isPlugin) (not $isServer) }}{{ $files = append $files $source }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- toJson $files -}}
{{- end }}
