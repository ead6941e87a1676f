package gateway

import (
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkAddedTime makes each request directly and then through the gateway, and
// fails if the median difference is a millisecond.
func BenchmarkAddedTime(b *testing.B) {
	for name, kind := range map[string]string{"image": "image/png", "json": "application/json", "page": "text/html"} {
		b.Run(name, func(b *testing.B) {
			app := serve(b, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", kind)
				fmt.Fprint(w, strings.Repeat(`<li class="row"><a href="http://`+r.Host+`/item">An item of the list</a></li>`+"\n", 100))
			})
			through := newRig(b, Options{}, app.URL)
			direct, address := &rig{t: b, client: app.Client()}, through.Entry(app.URL)
			var added []time.Duration
			for b.Loop() {
				began := time.Now()
				direct.get(app.URL, "Upgrade-Insecure-Requests", "1")
				between := time.Now()
				if got := through.get(address, "Upgrade-Insecure-Requests", "1"); got.status != http.StatusOK {
					b.Fatal(got)
				}
				added = append(added, time.Since(between)-between.Sub(began))
			}
			slices.Sort(added)
			median := added[len(added)/2]
			if b.ReportMetric(float64(median.Microseconds()), "µs-added"); median >= time.Millisecond {
				b.Errorf("the gateway adds %v", median)
			}
		})
	}
}

// A filler repeats a line without end, and notes the most heap in use meanwhile.
type filler struct {
	line  []byte
	reads int
	peak  uint64
}

func (f *filler) Read(p []byte) (int, error) {
	if f.reads++; f.reads%512 == 0 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		f.peak = max(f.peak, stats.HeapInuse)
	}
	return copy(p, f.line), nil
}

// BenchmarkGiB fails if the whole process, with both ends, needs 32 MiB of heap.
func BenchmarkGiB(b *testing.B) {
	const size = 1 << 30
	for name, kind := range map[string]string{"video": "video/mp4", "text": "text/plain", "page": "text/html", "upload": ""} {
		b.Run(name, func(b *testing.B) {
			content := new(filler)
			app := serve(b, func(w http.ResponseWriter, r *http.Request) {
				if n, _ := io.Copy(io.Discard, r.Body); r.Method == http.MethodPost {
					w.Header().Set("Received", fmt.Sprint(n))
					return
				}
				w.Header().Set("Content-Type", kind)
				_, _ = io.CopyN(w, content, size)
			})
			content.line = []byte(strings.Repeat(`<a href="`+app.URL+`/item">`+strings.Repeat("words ", 100)+"</a>\n", 64))
			r := newRig(b, Options{}, app.URL)
			b.SetBytes(size)
			runtime.GC()
			for b.Loop() {
				request, _ := http.NewRequest(http.MethodGet, r.Entry(app.URL), nil)
				if kind == "" {
					request, _ = http.NewRequest(http.MethodPost, r.Entry(app.URL), io.LimitReader(content, size))
				}
				response, err := r.client.Do(request)
				if err != nil {
					b.Fatal(err)
				}
				n, err := io.Copy(io.Discard, response.Body)
				if response.Body.Close(); err != nil || (n < size && response.Header.Get("Received") != fmt.Sprint(size)) {
					b.Fatalf("%d bytes arrived: %v", n, err)
				}
			}
			if b.ReportMetric(float64(content.peak)/(1<<20), "MiB-peak-heap"); content.peak >= 32<<20 {
				b.Errorf("the heap reached %d bytes", content.peak)
			}
		})
	}
}
