{{/* Fails on values that would leak a secret, lose writes, let anyone in, or never start. */}}
{{- define "jev-graph.refusals" -}}
{{- $service := .service -}}
{{- $own := get .root.Values $service -}}
{{- $config := include "jev-graph.givenConfig" . | fromJson -}}
{{- $section := get $config (print $service "_service") | default dict -}}

{{- include "jev-graph.refuseSecrets" (dict "path" "config" "key" "" "value" $config) -}}

{{- range $key := list "listen" "admin_listen" "tls" "allow_unauthenticated" "graph_service" -}}
  {{- if hasKey $section $key -}}
    {{- fail (printf "the chart sets %s_service.%s: take it out of config" $service $key) -}}
  {{- end -}}
{{- end -}}
{{- if kindIs "string" $section.shutdown_grace_seconds -}}
  {{- fail (printf "%s_service.shutdown_grace_seconds must be a number, since the pod's grace period follows it" $service) -}}
{{- end -}}

{{- $tls := $own.tls -}}
{{- if or $tls.cert $tls.key $tls.ca -}}
  {{- if $tls.existingSecret -}}
    {{- fail (printf "%s.tls takes existingSecret or PEM text, not both" $service) -}}
  {{- else if not (and $tls.cert $tls.key) -}}
    {{- fail (printf "%s.tls needs cert and key together" $service) -}}
  {{- else if and (not $tls.ca) (or $tls.mutual (eq $service "graph")) -}}
    {{- fail (printf "%s.tls needs ca" $service) -}}
  {{- end -}}
{{- else if and $tls.mutual (not $tls.existingSecret) -}}
  {{- fail (printf "%s.tls.mutual needs a certificate: set existingSecret, or cert, key and ca" $service) -}}
{{- end -}}
{{- if and (eq $service "explorer") .root.Values.graph.tls.mutual -}}
  {{- if not (or (include "jev-graph.tlsSecret" .) ($section.graph_tls).cert_file) -}}
    {{- fail "graph.tls.mutual needs explorer.tls, whose certificate the explorer shows to the graph service" -}}
  {{- end -}}
{{- end -}}

{{- if not (or ($config.auth).tokens ($config.auth).jwt $tls.mutual .root.Values.allowUnauthenticated) -}}
  {{- fail (printf "the %s service would authenticate no caller: set config.auth.tokens, config.auth.jwt or %s.tls.mutual, or allowUnauthenticated" $service $service) -}}
{{- end -}}

{{- if and (eq $service "graph") (not (or ($config.store).source ($config.store).adapter $config.graphs)) -}}
  {{- fail "there is no graph to serve: set graph.config.store.source or graph.config.graphs" -}}
{{- end -}}
{{- range $file := include "jev-graph.writableFiles" . | fromJsonArray -}}
  {{- if gt (max $own.minReplicas $own.maxReplicas) 1 -}}
    {{- fail (printf "%s is a writable SQLite store, which only one replica may serve: set graph.minReplicas and graph.maxReplicas to 1, or use Neo4j (with adapter: neo4j, if the source is a variable)" $file) -}}
  {{- end -}}
  {{- $kept := regexMatch `^env\??:` $file -}}
  {{- range $own.volumeMounts -}}
    {{- if and (not .readOnly) (hasPrefix (print (clean .mountPath) "/") (clean $file)) }}{{ $kept = true }}{{ end -}}
  {{- end -}}
  {{- if not $kept -}}
    {{- fail (printf "%s is a writable SQLite store on no writable volume, so its writes would be lost: set graph.volumes and graph.volumeMounts" $file) -}}
  {{- end -}}
{{- end -}}

{{- if gt (int $own.minReplicas) (int $own.maxReplicas) -}}
  {{- fail (printf "%s.minReplicas is above %s.maxReplicas" $service $service) -}}
{{- end -}}
{{- if and (lt (int $own.minReplicas) (int $own.maxReplicas)) (not (or (($own.resources).requests).cpu (($own.resources).limits).cpu)) -}}
  {{- fail (printf "the autoscaler needs %s.resources.requests.cpu" $service) -}}
{{- end -}}
{{- end }}

{{/* Takes (dict "path" PATH "key" KEY "value" VALUE). The keys of glosses and profiles are the user's own words. */}}
{{- define "jev-graph.refuseSecrets" -}}
{{- $path := .path -}}
{{- if kindIs "map" .value -}}
  {{- range $key, $value := .value -}}
    {{- if or (eq $path "config.graphs") (not (has $key (list "glosses" "profiles"))) -}}
      {{- include "jev-graph.refuseSecrets" (dict "path" (print $path "." $key) "key" $key "value" $value) -}}
    {{- end -}}
  {{- end -}}
{{- else if kindIs "slice" .value -}}
  {{- $key := .key -}}
  {{- range .value }}{{ include "jev-graph.refuseSecrets" (dict "path" $path "key" $key "value" .) }}{{ end -}}
{{- else if and .value (not (regexMatch `^env\??:\w+$` (toString .value))) -}}
  {{- if regexMatch `(^|_)(token|password|secret|api_key)$` .key -}}
    {{- fail (printf "%s would put a secret in a ConfigMap: write env:VAR, and give VAR in secrets or existingSecrets" $path) -}}
  {{- else if regexMatch `^[\w+]+://([^/]*@|.*\?)` (toString .value) -}}
    {{- fail (printf "%s is a URL with a user or a query, which may put a secret in a ConfigMap: write env:VAR" $path) -}}
  {{- end -}}
{{- end -}}
{{- end }}
