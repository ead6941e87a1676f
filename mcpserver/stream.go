package mcpserver

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/grace"
)

const (
	// lastReplyTime is how long a client that has closed its output gets to read our replies.
	lastReplyTime = 2 * time.Second
	// maxUnsentErrors bounds the answers to bad lines that wait for a client which does not read.
	maxUnsentErrors = 64
)

// A stream stands between a client's bytes and the MCP SDK, for two reasons.
// The SDK ends the connection at the first line that is not a message, and with
// it every device. And it waits for ever to send a reply that nobody reads, while
// the devices are billed.
type stream struct {
	in      io.ReadCloser
	lines   *bufio.Reader
	maxLine int
	unread  bytes.Reader // the rest of the last good line

	out        io.WriteCloser
	writeLock  chan struct{}   // full during a write
	writing    context.Context // ends when writes are no longer waited for
	stopWrites context.CancelFunc
	unsent     chan struct{} // has a place for each answer to a bad line
	answers    sync.WaitGroup
}

// guard puts a stream into a transport of lines, and returns any other as it is.
func guard(ctx context.Context, transport mcp.Transport) mcp.Transport {
	switch t := transport.(type) {
	case *mcp.StdioTransport:
		return guard(ctx, &mcp.IOTransport{Reader: os.Stdin, Writer: leftOpen{os.Stdout}, MaxLineLength: t.MaxLineLength})
	case *mcp.IOTransport:
		s := &stream{
			in: t.Reader, lines: bufio.NewReader(t.Reader), maxLine: cmp.Or(t.MaxLineLength, mcp.DefaultMaxLineLength),
			out: t.Writer, writeLock: make(chan struct{}, 1), unsent: make(chan struct{}, maxUnsentErrors),
		}
		s.writing, s.stopWrites = context.WithCancel(ctx)
		return &mcp.IOTransport{Reader: s, Writer: leftOpen{s}, MaxLineLength: -1}
	}
	return transport
}

// Read gives only lines that hold a message, and answers the others itself.
func (s *stream) Read(p []byte) (int, error) {
	for s.unread.Len() == 0 {
		line, tooLong, err := s.readLine()
		switch {
		case tooLong:
			s.answer(jsonrpc.CodeParseError, fmt.Sprintf("the line is over the limit of %d bytes", s.maxLine))
		case len(line) == 0 && err != nil:
			time.AfterFunc(lastReplyTime, s.stopWrites)
			s.answers.Wait()
			return 0, err
		case len(line) == 0:
		case !json.Valid(line):
			s.answer(jsonrpc.CodeParseError, "the line is not JSON; send one message on each line")
		case !isMessage(line) && !isBatch(line):
			s.answer(jsonrpc.CodeInvalidRequest, "the line is not a JSON-RPC 2.0 message")
		default:
			s.unread.Reset(append(line, '\n'))
		}
	}
	return s.unread.Read(p)
}

func (s *stream) readLine() (line []byte, tooLong bool, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = s.lines.ReadSlice('\n')
		if tooLong = tooLong || s.maxLine > 0 && len(line)+len(part) > s.maxLine; !tooLong {
			line = append(line, part...)
		}
	}
	return bytes.TrimSpace(line), tooLong, err
}

func isMessage(text []byte) bool {
	_, err := jsonrpc.DecodeMessage(text)
	return err == nil
}

// isBatch accepts what the SDK does, which is a list of messages with no id twice.
func isBatch(text []byte) bool {
	var items []json.RawMessage
	if json.Unmarshal(text, &items) != nil {
		return false
	}
	seen := map[jsonrpc.ID]bool{}
	for _, item := range items {
		message, err := jsonrpc.DecodeMessage(item)
		request, ok := message.(*jsonrpc.Request)
		if err != nil || ok && seen[request.ID] {
			return false
		} else if ok {
			seen[request.ID] = true
		}
	}
	return len(items) > 0
}

// answer does not wait for the client to read, or the end of its input would go unseen.
func (s *stream) answer(code int, message string) {
	select {
	case s.unsent <- struct{}{}:
		s.answers.Go(func() {
			_, _ = fmt.Fprintf(s, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`+"\n", code, message) // nobody else to tell
			<-s.unsent
		})
	default:
	}
}

func (s *stream) Write(p []byte) (int, error) {
	own := bytes.Clone(p) // the write may outlast this call
	err := grace.Do(s.writing, func() error {
		s.writeLock <- struct{}{}
		defer func() { <-s.writeLock }()
		_, err := s.out.Write(own)
		return err
	})
	switch {
	case err == nil:
		return len(p), nil
	case s.writing.Err() != nil:
		return 0, io.EOF // the client has left
	}
	return 0, err
}

func (s *stream) Close() error {
	s.stopWrites()
	return errors.Join(s.in.Close(), s.out.Close())
}
