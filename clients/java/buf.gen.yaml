# The Maven build fetches these generators and runs buf with this template.
version: v2
clean: true
managed:
  enabled: true
  override:
    - file_option: java_package_prefix
      value: dev
    # One Java file for each .proto file, sharing the runtime's parser instead of unrolling one for each message.
    - file_option: java_multiple_files
      value: false
    - file_option: optimize_for
      value: CODE_SIZE
plugins:
  - protoc_builtin: java
    protoc_path: target/generators/protoc.exe
    out: target/generated-sources/protobuf
  - local: target/generators/protoc-gen-grpc-java.exe
    out: target/generated-sources/protobuf
