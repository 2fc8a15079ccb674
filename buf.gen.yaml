# The template of scripts/client-stubs, which installs these plugins. Each client's build file pins their versions.
version: v2
clean: true
managed:
  enabled: true
  override:
    - file_option: go_package_prefix
      value: jevgraph/client/gen
    - file_option: java_package_prefix
      value: dev
    # One Java file for each .proto file, sharing the runtime's parser instead of unrolling one for each message.
    - file_option: java_multiple_files
      value: false
    - file_option: optimize_for
      value: CODE_SIZE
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
  - protoc_builtin: java
    protoc_path: .tools/java-generators/protoc.exe
    out: clients/java/gen
  - local: .tools/java-generators/protoc-gen-grpc-java.exe
    out: clients/java/gen
