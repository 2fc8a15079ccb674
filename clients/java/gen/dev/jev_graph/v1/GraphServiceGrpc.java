package dev.jev_graph.v1;

import static io.grpc.MethodDescriptor.generateFullMethodName;

/**
 * <pre>
 * Reads graphs, whatever stores them.
 * Every request names a graph, or leaves `graph` empty to get the only one. Replies carry the
 * graph's `revision`, which changes whenever the graph does and is empty if the store has none.
 * Failures use the standard status codes with a google.rpc.ErrorInfo in the domain "jev-graph".
 * No reply exceeds 4 MiB. While a reply has a `next_page_token`, repeat the request unchanged with
 * that token for the rest. A token from any other request is INVALID_ARGUMENT.
 * </pre>
 */
@io.grpc.stub.annotations.GrpcGenerated
public final class GraphServiceGrpc {

  private GraphServiceGrpc() {}

  public static final java.lang.String SERVICE_NAME = "jev_graph.v1.GraphService";

  // Static method descriptors that strictly reflect the proto.
  private static volatile io.grpc.MethodDescriptor<dev.jev_graph.v1.GraphProto.LookupSeedsRequest,
      dev.jev_graph.v1.GraphProto.LookupSeedsResponse> getLookupSeedsMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "LookupSeeds",
      requestType = dev.jev_graph.v1.GraphProto.LookupSeedsRequest.class,
      responseType = dev.jev_graph.v1.GraphProto.LookupSeedsResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.jev_graph.v1.GraphProto.LookupSeedsRequest,
      dev.jev_graph.v1.GraphProto.LookupSeedsResponse> getLookupSeedsMethod() {
    io.grpc.MethodDescriptor<dev.jev_graph.v1.GraphProto.LookupSeedsRequest, dev.jev_graph.v1.GraphProto.LookupSeedsResponse> getLookupSeedsMethod;
    if ((getLookupSeedsMethod = GraphServiceGrpc.getLookupSeedsMethod) == null) {
      synchronized (GraphServiceGrpc.class) {
        if ((getLookupSeedsMethod = GraphServiceGrpc.getLookupSeedsMethod) == null) {
          GraphServiceGrpc.getLookupSeedsMethod = getLookupSeedsMethod =
              io.grpc.MethodDescriptor.<dev.jev_graph.v1.GraphProto.LookupSeedsRequest, dev.jev_graph.v1.GraphProto.LookupSeedsResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "LookupSeeds"))
              .setSafe(true)
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.v1.GraphProto.LookupSeedsRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.v1.GraphProto.LookupSeedsResponse.getDefaultInstance()))
              .setSchemaDescriptor(new GraphServiceMethodDescriptorSupplier("LookupSeeds"))
              .build();
        }
      }
    }
    return getLookupSeedsMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.jev_graph.v1.GraphProto.GetNodesRequest,
      dev.jev_graph.v1.GraphProto.GetNodesResponse> getGetNodesMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "GetNodes",
      requestType = dev.jev_graph.v1.GraphProto.GetNodesRequest.class,
      responseType = dev.jev_graph.v1.GraphProto.GetNodesResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.jev_graph.v1.GraphProto.GetNodesRequest,
      dev.jev_graph.v1.GraphProto.GetNodesResponse> getGetNodesMethod() {
    io.grpc.MethodDescriptor<dev.jev_graph.v1.GraphProto.GetNodesRequest, dev.jev_graph.v1.GraphProto.GetNodesResponse> getGetNodesMethod;
    if ((getGetNodesMethod = GraphServiceGrpc.getGetNodesMethod) == null) {
      synchronized (GraphServiceGrpc.class) {
        if ((getGetNodesMethod = GraphServiceGrpc.getGetNodesMethod) == null) {
          GraphServiceGrpc.getGetNodesMethod = getGetNodesMethod =
              io.grpc.MethodDescriptor.<dev.jev_graph.v1.GraphProto.GetNodesRequest, dev.jev_graph.v1.GraphProto.GetNodesResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "GetNodes"))
              .setSafe(true)
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.v1.GraphProto.GetNodesRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.v1.GraphProto.GetNodesResponse.getDefaultInstance()))
              .setSchemaDescriptor(new GraphServiceMethodDescriptorSupplier("GetNodes"))
              .build();
        }
      }
    }
    return getGetNodesMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.jev_graph.v1.GraphProto.SummarizeRelationsRequest,
      dev.jev_graph.v1.GraphProto.SummarizeRelationsResponse> getSummarizeRelationsMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "SummarizeRelations",
      requestType = dev.jev_graph.v1.GraphProto.SummarizeRelationsRequest.class,
      responseType = dev.jev_graph.v1.GraphProto.SummarizeRelationsResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.jev_graph.v1.GraphProto.SummarizeRelationsRequest,
      dev.jev_graph.v1.GraphProto.SummarizeRelationsResponse> getSummarizeRelationsMethod() {
    io.grpc.MethodDescriptor<dev.jev_graph.v1.GraphProto.SummarizeRelationsRequest, dev.jev_graph.v1.GraphProto.SummarizeRelationsResponse> getSummarizeRelationsMethod;
    if ((getSummarizeRelationsMethod = GraphServiceGrpc.getSummarizeRelationsMethod) == null) {
      synchronized (GraphServiceGrpc.class) {
        if ((getSummarizeRelationsMethod = GraphServiceGrpc.getSummarizeRelationsMethod) == null) {
          GraphServiceGrpc.getSummarizeRelationsMethod = getSummarizeRelationsMethod =
              io.grpc.MethodDescriptor.<dev.jev_graph.v1.GraphProto.SummarizeRelationsRequest, dev.jev_graph.v1.GraphProto.SummarizeRelationsResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "SummarizeRelations"))
              .setSafe(true)
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.v1.GraphProto.SummarizeRelationsRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.v1.GraphProto.SummarizeRelationsResponse.getDefaultInstance()))
              .setSchemaDescriptor(new GraphServiceMethodDescriptorSupplier("SummarizeRelations"))
              .build();
        }
      }
    }
    return getSummarizeRelationsMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.jev_graph.v1.GraphProto.GetNeighborsRequest,
      dev.jev_graph.v1.GraphProto.GetNeighborsResponse> getGetNeighborsMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "GetNeighbors",
      requestType = dev.jev_graph.v1.GraphProto.GetNeighborsRequest.class,
      responseType = dev.jev_graph.v1.GraphProto.GetNeighborsResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.jev_graph.v1.GraphProto.GetNeighborsRequest,
      dev.jev_graph.v1.GraphProto.GetNeighborsResponse> getGetNeighborsMethod() {
    io.grpc.MethodDescriptor<dev.jev_graph.v1.GraphProto.GetNeighborsRequest, dev.jev_graph.v1.GraphProto.GetNeighborsResponse> getGetNeighborsMethod;
    if ((getGetNeighborsMethod = GraphServiceGrpc.getGetNeighborsMethod) == null) {
      synchronized (GraphServiceGrpc.class) {
        if ((getGetNeighborsMethod = GraphServiceGrpc.getGetNeighborsMethod) == null) {
          GraphServiceGrpc.getGetNeighborsMethod = getGetNeighborsMethod =
              io.grpc.MethodDescriptor.<dev.jev_graph.v1.GraphProto.GetNeighborsRequest, dev.jev_graph.v1.GraphProto.GetNeighborsResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "GetNeighbors"))
              .setSafe(true)
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.v1.GraphProto.GetNeighborsRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.v1.GraphProto.GetNeighborsResponse.getDefaultInstance()))
              .setSchemaDescriptor(new GraphServiceMethodDescriptorSupplier("GetNeighbors"))
              .build();
        }
      }
    }
    return getGetNeighborsMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.jev_graph.v1.GraphProto.GetSchemaRequest,
      dev.jev_graph.v1.GraphProto.GetSchemaResponse> getGetSchemaMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "GetSchema",
      requestType = dev.jev_graph.v1.GraphProto.GetSchemaRequest.class,
      responseType = dev.jev_graph.v1.GraphProto.GetSchemaResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.jev_graph.v1.GraphProto.GetSchemaRequest,
      dev.jev_graph.v1.GraphProto.GetSchemaResponse> getGetSchemaMethod() {
    io.grpc.MethodDescriptor<dev.jev_graph.v1.GraphProto.GetSchemaRequest, dev.jev_graph.v1.GraphProto.GetSchemaResponse> getGetSchemaMethod;
    if ((getGetSchemaMethod = GraphServiceGrpc.getGetSchemaMethod) == null) {
      synchronized (GraphServiceGrpc.class) {
        if ((getGetSchemaMethod = GraphServiceGrpc.getGetSchemaMethod) == null) {
          GraphServiceGrpc.getGetSchemaMethod = getGetSchemaMethod =
              io.grpc.MethodDescriptor.<dev.jev_graph.v1.GraphProto.GetSchemaRequest, dev.jev_graph.v1.GraphProto.GetSchemaResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "GetSchema"))
              .setSafe(true)
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.v1.GraphProto.GetSchemaRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.v1.GraphProto.GetSchemaResponse.getDefaultInstance()))
              .setSchemaDescriptor(new GraphServiceMethodDescriptorSupplier("GetSchema"))
              .build();
        }
      }
    }
    return getGetSchemaMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.jev_graph.v1.GraphProto.ListGraphsRequest,
      dev.jev_graph.v1.GraphProto.ListGraphsResponse> getListGraphsMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "ListGraphs",
      requestType = dev.jev_graph.v1.GraphProto.ListGraphsRequest.class,
      responseType = dev.jev_graph.v1.GraphProto.ListGraphsResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.jev_graph.v1.GraphProto.ListGraphsRequest,
      dev.jev_graph.v1.GraphProto.ListGraphsResponse> getListGraphsMethod() {
    io.grpc.MethodDescriptor<dev.jev_graph.v1.GraphProto.ListGraphsRequest, dev.jev_graph.v1.GraphProto.ListGraphsResponse> getListGraphsMethod;
    if ((getListGraphsMethod = GraphServiceGrpc.getListGraphsMethod) == null) {
      synchronized (GraphServiceGrpc.class) {
        if ((getListGraphsMethod = GraphServiceGrpc.getListGraphsMethod) == null) {
          GraphServiceGrpc.getListGraphsMethod = getListGraphsMethod =
              io.grpc.MethodDescriptor.<dev.jev_graph.v1.GraphProto.ListGraphsRequest, dev.jev_graph.v1.GraphProto.ListGraphsResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "ListGraphs"))
              .setSafe(true)
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.v1.GraphProto.ListGraphsRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.v1.GraphProto.ListGraphsResponse.getDefaultInstance()))
              .setSchemaDescriptor(new GraphServiceMethodDescriptorSupplier("ListGraphs"))
              .build();
        }
      }
    }
    return getListGraphsMethod;
  }

  /**
   * Creates a new async stub that supports all call types for the service
   */
  public static GraphServiceStub newStub(io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<GraphServiceStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<GraphServiceStub>() {
        @java.lang.Override
        public GraphServiceStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new GraphServiceStub(channel, callOptions);
        }
      };
    return GraphServiceStub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports all types of calls on the service
   */
  public static GraphServiceBlockingV2Stub newBlockingV2Stub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<GraphServiceBlockingV2Stub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<GraphServiceBlockingV2Stub>() {
        @java.lang.Override
        public GraphServiceBlockingV2Stub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new GraphServiceBlockingV2Stub(channel, callOptions);
        }
      };
    return GraphServiceBlockingV2Stub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports unary and streaming output calls on the service
   */
  public static GraphServiceBlockingStub newBlockingStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<GraphServiceBlockingStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<GraphServiceBlockingStub>() {
        @java.lang.Override
        public GraphServiceBlockingStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new GraphServiceBlockingStub(channel, callOptions);
        }
      };
    return GraphServiceBlockingStub.newStub(factory, channel);
  }

  /**
   * Creates a new ListenableFuture-style stub that supports unary calls on the service
   */
  public static GraphServiceFutureStub newFutureStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<GraphServiceFutureStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<GraphServiceFutureStub>() {
        @java.lang.Override
        public GraphServiceFutureStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new GraphServiceFutureStub(channel, callOptions);
        }
      };
    return GraphServiceFutureStub.newStub(factory, channel);
  }

  /**
   * <pre>
   * Reads graphs, whatever stores them.
   * Every request names a graph, or leaves `graph` empty to get the only one. Replies carry the
   * graph's `revision`, which changes whenever the graph does and is empty if the store has none.
   * Failures use the standard status codes with a google.rpc.ErrorInfo in the domain "jev-graph".
   * No reply exceeds 4 MiB. While a reply has a `next_page_token`, repeat the request unchanged with
   * that token for the rest. A token from any other request is INVALID_ARGUMENT.
   * </pre>
   */
  public interface AsyncService {

    /**
     * <pre>
     * Finds the nodes that a text names, best first. Finding none is not an error.
     * </pre>
     */
    default void lookupSeeds(dev.jev_graph.v1.GraphProto.LookupSeedsRequest request,
        io.grpc.stub.StreamObserver<dev.jev_graph.v1.GraphProto.LookupSeedsResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getLookupSeedsMethod(), responseObserver);
    }

    /**
     * <pre>
     * Fetches nodes by id.
     * </pre>
     */
    default void getNodes(dev.jev_graph.v1.GraphProto.GetNodesRequest request,
        io.grpc.stub.StreamObserver<dev.jev_graph.v1.GraphProto.GetNodesResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getGetNodesMethod(), responseObserver);
    }

    /**
     * <pre>
     * Says which relations leave and enter sets of nodes, without fetching their neighbours.
     * </pre>
     */
    default void summarizeRelations(dev.jev_graph.v1.GraphProto.SummarizeRelationsRequest request,
        io.grpc.stub.StreamObserver<dev.jev_graph.v1.GraphProto.SummarizeRelationsResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getSummarizeRelationsMethod(), responseObserver);
    }

    /**
     * <pre>
     * Fetches edges, and the nodes at their far ends, for a batch of queries.
     * </pre>
     */
    default void getNeighbors(dev.jev_graph.v1.GraphProto.GetNeighborsRequest request,
        io.grpc.stub.StreamObserver<dev.jev_graph.v1.GraphProto.GetNeighborsResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getGetNeighborsMethod(), responseObserver);
    }

    /**
     * <pre>
     * Describes a graph's labels and relation types.
     * </pre>
     */
    default void getSchema(dev.jev_graph.v1.GraphProto.GetSchemaRequest request,
        io.grpc.stub.StreamObserver<dev.jev_graph.v1.GraphProto.GetSchemaResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getGetSchemaMethod(), responseObserver);
    }

    /**
     * <pre>
     * Lists the graphs that the caller may use.
     * </pre>
     */
    default void listGraphs(dev.jev_graph.v1.GraphProto.ListGraphsRequest request,
        io.grpc.stub.StreamObserver<dev.jev_graph.v1.GraphProto.ListGraphsResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getListGraphsMethod(), responseObserver);
    }
  }

  /**
   * Base class for the server implementation of the service GraphService.
   * <pre>
   * Reads graphs, whatever stores them.
   * Every request names a graph, or leaves `graph` empty to get the only one. Replies carry the
   * graph's `revision`, which changes whenever the graph does and is empty if the store has none.
   * Failures use the standard status codes with a google.rpc.ErrorInfo in the domain "jev-graph".
   * No reply exceeds 4 MiB. While a reply has a `next_page_token`, repeat the request unchanged with
   * that token for the rest. A token from any other request is INVALID_ARGUMENT.
   * </pre>
   */
  public static abstract class GraphServiceImplBase
      implements io.grpc.BindableService, AsyncService {

    @java.lang.Override public final io.grpc.ServerServiceDefinition bindService() {
      return GraphServiceGrpc.bindService(this);
    }
  }

  /**
   * A stub to allow clients to do asynchronous rpc calls to service GraphService.
   * <pre>
   * Reads graphs, whatever stores them.
   * Every request names a graph, or leaves `graph` empty to get the only one. Replies carry the
   * graph's `revision`, which changes whenever the graph does and is empty if the store has none.
   * Failures use the standard status codes with a google.rpc.ErrorInfo in the domain "jev-graph".
   * No reply exceeds 4 MiB. While a reply has a `next_page_token`, repeat the request unchanged with
   * that token for the rest. A token from any other request is INVALID_ARGUMENT.
   * </pre>
   */
  public static final class GraphServiceStub
      extends io.grpc.stub.AbstractAsyncStub<GraphServiceStub> {
    private GraphServiceStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected GraphServiceStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new GraphServiceStub(channel, callOptions);
    }

    /**
     * <pre>
     * Finds the nodes that a text names, best first. Finding none is not an error.
     * </pre>
     */
    public void lookupSeeds(dev.jev_graph.v1.GraphProto.LookupSeedsRequest request,
        io.grpc.stub.StreamObserver<dev.jev_graph.v1.GraphProto.LookupSeedsResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getLookupSeedsMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Fetches nodes by id.
     * </pre>
     */
    public void getNodes(dev.jev_graph.v1.GraphProto.GetNodesRequest request,
        io.grpc.stub.StreamObserver<dev.jev_graph.v1.GraphProto.GetNodesResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getGetNodesMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Says which relations leave and enter sets of nodes, without fetching their neighbours.
     * </pre>
     */
    public void summarizeRelations(dev.jev_graph.v1.GraphProto.SummarizeRelationsRequest request,
        io.grpc.stub.StreamObserver<dev.jev_graph.v1.GraphProto.SummarizeRelationsResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getSummarizeRelationsMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Fetches edges, and the nodes at their far ends, for a batch of queries.
     * </pre>
     */
    public void getNeighbors(dev.jev_graph.v1.GraphProto.GetNeighborsRequest request,
        io.grpc.stub.StreamObserver<dev.jev_graph.v1.GraphProto.GetNeighborsResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getGetNeighborsMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Describes a graph's labels and relation types.
     * </pre>
     */
    public void getSchema(dev.jev_graph.v1.GraphProto.GetSchemaRequest request,
        io.grpc.stub.StreamObserver<dev.jev_graph.v1.GraphProto.GetSchemaResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getGetSchemaMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Lists the graphs that the caller may use.
     * </pre>
     */
    public void listGraphs(dev.jev_graph.v1.GraphProto.ListGraphsRequest request,
        io.grpc.stub.StreamObserver<dev.jev_graph.v1.GraphProto.ListGraphsResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getListGraphsMethod(), getCallOptions()), request, responseObserver);
    }
  }

  /**
   * A stub to allow clients to do synchronous rpc calls to service GraphService.
   * <pre>
   * Reads graphs, whatever stores them.
   * Every request names a graph, or leaves `graph` empty to get the only one. Replies carry the
   * graph's `revision`, which changes whenever the graph does and is empty if the store has none.
   * Failures use the standard status codes with a google.rpc.ErrorInfo in the domain "jev-graph".
   * No reply exceeds 4 MiB. While a reply has a `next_page_token`, repeat the request unchanged with
   * that token for the rest. A token from any other request is INVALID_ARGUMENT.
   * </pre>
   */
  public static final class GraphServiceBlockingV2Stub
      extends io.grpc.stub.AbstractBlockingStub<GraphServiceBlockingV2Stub> {
    private GraphServiceBlockingV2Stub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected GraphServiceBlockingV2Stub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new GraphServiceBlockingV2Stub(channel, callOptions);
    }

    /**
     * <pre>
     * Finds the nodes that a text names, best first. Finding none is not an error.
     * </pre>
     */
    public dev.jev_graph.v1.GraphProto.LookupSeedsResponse lookupSeeds(dev.jev_graph.v1.GraphProto.LookupSeedsRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getLookupSeedsMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Fetches nodes by id.
     * </pre>
     */
    public dev.jev_graph.v1.GraphProto.GetNodesResponse getNodes(dev.jev_graph.v1.GraphProto.GetNodesRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getGetNodesMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Says which relations leave and enter sets of nodes, without fetching their neighbours.
     * </pre>
     */
    public dev.jev_graph.v1.GraphProto.SummarizeRelationsResponse summarizeRelations(dev.jev_graph.v1.GraphProto.SummarizeRelationsRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getSummarizeRelationsMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Fetches edges, and the nodes at their far ends, for a batch of queries.
     * </pre>
     */
    public dev.jev_graph.v1.GraphProto.GetNeighborsResponse getNeighbors(dev.jev_graph.v1.GraphProto.GetNeighborsRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getGetNeighborsMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Describes a graph's labels and relation types.
     * </pre>
     */
    public dev.jev_graph.v1.GraphProto.GetSchemaResponse getSchema(dev.jev_graph.v1.GraphProto.GetSchemaRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getGetSchemaMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Lists the graphs that the caller may use.
     * </pre>
     */
    public dev.jev_graph.v1.GraphProto.ListGraphsResponse listGraphs(dev.jev_graph.v1.GraphProto.ListGraphsRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getListGraphsMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do limited synchronous rpc calls to service GraphService.
   * <pre>
   * Reads graphs, whatever stores them.
   * Every request names a graph, or leaves `graph` empty to get the only one. Replies carry the
   * graph's `revision`, which changes whenever the graph does and is empty if the store has none.
   * Failures use the standard status codes with a google.rpc.ErrorInfo in the domain "jev-graph".
   * No reply exceeds 4 MiB. While a reply has a `next_page_token`, repeat the request unchanged with
   * that token for the rest. A token from any other request is INVALID_ARGUMENT.
   * </pre>
   */
  public static final class GraphServiceBlockingStub
      extends io.grpc.stub.AbstractBlockingStub<GraphServiceBlockingStub> {
    private GraphServiceBlockingStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected GraphServiceBlockingStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new GraphServiceBlockingStub(channel, callOptions);
    }

    /**
     * <pre>
     * Finds the nodes that a text names, best first. Finding none is not an error.
     * </pre>
     */
    public dev.jev_graph.v1.GraphProto.LookupSeedsResponse lookupSeeds(dev.jev_graph.v1.GraphProto.LookupSeedsRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getLookupSeedsMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Fetches nodes by id.
     * </pre>
     */
    public dev.jev_graph.v1.GraphProto.GetNodesResponse getNodes(dev.jev_graph.v1.GraphProto.GetNodesRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getGetNodesMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Says which relations leave and enter sets of nodes, without fetching their neighbours.
     * </pre>
     */
    public dev.jev_graph.v1.GraphProto.SummarizeRelationsResponse summarizeRelations(dev.jev_graph.v1.GraphProto.SummarizeRelationsRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getSummarizeRelationsMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Fetches edges, and the nodes at their far ends, for a batch of queries.
     * </pre>
     */
    public dev.jev_graph.v1.GraphProto.GetNeighborsResponse getNeighbors(dev.jev_graph.v1.GraphProto.GetNeighborsRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getGetNeighborsMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Describes a graph's labels and relation types.
     * </pre>
     */
    public dev.jev_graph.v1.GraphProto.GetSchemaResponse getSchema(dev.jev_graph.v1.GraphProto.GetSchemaRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getGetSchemaMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Lists the graphs that the caller may use.
     * </pre>
     */
    public dev.jev_graph.v1.GraphProto.ListGraphsResponse listGraphs(dev.jev_graph.v1.GraphProto.ListGraphsRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getListGraphsMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do ListenableFuture-style rpc calls to service GraphService.
   * <pre>
   * Reads graphs, whatever stores them.
   * Every request names a graph, or leaves `graph` empty to get the only one. Replies carry the
   * graph's `revision`, which changes whenever the graph does and is empty if the store has none.
   * Failures use the standard status codes with a google.rpc.ErrorInfo in the domain "jev-graph".
   * No reply exceeds 4 MiB. While a reply has a `next_page_token`, repeat the request unchanged with
   * that token for the rest. A token from any other request is INVALID_ARGUMENT.
   * </pre>
   */
  public static final class GraphServiceFutureStub
      extends io.grpc.stub.AbstractFutureStub<GraphServiceFutureStub> {
    private GraphServiceFutureStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected GraphServiceFutureStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new GraphServiceFutureStub(channel, callOptions);
    }

    /**
     * <pre>
     * Finds the nodes that a text names, best first. Finding none is not an error.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.jev_graph.v1.GraphProto.LookupSeedsResponse> lookupSeeds(
        dev.jev_graph.v1.GraphProto.LookupSeedsRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getLookupSeedsMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Fetches nodes by id.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.jev_graph.v1.GraphProto.GetNodesResponse> getNodes(
        dev.jev_graph.v1.GraphProto.GetNodesRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getGetNodesMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Says which relations leave and enter sets of nodes, without fetching their neighbours.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.jev_graph.v1.GraphProto.SummarizeRelationsResponse> summarizeRelations(
        dev.jev_graph.v1.GraphProto.SummarizeRelationsRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getSummarizeRelationsMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Fetches edges, and the nodes at their far ends, for a batch of queries.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.jev_graph.v1.GraphProto.GetNeighborsResponse> getNeighbors(
        dev.jev_graph.v1.GraphProto.GetNeighborsRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getGetNeighborsMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Describes a graph's labels and relation types.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.jev_graph.v1.GraphProto.GetSchemaResponse> getSchema(
        dev.jev_graph.v1.GraphProto.GetSchemaRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getGetSchemaMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Lists the graphs that the caller may use.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.jev_graph.v1.GraphProto.ListGraphsResponse> listGraphs(
        dev.jev_graph.v1.GraphProto.ListGraphsRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getListGraphsMethod(), getCallOptions()), request);
    }
  }

  private static final int METHODID_LOOKUP_SEEDS = 0;
  private static final int METHODID_GET_NODES = 1;
  private static final int METHODID_SUMMARIZE_RELATIONS = 2;
  private static final int METHODID_GET_NEIGHBORS = 3;
  private static final int METHODID_GET_SCHEMA = 4;
  private static final int METHODID_LIST_GRAPHS = 5;

  private static final class MethodHandlers<Req, Resp> implements
      io.grpc.stub.ServerCalls.UnaryMethod<Req, Resp>,
      io.grpc.stub.ServerCalls.ServerStreamingMethod<Req, Resp>,
      io.grpc.stub.ServerCalls.ClientStreamingMethod<Req, Resp>,
      io.grpc.stub.ServerCalls.BidiStreamingMethod<Req, Resp> {
    private final AsyncService serviceImpl;
    private final int methodId;

    MethodHandlers(AsyncService serviceImpl, int methodId) {
      this.serviceImpl = serviceImpl;
      this.methodId = methodId;
    }

    @java.lang.Override
    @java.lang.SuppressWarnings("unchecked")
    public void invoke(Req request, io.grpc.stub.StreamObserver<Resp> responseObserver) {
      switch (methodId) {
        case METHODID_LOOKUP_SEEDS:
          serviceImpl.lookupSeeds((dev.jev_graph.v1.GraphProto.LookupSeedsRequest) request,
              (io.grpc.stub.StreamObserver<dev.jev_graph.v1.GraphProto.LookupSeedsResponse>) responseObserver);
          break;
        case METHODID_GET_NODES:
          serviceImpl.getNodes((dev.jev_graph.v1.GraphProto.GetNodesRequest) request,
              (io.grpc.stub.StreamObserver<dev.jev_graph.v1.GraphProto.GetNodesResponse>) responseObserver);
          break;
        case METHODID_SUMMARIZE_RELATIONS:
          serviceImpl.summarizeRelations((dev.jev_graph.v1.GraphProto.SummarizeRelationsRequest) request,
              (io.grpc.stub.StreamObserver<dev.jev_graph.v1.GraphProto.SummarizeRelationsResponse>) responseObserver);
          break;
        case METHODID_GET_NEIGHBORS:
          serviceImpl.getNeighbors((dev.jev_graph.v1.GraphProto.GetNeighborsRequest) request,
              (io.grpc.stub.StreamObserver<dev.jev_graph.v1.GraphProto.GetNeighborsResponse>) responseObserver);
          break;
        case METHODID_GET_SCHEMA:
          serviceImpl.getSchema((dev.jev_graph.v1.GraphProto.GetSchemaRequest) request,
              (io.grpc.stub.StreamObserver<dev.jev_graph.v1.GraphProto.GetSchemaResponse>) responseObserver);
          break;
        case METHODID_LIST_GRAPHS:
          serviceImpl.listGraphs((dev.jev_graph.v1.GraphProto.ListGraphsRequest) request,
              (io.grpc.stub.StreamObserver<dev.jev_graph.v1.GraphProto.ListGraphsResponse>) responseObserver);
          break;
        default:
          throw new AssertionError();
      }
    }

    @java.lang.Override
    @java.lang.SuppressWarnings("unchecked")
    public io.grpc.stub.StreamObserver<Req> invoke(
        io.grpc.stub.StreamObserver<Resp> responseObserver) {
      switch (methodId) {
        default:
          throw new AssertionError();
      }
    }
  }

  public static final io.grpc.ServerServiceDefinition bindService(AsyncService service) {
    return io.grpc.ServerServiceDefinition.builder(getServiceDescriptor())
        .addMethod(
          getLookupSeedsMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.jev_graph.v1.GraphProto.LookupSeedsRequest,
              dev.jev_graph.v1.GraphProto.LookupSeedsResponse>(
                service, METHODID_LOOKUP_SEEDS)))
        .addMethod(
          getGetNodesMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.jev_graph.v1.GraphProto.GetNodesRequest,
              dev.jev_graph.v1.GraphProto.GetNodesResponse>(
                service, METHODID_GET_NODES)))
        .addMethod(
          getSummarizeRelationsMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.jev_graph.v1.GraphProto.SummarizeRelationsRequest,
              dev.jev_graph.v1.GraphProto.SummarizeRelationsResponse>(
                service, METHODID_SUMMARIZE_RELATIONS)))
        .addMethod(
          getGetNeighborsMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.jev_graph.v1.GraphProto.GetNeighborsRequest,
              dev.jev_graph.v1.GraphProto.GetNeighborsResponse>(
                service, METHODID_GET_NEIGHBORS)))
        .addMethod(
          getGetSchemaMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.jev_graph.v1.GraphProto.GetSchemaRequest,
              dev.jev_graph.v1.GraphProto.GetSchemaResponse>(
                service, METHODID_GET_SCHEMA)))
        .addMethod(
          getListGraphsMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.jev_graph.v1.GraphProto.ListGraphsRequest,
              dev.jev_graph.v1.GraphProto.ListGraphsResponse>(
                service, METHODID_LIST_GRAPHS)))
        .build();
  }

  private static abstract class GraphServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoFileDescriptorSupplier, io.grpc.protobuf.ProtoServiceDescriptorSupplier {
    GraphServiceBaseDescriptorSupplier() {}

    @java.lang.Override
    public com.google.protobuf.Descriptors.FileDescriptor getFileDescriptor() {
      return dev.jev_graph.v1.GraphProto.getDescriptor();
    }

    @java.lang.Override
    public com.google.protobuf.Descriptors.ServiceDescriptor getServiceDescriptor() {
      return getFileDescriptor().findServiceByName("GraphService");
    }
  }

  private static final class GraphServiceFileDescriptorSupplier
      extends GraphServiceBaseDescriptorSupplier {
    GraphServiceFileDescriptorSupplier() {}
  }

  private static final class GraphServiceMethodDescriptorSupplier
      extends GraphServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoMethodDescriptorSupplier {
    private final java.lang.String methodName;

    GraphServiceMethodDescriptorSupplier(java.lang.String methodName) {
      this.methodName = methodName;
    }

    @java.lang.Override
    public com.google.protobuf.Descriptors.MethodDescriptor getMethodDescriptor() {
      return getServiceDescriptor().findMethodByName(methodName);
    }
  }

  private static volatile io.grpc.ServiceDescriptor serviceDescriptor;

  public static io.grpc.ServiceDescriptor getServiceDescriptor() {
    io.grpc.ServiceDescriptor result = serviceDescriptor;
    if (result == null) {
      synchronized (GraphServiceGrpc.class) {
        result = serviceDescriptor;
        if (result == null) {
          serviceDescriptor = result = io.grpc.ServiceDescriptor.newBuilder(SERVICE_NAME)
              .setSchemaDescriptor(new GraphServiceFileDescriptorSupplier())
              .addMethod(getLookupSeedsMethod())
              .addMethod(getGetNodesMethod())
              .addMethod(getSummarizeRelationsMethod())
              .addMethod(getGetNeighborsMethod())
              .addMethod(getGetSchemaMethod())
              .addMethod(getListGraphsMethod())
              .build();
        }
      }
    }
    return result;
  }
}
