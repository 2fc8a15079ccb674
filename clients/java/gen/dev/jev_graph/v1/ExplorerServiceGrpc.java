package dev.jev_graph.v1;

import static io.grpc.MethodDescriptor.generateFullMethodName;

/**
 * <pre>
 * Answers questions by walking a graph. It keeps nothing between calls, so any replica can serve
 * any call. Failures use the standard status codes with a google.rpc.ErrorInfo in the domain
 * "jev-graph".
 * </pre>
 */
@io.grpc.stub.annotations.GrpcGenerated
public final class ExplorerServiceGrpc {

  private ExplorerServiceGrpc() {}

  public static final java.lang.String SERVICE_NAME = "jev_graph.v1.ExplorerService";

  // Static method descriptors that strictly reflect the proto.
  private static volatile io.grpc.MethodDescriptor<dev.jev_graph.v1.ExplorerProto.ExploreRequest,
      dev.jev_graph.v1.ExplorerProto.ExploreResponse> getExploreMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Explore",
      requestType = dev.jev_graph.v1.ExplorerProto.ExploreRequest.class,
      responseType = dev.jev_graph.v1.ExplorerProto.ExploreResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.SERVER_STREAMING)
  public static io.grpc.MethodDescriptor<dev.jev_graph.v1.ExplorerProto.ExploreRequest,
      dev.jev_graph.v1.ExplorerProto.ExploreResponse> getExploreMethod() {
    io.grpc.MethodDescriptor<dev.jev_graph.v1.ExplorerProto.ExploreRequest, dev.jev_graph.v1.ExplorerProto.ExploreResponse> getExploreMethod;
    if ((getExploreMethod = ExplorerServiceGrpc.getExploreMethod) == null) {
      synchronized (ExplorerServiceGrpc.class) {
        if ((getExploreMethod = ExplorerServiceGrpc.getExploreMethod) == null) {
          ExplorerServiceGrpc.getExploreMethod = getExploreMethod =
              io.grpc.MethodDescriptor.<dev.jev_graph.v1.ExplorerProto.ExploreRequest, dev.jev_graph.v1.ExplorerProto.ExploreResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.SERVER_STREAMING)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Explore"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.v1.ExplorerProto.ExploreRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.v1.ExplorerProto.ExploreResponse.getDefaultInstance()))
              .setSchemaDescriptor(new ExplorerServiceMethodDescriptorSupplier("Explore"))
              .build();
        }
      }
    }
    return getExploreMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.jev_graph.v1.ExplorerProto.SteerRequest,
      dev.jev_graph.v1.ExplorerProto.SteerResponse> getSteerMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Steer",
      requestType = dev.jev_graph.v1.ExplorerProto.SteerRequest.class,
      responseType = dev.jev_graph.v1.ExplorerProto.SteerResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.BIDI_STREAMING)
  public static io.grpc.MethodDescriptor<dev.jev_graph.v1.ExplorerProto.SteerRequest,
      dev.jev_graph.v1.ExplorerProto.SteerResponse> getSteerMethod() {
    io.grpc.MethodDescriptor<dev.jev_graph.v1.ExplorerProto.SteerRequest, dev.jev_graph.v1.ExplorerProto.SteerResponse> getSteerMethod;
    if ((getSteerMethod = ExplorerServiceGrpc.getSteerMethod) == null) {
      synchronized (ExplorerServiceGrpc.class) {
        if ((getSteerMethod = ExplorerServiceGrpc.getSteerMethod) == null) {
          ExplorerServiceGrpc.getSteerMethod = getSteerMethod =
              io.grpc.MethodDescriptor.<dev.jev_graph.v1.ExplorerProto.SteerRequest, dev.jev_graph.v1.ExplorerProto.SteerResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.BIDI_STREAMING)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Steer"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.v1.ExplorerProto.SteerRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.v1.ExplorerProto.SteerResponse.getDefaultInstance()))
              .setSchemaDescriptor(new ExplorerServiceMethodDescriptorSupplier("Steer"))
              .build();
        }
      }
    }
    return getSteerMethod;
  }

  /**
   * Creates a new async stub that supports all call types for the service
   */
  public static ExplorerServiceStub newStub(io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<ExplorerServiceStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<ExplorerServiceStub>() {
        @java.lang.Override
        public ExplorerServiceStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new ExplorerServiceStub(channel, callOptions);
        }
      };
    return ExplorerServiceStub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports all types of calls on the service
   */
  public static ExplorerServiceBlockingV2Stub newBlockingV2Stub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<ExplorerServiceBlockingV2Stub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<ExplorerServiceBlockingV2Stub>() {
        @java.lang.Override
        public ExplorerServiceBlockingV2Stub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new ExplorerServiceBlockingV2Stub(channel, callOptions);
        }
      };
    return ExplorerServiceBlockingV2Stub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports unary and streaming output calls on the service
   */
  public static ExplorerServiceBlockingStub newBlockingStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<ExplorerServiceBlockingStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<ExplorerServiceBlockingStub>() {
        @java.lang.Override
        public ExplorerServiceBlockingStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new ExplorerServiceBlockingStub(channel, callOptions);
        }
      };
    return ExplorerServiceBlockingStub.newStub(factory, channel);
  }

  /**
   * Creates a new ListenableFuture-style stub that supports unary calls on the service
   */
  public static ExplorerServiceFutureStub newFutureStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<ExplorerServiceFutureStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<ExplorerServiceFutureStub>() {
        @java.lang.Override
        public ExplorerServiceFutureStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new ExplorerServiceFutureStub(channel, callOptions);
        }
      };
    return ExplorerServiceFutureStub.newStub(factory, channel);
  }

  /**
   * <pre>
   * Answers questions by walking a graph. It keeps nothing between calls, so any replica can serve
   * any call. Failures use the standard status codes with a google.rpc.ErrorInfo in the domain
   * "jev-graph".
   * </pre>
   */
  public interface AsyncService {

    /**
     * <pre>
     * Finds the nodes that a question names, walks outward a hop a round, and streams each round and
     * then the result. Every stop yields what was found. A question that names no node is NOT_FOUND,
     * with the reason NO_SEED and the nearest names.
     * </pre>
     */
    default void explore(dev.jev_graph.v1.ExplorerProto.ExploreRequest request,
        io.grpc.stub.StreamObserver<dev.jev_graph.v1.ExplorerProto.ExploreResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getExploreMethod(), responseObserver);
    }

    /**
     * <pre>
     * Explore, with pauses for a person. Send `start`, then one `steering` for each run_paused event.
     * Time in a pause does not count against the run's budget, but the RPC's deadline still holds.
     * Once the caller closes its side, every pause continues at once.
     * </pre>
     */
    default io.grpc.stub.StreamObserver<dev.jev_graph.v1.ExplorerProto.SteerRequest> steer(
        io.grpc.stub.StreamObserver<dev.jev_graph.v1.ExplorerProto.SteerResponse> responseObserver) {
      return io.grpc.stub.ServerCalls.asyncUnimplementedStreamingCall(getSteerMethod(), responseObserver);
    }
  }

  /**
   * Base class for the server implementation of the service ExplorerService.
   * <pre>
   * Answers questions by walking a graph. It keeps nothing between calls, so any replica can serve
   * any call. Failures use the standard status codes with a google.rpc.ErrorInfo in the domain
   * "jev-graph".
   * </pre>
   */
  public static abstract class ExplorerServiceImplBase
      implements io.grpc.BindableService, AsyncService {

    @java.lang.Override public final io.grpc.ServerServiceDefinition bindService() {
      return ExplorerServiceGrpc.bindService(this);
    }
  }

  /**
   * A stub to allow clients to do asynchronous rpc calls to service ExplorerService.
   * <pre>
   * Answers questions by walking a graph. It keeps nothing between calls, so any replica can serve
   * any call. Failures use the standard status codes with a google.rpc.ErrorInfo in the domain
   * "jev-graph".
   * </pre>
   */
  public static final class ExplorerServiceStub
      extends io.grpc.stub.AbstractAsyncStub<ExplorerServiceStub> {
    private ExplorerServiceStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected ExplorerServiceStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new ExplorerServiceStub(channel, callOptions);
    }

    /**
     * <pre>
     * Finds the nodes that a question names, walks outward a hop a round, and streams each round and
     * then the result. Every stop yields what was found. A question that names no node is NOT_FOUND,
     * with the reason NO_SEED and the nearest names.
     * </pre>
     */
    public void explore(dev.jev_graph.v1.ExplorerProto.ExploreRequest request,
        io.grpc.stub.StreamObserver<dev.jev_graph.v1.ExplorerProto.ExploreResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncServerStreamingCall(
          getChannel().newCall(getExploreMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Explore, with pauses for a person. Send `start`, then one `steering` for each run_paused event.
     * Time in a pause does not count against the run's budget, but the RPC's deadline still holds.
     * Once the caller closes its side, every pause continues at once.
     * </pre>
     */
    public io.grpc.stub.StreamObserver<dev.jev_graph.v1.ExplorerProto.SteerRequest> steer(
        io.grpc.stub.StreamObserver<dev.jev_graph.v1.ExplorerProto.SteerResponse> responseObserver) {
      return io.grpc.stub.ClientCalls.asyncBidiStreamingCall(
          getChannel().newCall(getSteerMethod(), getCallOptions()), responseObserver);
    }
  }

  /**
   * A stub to allow clients to do synchronous rpc calls to service ExplorerService.
   * <pre>
   * Answers questions by walking a graph. It keeps nothing between calls, so any replica can serve
   * any call. Failures use the standard status codes with a google.rpc.ErrorInfo in the domain
   * "jev-graph".
   * </pre>
   */
  public static final class ExplorerServiceBlockingV2Stub
      extends io.grpc.stub.AbstractBlockingStub<ExplorerServiceBlockingV2Stub> {
    private ExplorerServiceBlockingV2Stub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected ExplorerServiceBlockingV2Stub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new ExplorerServiceBlockingV2Stub(channel, callOptions);
    }

    /**
     * <pre>
     * Finds the nodes that a question names, walks outward a hop a round, and streams each round and
     * then the result. Every stop yields what was found. A question that names no node is NOT_FOUND,
     * with the reason NO_SEED and the nearest names.
     * </pre>
     */
    @io.grpc.ExperimentalApi("https://github.com/grpc/grpc-java/issues/10918")
    public io.grpc.stub.BlockingClientCall<?, dev.jev_graph.v1.ExplorerProto.ExploreResponse>
        explore(dev.jev_graph.v1.ExplorerProto.ExploreRequest request) {
      return io.grpc.stub.ClientCalls.blockingV2ServerStreamingCall(
          getChannel(), getExploreMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Explore, with pauses for a person. Send `start`, then one `steering` for each run_paused event.
     * Time in a pause does not count against the run's budget, but the RPC's deadline still holds.
     * Once the caller closes its side, every pause continues at once.
     * </pre>
     */
    @io.grpc.ExperimentalApi("https://github.com/grpc/grpc-java/issues/10918")
    public io.grpc.stub.BlockingClientCall<dev.jev_graph.v1.ExplorerProto.SteerRequest, dev.jev_graph.v1.ExplorerProto.SteerResponse>
        steer() {
      return io.grpc.stub.ClientCalls.blockingBidiStreamingCall(
          getChannel(), getSteerMethod(), getCallOptions());
    }
  }

  /**
   * A stub to allow clients to do limited synchronous rpc calls to service ExplorerService.
   * <pre>
   * Answers questions by walking a graph. It keeps nothing between calls, so any replica can serve
   * any call. Failures use the standard status codes with a google.rpc.ErrorInfo in the domain
   * "jev-graph".
   * </pre>
   */
  public static final class ExplorerServiceBlockingStub
      extends io.grpc.stub.AbstractBlockingStub<ExplorerServiceBlockingStub> {
    private ExplorerServiceBlockingStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected ExplorerServiceBlockingStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new ExplorerServiceBlockingStub(channel, callOptions);
    }

    /**
     * <pre>
     * Finds the nodes that a question names, walks outward a hop a round, and streams each round and
     * then the result. Every stop yields what was found. A question that names no node is NOT_FOUND,
     * with the reason NO_SEED and the nearest names.
     * </pre>
     */
    public java.util.Iterator<dev.jev_graph.v1.ExplorerProto.ExploreResponse> explore(
        dev.jev_graph.v1.ExplorerProto.ExploreRequest request) {
      return io.grpc.stub.ClientCalls.blockingServerStreamingCall(
          getChannel(), getExploreMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do ListenableFuture-style rpc calls to service ExplorerService.
   * <pre>
   * Answers questions by walking a graph. It keeps nothing between calls, so any replica can serve
   * any call. Failures use the standard status codes with a google.rpc.ErrorInfo in the domain
   * "jev-graph".
   * </pre>
   */
  public static final class ExplorerServiceFutureStub
      extends io.grpc.stub.AbstractFutureStub<ExplorerServiceFutureStub> {
    private ExplorerServiceFutureStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected ExplorerServiceFutureStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new ExplorerServiceFutureStub(channel, callOptions);
    }
  }

  private static final int METHODID_EXPLORE = 0;
  private static final int METHODID_STEER = 1;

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
        case METHODID_EXPLORE:
          serviceImpl.explore((dev.jev_graph.v1.ExplorerProto.ExploreRequest) request,
              (io.grpc.stub.StreamObserver<dev.jev_graph.v1.ExplorerProto.ExploreResponse>) responseObserver);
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
        case METHODID_STEER:
          return (io.grpc.stub.StreamObserver<Req>) serviceImpl.steer(
              (io.grpc.stub.StreamObserver<dev.jev_graph.v1.ExplorerProto.SteerResponse>) responseObserver);
        default:
          throw new AssertionError();
      }
    }
  }

  public static final io.grpc.ServerServiceDefinition bindService(AsyncService service) {
    return io.grpc.ServerServiceDefinition.builder(getServiceDescriptor())
        .addMethod(
          getExploreMethod(),
          io.grpc.stub.ServerCalls.asyncServerStreamingCall(
            new MethodHandlers<
              dev.jev_graph.v1.ExplorerProto.ExploreRequest,
              dev.jev_graph.v1.ExplorerProto.ExploreResponse>(
                service, METHODID_EXPLORE)))
        .addMethod(
          getSteerMethod(),
          io.grpc.stub.ServerCalls.asyncBidiStreamingCall(
            new MethodHandlers<
              dev.jev_graph.v1.ExplorerProto.SteerRequest,
              dev.jev_graph.v1.ExplorerProto.SteerResponse>(
                service, METHODID_STEER)))
        .build();
  }

  private static abstract class ExplorerServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoFileDescriptorSupplier, io.grpc.protobuf.ProtoServiceDescriptorSupplier {
    ExplorerServiceBaseDescriptorSupplier() {}

    @java.lang.Override
    public com.google.protobuf.Descriptors.FileDescriptor getFileDescriptor() {
      return dev.jev_graph.v1.ExplorerProto.getDescriptor();
    }

    @java.lang.Override
    public com.google.protobuf.Descriptors.ServiceDescriptor getServiceDescriptor() {
      return getFileDescriptor().findServiceByName("ExplorerService");
    }
  }

  private static final class ExplorerServiceFileDescriptorSupplier
      extends ExplorerServiceBaseDescriptorSupplier {
    ExplorerServiceFileDescriptorSupplier() {}
  }

  private static final class ExplorerServiceMethodDescriptorSupplier
      extends ExplorerServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoMethodDescriptorSupplier {
    private final java.lang.String methodName;

    ExplorerServiceMethodDescriptorSupplier(java.lang.String methodName) {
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
      synchronized (ExplorerServiceGrpc.class) {
        result = serviceDescriptor;
        if (result == null) {
          serviceDescriptor = result = io.grpc.ServiceDescriptor.newBuilder(SERVICE_NAME)
              .setSchemaDescriptor(new ExplorerServiceFileDescriptorSupplier())
              .addMethod(getExploreMethod())
              .addMethod(getSteerMethod())
              .build();
        }
      }
    }
    return result;
  }
}
