package dev.jevgraph.example;

import dev.jev_graph.v1.EventProto.ResultPart;
import dev.jev_graph.v1.ExplorerProto.ExploreRequest;
import dev.jev_graph.v1.ExplorerServiceGrpc;
import dev.jev_graph.v1.QueryProto.Cell;
import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.StatusRuntimeException;
import io.grpc.TlsChannelCredentials;
import io.grpc.stub.MetadataUtils;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** Asks an explorer one question, and prints each round as it arrives and then the answers. */
public final class Explore {
  // Longer than the server's default time budget, so that a slow walk still sends what it found.
  private static final int DEADLINE_SECONDS = 60;

  public static void main(String[] args) {
    if (args.length < 2) {
      System.err.println("usage: explore HOST:PORT QUESTION [CHOICE...]");
      System.exit(2);
    }
    try {
      ManagedChannel channel = Grpc.newChannelBuilder(args[0], security()).build();
      try {
        explore(channel, args[1], List.of(args).subList(2, args.length));
      } finally {
        channel.shutdownNow();
      }
    } catch (StatusRuntimeException error) {
      var status = error.getStatus();
      // Only the innermost cause says why a TLS handshake failed.
      String cause = "";
      for (Throwable inner = status.getCause(); inner != null; inner = inner.getCause()) {
        cause = ": " + inner.getMessage();
      }
      // Netty lists its pipeline on the lines after the first.
      String description = String.valueOf(status.getDescription()).split("\n", 2)[0];
      fail(status.getCode() + " from " + args[0] + ": " + description + cause);
    } catch (IOException error) {
      fail("cannot read JEV_GRAPH_CA: " + error.getMessage());
    } catch (IllegalArgumentException error) {
      fail(error.getMessage());
    }
  }

  private static void fail(String message) {
    System.err.println("error: " + message);
    System.exit(1);
  }

  private static ChannelCredentials security() throws IOException {
    String ca = System.getenv().getOrDefault("JEV_GRAPH_CA", "");
    return ca.isEmpty()
        ? InsecureChannelCredentials.create()
        : TlsChannelCredentials.newBuilder().trustManager(new File(ca)).build();
  }

  private static void explore(ManagedChannel channel, String question, List<String> choices) {
    var headers = new Metadata();
    String token = System.getenv().getOrDefault("JEV_GRAPH_TOKEN", "");
    if (!token.isEmpty()) {
      headers.put(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), "Bearer " + token);
    }
    var stream =
        ExplorerServiceGrpc.newBlockingStub(channel)
            .withInterceptors(MetadataUtils.newAttachHeadersInterceptor(headers))
            .withDeadlineAfter(DEADLINE_SECONDS, TimeUnit.SECONDS)
            .explore(ExploreRequest.newBuilder().setQuestion(question).addAllChoices(choices).build());

    while (stream.hasNext()) {
      var event = stream.next().getEvent();
      switch (event.getKindCase()) {
        case ROUND_FINISHED -> {
          var round = event.getRoundFinished();
          System.out.printf("Round %d: nodes +%d, edges +%d%n", round.getRound(), round.getNewNodes(), round.getNewEdges());
        }
        // A large result comes in several parts.
        case RESULT -> print(event.getResult());
        case RUN_FINISHED -> {
          var finished = event.getRunFinished();
          System.out.println("Stopped: " + finished.getStopReason());
          System.out.printf(Locale.ROOT, "%s (%.2f)%n", finished.getOutcome(), finished.getConfidence());
        }
        default -> {}
      }
    }
  }

  private static void print(ResultPart part) {
    if (part.hasReading()) {
      System.out.println("Read as: " + part.getReading().getText());
    }
    for (var row : part.getTable().getRowsList()) {
      var cells = row.getCellsList().stream().map(Explore::cellText).toList();
      System.out.println("Row: " + String.join(" | ", cells));
    }
    for (var answer : part.getAnswersList()) {
      System.out.printf(Locale.ROOT, "Answer: %s (%.2f)%n", answer.getText(), answer.getScore());
    }
    for (var doubt : part.getDoubtsList()) {
      System.out.println("Doubt: " + doubt.getText());
      for (var option : doubt.getOptionsList()) {
        System.out.println("Option " + option.getId() + ": " + option.getText());
      }
    }
  }

  private static String cellText(Cell cell) {
    var value = cell.getValue();
    return switch (value.getKindCase()) {
      case STRING_VALUE -> value.getStringValue();
      case INT_VALUE -> String.valueOf(value.getIntValue());
      case DOUBLE_VALUE -> String.valueOf(value.getDoubleValue());
      case BOOL_VALUE -> String.valueOf(value.getBoolValue());
      case LIST_VALUE, MAP_VALUE -> "(nested)";
      default -> cell.getNode().getName();
    };
  }
}
