package flight

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/penstockdb/penstock/internal/errs"
)

// gate is what every call passes, on its way in and on its way out.
type gate struct {
	token string
	log   *slog.Logger
}

// admit runs on the headers, so a caller without the token never has a message read.
func (g gate) admit(ctx context.Context, call *tap.Info) (context.Context, error) {
	// Digests have one length, so the time taken does not give even that of the token away.
	got := sha256.Sum256([]byte(strings.Join(call.Header.Get("authorization"), ",")))
	want := sha256.Sum256([]byte("Bearer " + g.token))
	if g.token != "" && subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
		return nil, status.Error(codes.Unauthenticated, "the call needs the header authorization: Bearer TOKEN, with the server's token")
	}
	return ctx, nil
}

func (g gate) stream(server any, stream grpc.ServerStream, call *grpc.StreamServerInfo, handle grpc.StreamHandler) (err error) {
	defer g.settle(stream.Context(), call.FullMethod, &err)
	return handle(server, stream)
}

func (g gate) unary(ctx context.Context, request any, call *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (_ any, err error) {
	defer g.settle(ctx, call.FullMethod, &err)
	return handle(ctx, request)
}

// settle logs a call's failure, and makes it a status.
func (g gate) settle(ctx context.Context, method string, err *error) {
	if r := recover(); r != nil { // Arrow's decoders trust the offsets that they read
		*err = status.Errorf(codes.Aborted, "the call could not be served: %v", r)
	}
	if *err != nil && ctx.Err() == nil { // a client that leaves early has seen enough rows
		g.log.Warn("a call failed", "call", path.Base(method), "error", *err)
	}
	*err = asStatus(*err)
}

// asStatus keeps the server's paths to itself.
func asStatus(err error) error {
	if _, ok := status.FromError(err); ok {
		return err
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return status.Errorf(codes.Aborted, "its disk failed: %s: %v", e.Op, e.Err)
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		return status.Errorf(codes.Aborted, "its disk failed: %s: %v", e.Op, e.Err)
	}
	if errs.CodeOf(err) == errs.Corrupt {
		return status.Error(codes.DataLoss, err.Error())
	}
	return status.Error(codes.Aborted, err.Error())
}

func invalid(format string, args ...any) error {
	return status.Errorf(codes.InvalidArgument, format, args...)
}
