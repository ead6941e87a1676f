package gateway

import (
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/horizon-browser/sdk/session/internal/traffic"
)

func (x *exchange) tellSocket(event traffic.Socket) {
	event.ID, event.URL = x.record.ID, strings.Replace(x.record.URL, "http", "ws", 1)
	x.watcher.Socket(event)
}

func (x *exchange) endSocket(err error) {
	if x.finished.Swap(true) {
		return
	}
	if err != nil {
		x.tellSocket(traffic.Socket{Kind: "error", Error: err.Error()})
	}
	x.tellSocket(traffic.Socket{Kind: "closed"})
}

// watchSocket reports the messages of a WebSocket, whose bytes pass unchanged.
func (x *exchange) watchSocket(r *http.Response) {
	conn, ok := r.Body.(io.ReadWriteCloser)
	if !ok || r.StatusCode != http.StatusSwitchingProtocols {
		x.endSocket(fmt.Errorf("the handshake was answered with HTTP %d", r.StatusCode))
		return
	}
	x.tellSocket(traffic.Socket{Kind: "opened"})
	r.Body = &watchedSocket{conn, x, frameReader{x: x, kind: "frame_sent"}, frameReader{x: x, kind: "frame_received"}}
}

// A watchedSocket is the connection to the application.
type watchedSocket struct {
	conn           io.ReadWriteCloser
	x              *exchange
	sent, received frameReader
}

func (s *watchedSocket) Read(p []byte) (int, error) {
	n, err := s.conn.Read(p)
	if s.received.take(p[:n]); err != nil {
		s.x.endSocket(nil)
	}
	return n, err
}

func (s *watchedSocket) Write(p []byte) (int, error) {
	s.sent.take(p)
	return s.conn.Write(p)
}

func (s *watchedSocket) Close() error {
	s.x.endSocket(nil)
	return s.conn.Close()
}

// A frameReader follows one direction of RFC 6455's frames, in whatever pieces they come.
type frameReader struct {
	x    *exchange
	kind string

	header     []byte // of the present frame, or as much of it as has come
	size, read uint64 // of its payload

	message traffic.Socket
	kept    []byte
	limit   int
}

const (
	finalBit, controlBit, opcodeBits = 0x80, 0x08, 0x0f // of a header's first byte
	maskedBit, sizeBits              = 0x80, 0x7f       // of its second
	continuation, binaryMessage      = 0, 2
)

func (f *frameReader) headerSize() int {
	if len(f.header) < 2 {
		return 2
	}
	size := 2
	if f.header[1]&maskedBit != 0 {
		size += 4
	}
	switch f.header[1] & sizeBits {
	case 126:
		size += 2
	case 127:
		size += 8
	}
	return size
}

func (f *frameReader) take(data []byte) {
	for len(data) > 0 {
		if len(f.header) < f.headerSize() {
			if f.header, data = append(f.header, data[0]), data[1:]; len(f.header) < f.headerSize() {
				continue
			}
			f.beginFrame()
		}
		n := min(uint64(len(data)), f.size-f.read)
		isData := f.header[0]&controlBit == 0
		if isData {
			f.keep(data[:n])
		}
		if data, f.read = data[n:], f.read+n; f.read < f.size {
			return
		}
		if isData && f.header[0]&finalBit != 0 {
			f.message.Data = string(f.kept)
			f.x.tellSocket(f.message)
		}
		f.header = f.header[:0]
	}
}

func (f *frameReader) beginFrame() {
	switch f.size, f.read = uint64(f.header[1]&sizeBits), 0; f.size {
	case 126:
		f.size = uint64(binary.BigEndian.Uint16(f.header[2:]))
	case 127:
		f.size = binary.BigEndian.Uint64(f.header[2:])
	}
	if opcode := f.header[0] & opcodeBits; opcode != continuation && opcode&controlBit == 0 {
		f.message, f.kept, f.limit = traffic.Socket{Kind: f.kind, Binary: opcode == binaryMessage}, f.kept[:0], f.x.watcher.FrameLimit()
	}
}

func (f *frameReader) keep(payload []byte) {
	f.message.Size += len(payload)
	for i, b := range payload[:min(len(payload), f.limit-len(f.kept))] {
		if f.header[1]&maskedBit != 0 {
			b ^= f.header[len(f.header)-4+int((f.read+uint64(i))%4)]
		}
		f.kept = append(f.kept, b)
	}
}
