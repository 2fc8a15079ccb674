# The template of scripts/client-stubs, which installs these plugins. Each client's build file pins their versions.
version: v2
clean: true
managed:
  enabled: true
  override:
    - file_option: go_package_prefix
      value: jevgraph/client/gen
plugins:
  - local: clients/typescript/node_modules/.bin/protoc-gen-es
    out: clients/typescript/gen
    opt: [target=ts, import_extension=js]
  - local: [go, -C, clients/go, tool, protoc-gen-go]
    out: clients/go/gen
    opt: paths=source_relative
  - local: [go, -C, clients/go, tool, protoc-gen-go-grpc]
    out: clients/go/gen
    opt: paths=source_relative
