package dev.jev_graph.workflow.v1;

import static io.grpc.MethodDescriptor.generateFullMethodName;

/**
 * <pre>
 * Turns written procedures (SOPs) into workflows, and runs them. The explorer process serves it.
 * It keeps nothing between calls: the caller holds the cached stages and the transcript. Chat models
 * come from the server's configuration; without one, a call is FAILED_PRECONDITION with the reason
 * CHAT_NOT_CONFIGURED. A token needs read access, and every graph that is used as a memory. Failures
 * use the standard status codes with a google.rpc.ErrorInfo in the domain "jev-graph".
 * </pre>
 */
@io.grpc.stub.annotations.GrpcGenerated
public final class WorkflowServiceGrpc {

  private WorkflowServiceGrpc() {}

  public static final java.lang.String SERVICE_NAME = "jev_graph.workflow.v1.WorkflowService";

  // Static method descriptors that strictly reflect the proto.
  private static volatile io.grpc.MethodDescriptor<dev.jev_graph.workflow.v1.ServiceProto.GenerateRequest,
      dev.jev_graph.workflow.v1.ServiceProto.GenerateResponse> getGenerateMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Generate",
      requestType = dev.jev_graph.workflow.v1.ServiceProto.GenerateRequest.class,
      responseType = dev.jev_graph.workflow.v1.ServiceProto.GenerateResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.SERVER_STREAMING)
  public static io.grpc.MethodDescriptor<dev.jev_graph.workflow.v1.ServiceProto.GenerateRequest,
      dev.jev_graph.workflow.v1.ServiceProto.GenerateResponse> getGenerateMethod() {
    io.grpc.MethodDescriptor<dev.jev_graph.workflow.v1.ServiceProto.GenerateRequest, dev.jev_graph.workflow.v1.ServiceProto.GenerateResponse> getGenerateMethod;
    if ((getGenerateMethod = WorkflowServiceGrpc.getGenerateMethod) == null) {
      synchronized (WorkflowServiceGrpc.class) {
        if ((getGenerateMethod = WorkflowServiceGrpc.getGenerateMethod) == null) {
          WorkflowServiceGrpc.getGenerateMethod = getGenerateMethod =
              io.grpc.MethodDescriptor.<dev.jev_graph.workflow.v1.ServiceProto.GenerateRequest, dev.jev_graph.workflow.v1.ServiceProto.GenerateResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.SERVER_STREAMING)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Generate"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.workflow.v1.ServiceProto.GenerateRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.workflow.v1.ServiceProto.GenerateResponse.getDefaultInstance()))
              .setSchemaDescriptor(new WorkflowServiceMethodDescriptorSupplier("Generate"))
              .build();
        }
      }
    }
    return getGenerateMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.jev_graph.workflow.v1.ServiceProto.RunRequest,
      dev.jev_graph.workflow.v1.ServiceProto.RunResponse> getRunMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Run",
      requestType = dev.jev_graph.workflow.v1.ServiceProto.RunRequest.class,
      responseType = dev.jev_graph.workflow.v1.ServiceProto.RunResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.BIDI_STREAMING)
  public static io.grpc.MethodDescriptor<dev.jev_graph.workflow.v1.ServiceProto.RunRequest,
      dev.jev_graph.workflow.v1.ServiceProto.RunResponse> getRunMethod() {
    io.grpc.MethodDescriptor<dev.jev_graph.workflow.v1.ServiceProto.RunRequest, dev.jev_graph.workflow.v1.ServiceProto.RunResponse> getRunMethod;
    if ((getRunMethod = WorkflowServiceGrpc.getRunMethod) == null) {
      synchronized (WorkflowServiceGrpc.class) {
        if ((getRunMethod = WorkflowServiceGrpc.getRunMethod) == null) {
          WorkflowServiceGrpc.getRunMethod = getRunMethod =
              io.grpc.MethodDescriptor.<dev.jev_graph.workflow.v1.ServiceProto.RunRequest, dev.jev_graph.workflow.v1.ServiceProto.RunResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.BIDI_STREAMING)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Run"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.workflow.v1.ServiceProto.RunRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.jev_graph.workflow.v1.ServiceProto.RunResponse.getDefaultInstance()))
              .setSchemaDescriptor(new WorkflowServiceMethodDescriptorSupplier("Run"))
              .build();
        }
      }
    }
    return getRunMethod;
  }

  /**
   * Creates a new async stub that supports all call types for the service
   */
  public static WorkflowServiceStub newStub(io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<WorkflowServiceStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<WorkflowServiceStub>() {
        @java.lang.Override
        public WorkflowServiceStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new WorkflowServiceStub(channel, callOptions);
        }
      };
    return WorkflowServiceStub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports all types of calls on the service
   */
  public static WorkflowServiceBlockingV2Stub newBlockingV2Stub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<WorkflowServiceBlockingV2Stub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<WorkflowServiceBlockingV2Stub>() {
        @java.lang.Override
        public WorkflowServiceBlockingV2Stub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new WorkflowServiceBlockingV2Stub(channel, callOptions);
        }
      };
    return WorkflowServiceBlockingV2Stub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports unary and streaming output calls on the service
   */
  public static WorkflowServiceBlockingStub newBlockingStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<WorkflowServiceBlockingStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<WorkflowServiceBlockingStub>() {
        @java.lang.Override
        public WorkflowServiceBlockingStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new WorkflowServiceBlockingStub(channel, callOptions);
        }
      };
    return WorkflowServiceBlockingStub.newStub(factory, channel);
  }

  /**
   * Creates a new ListenableFuture-style stub that supports unary calls on the service
   */
  public static WorkflowServiceFutureStub newFutureStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<WorkflowServiceFutureStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<WorkflowServiceFutureStub>() {
        @java.lang.Override
        public WorkflowServiceFutureStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new WorkflowServiceFutureStub(channel, callOptions);
        }
      };
    return WorkflowServiceFutureStub.newStub(factory, channel);
  }

  /**
   * <pre>
   * Turns written procedures (SOPs) into workflows, and runs them. The explorer process serves it.
   * It keeps nothing between calls: the caller holds the cached stages and the transcript. Chat models
   * come from the server's configuration; without one, a call is FAILED_PRECONDITION with the reason
   * CHAT_NOT_CONFIGURED. A token needs read access, and every graph that is used as a memory. Failures
   * use the standard status codes with a google.rpc.ErrorInfo in the domain "jev-graph".
   * </pre>
   */
  public interface AsyncService {

    /**
     * <pre>
     * Splits an SOP into nodes, then completes the nodes concurrently. Streams each valid stage and
     * each refused reply, and last the workflow. A stage whose retries are spent is UNAVAILABLE, with
     * the reason CHAT_BAD_REPLY.
     * </pre>
     */
    default void generate(dev.jev_graph.workflow.v1.ServiceProto.GenerateRequest request,
        io.grpc.stub.StreamObserver<dev.jev_graph.workflow.v1.ServiceProto.GenerateResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getGenerateMethod(), responseObserver);
    }

    /**
     * <pre>
     * Walks a workflow. Send `start`, then one `reply` for each tool_requested or input_requested
     * event. Close your side to make the run finish at its next request. After any stop or failure,
     * the entries received so far resume the run.
     * </pre>
     */
    default io.grpc.stub.StreamObserver<dev.jev_graph.workflow.v1.ServiceProto.RunRequest> run(
        io.grpc.stub.StreamObserver<dev.jev_graph.workflow.v1.ServiceProto.RunResponse> responseObserver) {
      return io.grpc.stub.ServerCalls.asyncUnimplementedStreamingCall(getRunMethod(), responseObserver);
    }
  }

  /**
   * Base class for the server implementation of the service WorkflowService.
   * <pre>
   * Turns written procedures (SOPs) into workflows, and runs them. The explorer process serves it.
   * It keeps nothing between calls: the caller holds the cached stages and the transcript. Chat models
   * come from the server's configuration; without one, a call is FAILED_PRECONDITION with the reason
   * CHAT_NOT_CONFIGURED. A token needs read access, and every graph that is used as a memory. Failures
   * use the standard status codes with a google.rpc.ErrorInfo in the domain "jev-graph".
   * </pre>
   */
  public static abstract class WorkflowServiceImplBase
      implements io.grpc.BindableService, AsyncService {

    @java.lang.Override public final io.grpc.ServerServiceDefinition bindService() {
      return WorkflowServiceGrpc.bindService(this);
    }
  }

  /**
   * A stub to allow clients to do asynchronous rpc calls to service WorkflowService.
   * <pre>
   * Turns written procedures (SOPs) into workflows, and runs them. The explorer process serves it.
   * It keeps nothing between calls: the caller holds the cached stages and the transcript. Chat models
   * come from the server's configuration; without one, a call is FAILED_PRECONDITION with the reason
   * CHAT_NOT_CONFIGURED. A token needs read access, and every graph that is used as a memory. Failures
   * use the standard status codes with a google.rpc.ErrorInfo in the domain "jev-graph".
   * </pre>
   */
  public static final class WorkflowServiceStub
      extends io.grpc.stub.AbstractAsyncStub<WorkflowServiceStub> {
    private WorkflowServiceStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected WorkflowServiceStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new WorkflowServiceStub(channel, callOptions);
    }

    /**
     * <pre>
     * Splits an SOP into nodes, then completes the nodes concurrently. Streams each valid stage and
     * each refused reply, and last the workflow. A stage whose retries are spent is UNAVAILABLE, with
     * the reason CHAT_BAD_REPLY.
     * </pre>
     */
    public void generate(dev.jev_graph.workflow.v1.ServiceProto.GenerateRequest request,
        io.grpc.stub.StreamObserver<dev.jev_graph.workflow.v1.ServiceProto.GenerateResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncServerStreamingCall(
          getChannel().newCall(getGenerateMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Walks a workflow. Send `start`, then one `reply` for each tool_requested or input_requested
     * event. Close your side to make the run finish at its next request. After any stop or failure,
     * the entries received so far resume the run.
     * </pre>
     */
    public io.grpc.stub.StreamObserver<dev.jev_graph.workflow.v1.ServiceProto.RunRequest> run(
        io.grpc.stub.StreamObserver<dev.jev_graph.workflow.v1.ServiceProto.RunResponse> responseObserver) {
      return io.grpc.stub.ClientCalls.asyncBidiStreamingCall(
          getChannel().newCall(getRunMethod(), getCallOptions()), responseObserver);
    }
  }

  /**
   * A stub to allow clients to do synchronous rpc calls to service WorkflowService.
   * <pre>
   * Turns written procedures (SOPs) into workflows, and runs them. The explorer process serves it.
   * It keeps nothing between calls: the caller holds the cached stages and the transcript. Chat models
   * come from the server's configuration; without one, a call is FAILED_PRECONDITION with the reason
   * CHAT_NOT_CONFIGURED. A token needs read access, and every graph that is used as a memory. Failures
   * use the standard status codes with a google.rpc.ErrorInfo in the domain "jev-graph".
   * </pre>
   */
  public static final class WorkflowServiceBlockingV2Stub
      extends io.grpc.stub.AbstractBlockingStub<WorkflowServiceBlockingV2Stub> {
    private WorkflowServiceBlockingV2Stub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected WorkflowServiceBlockingV2Stub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new WorkflowServiceBlockingV2Stub(channel, callOptions);
    }

    /**
     * <pre>
     * Splits an SOP into nodes, then completes the nodes concurrently. Streams each valid stage and
     * each refused reply, and last the workflow. A stage whose retries are spent is UNAVAILABLE, with
     * the reason CHAT_BAD_REPLY.
     * </pre>
     */
    @io.grpc.ExperimentalApi("https://github.com/grpc/grpc-java/issues/10918")
    public io.grpc.stub.BlockingClientCall<?, dev.jev_graph.workflow.v1.ServiceProto.GenerateResponse>
        generate(dev.jev_graph.workflow.v1.ServiceProto.GenerateRequest request) {
      return io.grpc.stub.ClientCalls.blockingV2ServerStreamingCall(
          getChannel(), getGenerateMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Walks a workflow. Send `start`, then one `reply` for each tool_requested or input_requested
     * event. Close your side to make the run finish at its next request. After any stop or failure,
     * the entries received so far resume the run.
     * </pre>
     */
    @io.grpc.ExperimentalApi("https://github.com/grpc/grpc-java/issues/10918")
    public io.grpc.stub.BlockingClientCall<dev.jev_graph.workflow.v1.ServiceProto.RunRequest, dev.jev_graph.workflow.v1.ServiceProto.RunResponse>
        run() {
      return io.grpc.stub.ClientCalls.blockingBidiStreamingCall(
          getChannel(), getRunMethod(), getCallOptions());
    }
  }

  /**
   * A stub to allow clients to do limited synchronous rpc calls to service WorkflowService.
   * <pre>
   * Turns written procedures (SOPs) into workflows, and runs them. The explorer process serves it.
   * It keeps nothing between calls: the caller holds the cached stages and the transcript. Chat models
   * come from the server's configuration; without one, a call is FAILED_PRECONDITION with the reason
   * CHAT_NOT_CONFIGURED. A token needs read access, and every graph that is used as a memory. Failures
   * use the standard status codes with a google.rpc.ErrorInfo in the domain "jev-graph".
   * </pre>
   */
  public static final class WorkflowServiceBlockingStub
      extends io.grpc.stub.AbstractBlockingStub<WorkflowServiceBlockingStub> {
    private WorkflowServiceBlockingStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected WorkflowServiceBlockingStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new WorkflowServiceBlockingStub(channel, callOptions);
    }

    /**
     * <pre>
     * Splits an SOP into nodes, then completes the nodes concurrently. Streams each valid stage and
     * each refused reply, and last the workflow. A stage whose retries are spent is UNAVAILABLE, with
     * the reason CHAT_BAD_REPLY.
     * </pre>
     */
    public java.util.Iterator<dev.jev_graph.workflow.v1.ServiceProto.GenerateResponse> generate(
        dev.jev_graph.workflow.v1.ServiceProto.GenerateRequest request) {
      return io.grpc.stub.ClientCalls.blockingServerStreamingCall(
          getChannel(), getGenerateMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do ListenableFuture-style rpc calls to service WorkflowService.
   * <pre>
   * Turns written procedures (SOPs) into workflows, and runs them. The explorer process serves it.
   * It keeps nothing between calls: the caller holds the cached stages and the transcript. Chat models
   * come from the server's configuration; without one, a call is FAILED_PRECONDITION with the reason
   * CHAT_NOT_CONFIGURED. A token needs read access, and every graph that is used as a memory. Failures
   * use the standard status codes with a google.rpc.ErrorInfo in the domain "jev-graph".
   * </pre>
   */
  public static final class WorkflowServiceFutureStub
      extends io.grpc.stub.AbstractFutureStub<WorkflowServiceFutureStub> {
    private WorkflowServiceFutureStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected WorkflowServiceFutureStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new WorkflowServiceFutureStub(channel, callOptions);
    }
  }

  private static final int METHODID_GENERATE = 0;
  private static final int METHODID_RUN = 1;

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
        case METHODID_GENERATE:
          serviceImpl.generate((dev.jev_graph.workflow.v1.ServiceProto.GenerateRequest) request,
              (io.grpc.stub.StreamObserver<dev.jev_graph.workflow.v1.ServiceProto.GenerateResponse>) responseObserver);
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
        case METHODID_RUN:
          return (io.grpc.stub.StreamObserver<Req>) serviceImpl.run(
              (io.grpc.stub.StreamObserver<dev.jev_graph.workflow.v1.ServiceProto.RunResponse>) responseObserver);
        default:
          throw new AssertionError();
      }
    }
  }

  public static final io.grpc.ServerServiceDefinition bindService(AsyncService service) {
    return io.grpc.ServerServiceDefinition.builder(getServiceDescriptor())
        .addMethod(
          getGenerateMethod(),
          io.grpc.stub.ServerCalls.asyncServerStreamingCall(
            new MethodHandlers<
              dev.jev_graph.workflow.v1.ServiceProto.GenerateRequest,
              dev.jev_graph.workflow.v1.ServiceProto.GenerateResponse>(
                service, METHODID_GENERATE)))
        .addMethod(
          getRunMethod(),
          io.grpc.stub.ServerCalls.asyncBidiStreamingCall(
            new MethodHandlers<
              dev.jev_graph.workflow.v1.ServiceProto.RunRequest,
              dev.jev_graph.workflow.v1.ServiceProto.RunResponse>(
                service, METHODID_RUN)))
        .build();
  }

  private static abstract class WorkflowServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoFileDescriptorSupplier, io.grpc.protobuf.ProtoServiceDescriptorSupplier {
    WorkflowServiceBaseDescriptorSupplier() {}

    @java.lang.Override
    public com.google.protobuf.Descriptors.FileDescriptor getFileDescriptor() {
      return dev.jev_graph.workflow.v1.ServiceProto.getDescriptor();
    }

    @java.lang.Override
    public com.google.protobuf.Descriptors.ServiceDescriptor getServiceDescriptor() {
      return getFileDescriptor().findServiceByName("WorkflowService");
    }
  }

  private static final class WorkflowServiceFileDescriptorSupplier
      extends WorkflowServiceBaseDescriptorSupplier {
    WorkflowServiceFileDescriptorSupplier() {}
  }

  private static final class WorkflowServiceMethodDescriptorSupplier
      extends WorkflowServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoMethodDescriptorSupplier {
    private final java.lang.String methodName;

    WorkflowServiceMethodDescriptorSupplier(java.lang.String methodName) {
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
      synchronized (WorkflowServiceGrpc.class) {
        result = serviceDescriptor;
        if (result == null) {
          serviceDescriptor = result = io.grpc.ServiceDescriptor.newBuilder(SERVICE_NAME)
              .setSchemaDescriptor(new WorkflowServiceFileDescriptorSupplier())
              .addMethod(getGenerateMethod())
              .addMethod(getRunMethod())
              .build();
        }
      }
    }
    return result;
  }
}
