package dev.jev_graph.v1;

import static io.grpc.MethodDescriptor.generateFullMethodName;

/**
 * <pre>
 * Changes graphs. It is served beside GraphService, and refuses any graph that is not writable
 * with FAILED_PRECONDITION and the reason READ_ONLY.
 * </pre>
 */
@io.grpc.stub.annotations.GrpcGenerated
public final class GraphWriteServiceGrpc {

  private GraphWriteServiceGrpc() {}

  public static final java.lang.String SERVICE_NAME = "jev_graph.v1.GraphWriteService";

  // Static method descriptors that strictly reflect the proto.
  private static volatile io.grpc.MethodDescriptor<dev.jev_graph.v1.WriteProto.WriteRequest,
      dev.jev_graph.v1.WriteProto.WriteResponse> getWriteMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Write",
      requestType = dev.jev_graph.v1.WriteProto.WriteRequest.class,
      responseType = dev.jev_graph.v1.WriteProto.WriteResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.jev_graph.v1.WriteProto.WriteRequest,
      dev.jev_graph.v1.WriteProto.WriteResponse> getWriteMethod() {
    io.grpc.MethodDescriptor<dev.jev_graph.v1.WriteProto.WriteRequest, dev.jev_graph.v1.WriteProto.WriteResponse> getWriteMethod;
    if ((getWriteMethod = GraphWriteServiceGrpc.getWriteMethod) == null) {
      synchronized (GraphWriteServiceGrpc.class) {
        if ((getWriteMethod = GraphWriteServiceGrpc.getWriteMethod) == null) {
          GraphWriteServiceGrpc.getWriteMethod = getWriteMethod =
              io.grpc.MethodDescriptor.<dev.jev_graph.v1.WriteProto.WriteRequest, dev.jev_graph.v1.WriteProto.WriteResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Write"))
              .setIdempotent(true)
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.v1.WriteProto.WriteRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.v1.WriteProto.WriteResponse.getDefaultInstance()))
              .setSchemaDescriptor(new GraphWriteServiceMethodDescriptorSupplier("Write"))
              .build();
        }
      }
    }
    return getWriteMethod;
  }

  /**
   * Creates a new async stub that supports all call types for the service
   */
  public static GraphWriteServiceStub newStub(io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<GraphWriteServiceStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<GraphWriteServiceStub>() {
        @java.lang.Override
        public GraphWriteServiceStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new GraphWriteServiceStub(channel, callOptions);
        }
      };
    return GraphWriteServiceStub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports all types of calls on the service
   */
  public static GraphWriteServiceBlockingV2Stub newBlockingV2Stub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<GraphWriteServiceBlockingV2Stub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<GraphWriteServiceBlockingV2Stub>() {
        @java.lang.Override
        public GraphWriteServiceBlockingV2Stub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new GraphWriteServiceBlockingV2Stub(channel, callOptions);
        }
      };
    return GraphWriteServiceBlockingV2Stub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports unary and streaming output calls on the service
   */
  public static GraphWriteServiceBlockingStub newBlockingStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<GraphWriteServiceBlockingStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<GraphWriteServiceBlockingStub>() {
        @java.lang.Override
        public GraphWriteServiceBlockingStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new GraphWriteServiceBlockingStub(channel, callOptions);
        }
      };
    return GraphWriteServiceBlockingStub.newStub(factory, channel);
  }

  /**
   * Creates a new ListenableFuture-style stub that supports unary calls on the service
   */
  public static GraphWriteServiceFutureStub newFutureStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<GraphWriteServiceFutureStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<GraphWriteServiceFutureStub>() {
        @java.lang.Override
        public GraphWriteServiceFutureStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new GraphWriteServiceFutureStub(channel, callOptions);
        }
      };
    return GraphWriteServiceFutureStub.newStub(factory, channel);
  }

  /**
   * <pre>
   * Changes graphs. It is served beside GraphService, and refuses any graph that is not writable
   * with FAILED_PRECONDITION and the reason READ_ONLY.
   * </pre>
   */
  public interface AsyncService {

    /**
     * <pre>
     * Applies one batch, wholly or not at all. Once it returns, the batch is durable and visible to
     * every read. Sending it again leaves the graph the same, so it is safe to retry.
     * </pre>
     */
    default void write(dev.jev_graph.v1.WriteProto.WriteRequest request,
        io.grpc.stub.StreamObserver<dev.jev_graph.v1.WriteProto.WriteResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getWriteMethod(), responseObserver);
    }
  }

  /**
   * Base class for the server implementation of the service GraphWriteService.
   * <pre>
   * Changes graphs. It is served beside GraphService, and refuses any graph that is not writable
   * with FAILED_PRECONDITION and the reason READ_ONLY.
   * </pre>
   */
  public static abstract class GraphWriteServiceImplBase
      implements io.grpc.BindableService, AsyncService {

    @java.lang.Override public final io.grpc.ServerServiceDefinition bindService() {
      return GraphWriteServiceGrpc.bindService(this);
    }
  }

  /**
   * A stub to allow clients to do asynchronous rpc calls to service GraphWriteService.
   * <pre>
   * Changes graphs. It is served beside GraphService, and refuses any graph that is not writable
   * with FAILED_PRECONDITION and the reason READ_ONLY.
   * </pre>
   */
  public static final class GraphWriteServiceStub
      extends io.grpc.stub.AbstractAsyncStub<GraphWriteServiceStub> {
    private GraphWriteServiceStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected GraphWriteServiceStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new GraphWriteServiceStub(channel, callOptions);
    }

    /**
     * <pre>
     * Applies one batch, wholly or not at all. Once it returns, the batch is durable and visible to
     * every read. Sending it again leaves the graph the same, so it is safe to retry.
     * </pre>
     */
    public void write(dev.jev_graph.v1.WriteProto.WriteRequest request,
        io.grpc.stub.StreamObserver<dev.jev_graph.v1.WriteProto.WriteResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getWriteMethod(), getCallOptions()), request, responseObserver);
    }
  }

  /**
   * A stub to allow clients to do synchronous rpc calls to service GraphWriteService.
   * <pre>
   * Changes graphs. It is served beside GraphService, and refuses any graph that is not writable
   * with FAILED_PRECONDITION and the reason READ_ONLY.
   * </pre>
   */
  public static final class GraphWriteServiceBlockingV2Stub
      extends io.grpc.stub.AbstractBlockingStub<GraphWriteServiceBlockingV2Stub> {
    private GraphWriteServiceBlockingV2Stub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected GraphWriteServiceBlockingV2Stub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new GraphWriteServiceBlockingV2Stub(channel, callOptions);
    }

    /**
     * <pre>
     * Applies one batch, wholly or not at all. Once it returns, the batch is durable and visible to
     * every read. Sending it again leaves the graph the same, so it is safe to retry.
     * </pre>
     */
    public dev.jev_graph.v1.WriteProto.WriteResponse write(dev.jev_graph.v1.WriteProto.WriteRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getWriteMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do limited synchronous rpc calls to service GraphWriteService.
   * <pre>
   * Changes graphs. It is served beside GraphService, and refuses any graph that is not writable
   * with FAILED_PRECONDITION and the reason READ_ONLY.
   * </pre>
   */
  public static final class GraphWriteServiceBlockingStub
      extends io.grpc.stub.AbstractBlockingStub<GraphWriteServiceBlockingStub> {
    private GraphWriteServiceBlockingStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected GraphWriteServiceBlockingStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new GraphWriteServiceBlockingStub(channel, callOptions);
    }

    /**
     * <pre>
     * Applies one batch, wholly or not at all. Once it returns, the batch is durable and visible to
     * every read. Sending it again leaves the graph the same, so it is safe to retry.
     * </pre>
     */
    public dev.jev_graph.v1.WriteProto.WriteResponse write(dev.jev_graph.v1.WriteProto.WriteRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getWriteMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do ListenableFuture-style rpc calls to service GraphWriteService.
   * <pre>
   * Changes graphs. It is served beside GraphService, and refuses any graph that is not writable
   * with FAILED_PRECONDITION and the reason READ_ONLY.
   * </pre>
   */
  public static final class GraphWriteServiceFutureStub
      extends io.grpc.stub.AbstractFutureStub<GraphWriteServiceFutureStub> {
    private GraphWriteServiceFutureStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected GraphWriteServiceFutureStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new GraphWriteServiceFutureStub(channel, callOptions);
    }

    /**
     * <pre>
     * Applies one batch, wholly or not at all. Once it returns, the batch is durable and visible to
     * every read. Sending it again leaves the graph the same, so it is safe to retry.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.jev_graph.v1.WriteProto.WriteResponse> write(
        dev.jev_graph.v1.WriteProto.WriteRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getWriteMethod(), getCallOptions()), request);
    }
  }

  private static final int METHODID_WRITE = 0;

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
        case METHODID_WRITE:
          serviceImpl.write((dev.jev_graph.v1.WriteProto.WriteRequest) request,
              (io.grpc.stub.StreamObserver<dev.jev_graph.v1.WriteProto.WriteResponse>) responseObserver);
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
          getWriteMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.jev_graph.v1.WriteProto.WriteRequest,
              dev.jev_graph.v1.WriteProto.WriteResponse>(
                service, METHODID_WRITE)))
        .build();
  }

  private static abstract class GraphWriteServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoFileDescriptorSupplier, io.grpc.protobuf.ProtoServiceDescriptorSupplier {
    GraphWriteServiceBaseDescriptorSupplier() {}

    @java.lang.Override
    public com.google.protobuf.Descriptors.FileDescriptor getFileDescriptor() {
      return dev.jev_graph.v1.WriteProto.getDescriptor();
    }

    @java.lang.Override
    public com.google.protobuf.Descriptors.ServiceDescriptor getServiceDescriptor() {
      return getFileDescriptor().findServiceByName("GraphWriteService");
    }
  }

  private static final class GraphWriteServiceFileDescriptorSupplier
      extends GraphWriteServiceBaseDescriptorSupplier {
    GraphWriteServiceFileDescriptorSupplier() {}
  }

  private static final class GraphWriteServiceMethodDescriptorSupplier
      extends GraphWriteServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoMethodDescriptorSupplier {
    private final java.lang.String methodName;

    GraphWriteServiceMethodDescriptorSupplier(java.lang.String methodName) {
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
      synchronized (GraphWriteServiceGrpc.class) {
        result = serviceDescriptor;
        if (result == null) {
          serviceDescriptor = result = io.grpc.ServiceDescriptor.newBuilder(SERVICE_NAME)
              .setSchemaDescriptor(new GraphWriteServiceFileDescriptorSupplier())
              .addMethod(getWriteMethod())
              .build();
        }
      }
    }
    return result;
  }
}
