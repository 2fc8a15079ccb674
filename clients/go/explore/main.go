// Explore asks an explorer one question, and prints each round as it arrives and then the answers.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	pb "jevgraph/client/gen/jev_graph/v1"
)

// Longer than the server's default time budget, so that a slow walk still sends what it found.
const deadline = 60 * time.Second

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: explore HOST:PORT QUESTION [CHOICE...]")
		os.Exit(2)
	}
	if err := explore(os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		if failure, ok := status.FromError(err); ok {
			err = fmt.Errorf("%s from %s: %s", failure.Code(), os.Args[1], failure.Message())
		}
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func explore(address, question string, choices []string) (err error) {
	security := insecure.NewCredentials()
	if ca := os.Getenv("JEV_GRAPH_CA"); ca != "" {
		if security, err = credentials.NewClientTLSFromFile(ca, ""); err != nil {
			return fmt.Errorf("cannot read JEV_GRAPH_CA: %w", err)
		}
	}
	connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(security))
	if err != nil {
		return err
	}
	defer connection.Close()

	ctx, cancel := context.WithTimeout(context.Background(), deadline)
	defer cancel()
	if token := os.Getenv("JEV_GRAPH_TOKEN"); token != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
	}
	stream, err := pb.NewExplorerServiceClient(connection).Explore(ctx, &pb.ExploreRequest{Question: question, Choices: choices})
	if err != nil {
		return err
	}

	for {
		response, err := stream.Recv()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		switch event := response.GetEvent().GetKind().(type) {
		case *pb.Event_RoundFinished:
			round := event.RoundFinished
			fmt.Printf("Round %d: nodes +%d, edges +%d\n", round.Round, round.NewNodes, round.NewEdges)
		case *pb.Event_Result: // A large result comes in several parts.
			printResult(event.Result)
		case *pb.Event_RunFinished:
			fmt.Println("Stopped:", event.RunFinished.StopReason)
			fmt.Printf("%s (%.2f)\n", event.RunFinished.Outcome, event.RunFinished.Confidence)
		}
	}
}

func printResult(part *pb.ResultPart) {
	if part.Reading != nil {
		fmt.Println("Read as:", part.Reading.Text)
	}
	for _, row := range part.GetTable().GetRows() {
		var cells []string
		for _, cell := range row.Cells {
			cells = append(cells, cellText(cell))
		}
		fmt.Println("Row:", strings.Join(cells, " | "))
	}
	for _, answer := range part.Answers {
		fmt.Printf("Answer: %s (%.2f)\n", answer.Text, answer.Score)
	}
	for _, doubt := range part.Doubts {
		fmt.Println("Doubt:", doubt.Text)
		for _, option := range doubt.Options {
			fmt.Printf("Option %s: %s\n", option.Id, option.Text)
		}
	}
}

func cellText(cell *pb.Cell) string {
	switch value := cell.GetValue().GetKind().(type) {
	case *pb.Value_StringValue:
		return value.StringValue
	case *pb.Value_IntValue:
		return fmt.Sprint(value.IntValue)
	case *pb.Value_DoubleValue:
		return fmt.Sprint(value.DoubleValue)
	case *pb.Value_BoolValue:
		return fmt.Sprint(value.BoolValue)
	case *pb.Value_ListValue, *pb.Value_MapValue:
		return "(nested)"
	}
	return cell.GetNode().GetName()
}
