package ops

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/valyala/fasthttp"

	"mdmbatch/input"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/task"
	"mdmbatch/internal/testdb"
	"mdmbatch/submitter"
)

// These benchmarks run the whole path in one process, for the profiler. bench/ measures the binary.

func benchHome(b *testing.B, bench func(b *testing.B, o *Ops, insert func(rows int) int64)) {
	for name, database := range map[string]func(testing.TB) string{"sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		b.Run(name, func(b *testing.B) {
			must := func(err error) {
				if err != nil {
					b.Fatal(err)
				}
			}
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			must(err)
			defer listener.Close()
			go fasthttp.Serve(listener, func(c *fasthttp.RequestCtx) { //nolint:errcheck // ends with the listener
				c.SetBodyString("<TCRMService><ResponseControl><ResultCode>SUCCESS</ResultCode></ResponseControl></TCRMService>")
			})
			home := b.TempDir()
			properties := fmt.Sprintf("database.url=%s\nSubmitter.url=http://%s/\nSubmitter.number=64\n", database(b), listener.Addr())
			must(os.WriteFile(filepath.Join(home, "Batch.properties"), []byte(properties), 0o600))
			must(os.Mkdir(filepath.Join(home, "input"), 0o700))
			o, err := Open(b.Context(), filepath.Join(home, "Batch.properties"),
				plan.Parts{Inputs: input.Builtin(), Submitters: map[string]submitter.Type{"http": submitter.HTTP}})
			must(err)
			defer o.Close()
			bench(b, o, func(rows int) int64 {
				path := filepath.Join(home, "input", fmt.Sprint(rows, ".csv"))
				if _, err := os.Stat(path); err != nil {
					var csv strings.Builder
					csv.WriteString("ENTITY_ID,ENTITY_TYPE,INSTANCE_PK\n")
					for i := range rows {
						fmt.Fprintf(&csv, "%d,mdmorg,%d\n", 1e9+i, 7*i)
					}
					must(os.WriteFile(path, []byte(csv.String()), 0o600))
				}
				id, err := o.store.Insert(b.Context(), store.NewTask{DefinitionID: 80, Comment: "<File>" + path + "</File>", CreatedBy: "bench"})
				must(err)
				return id
			})
		})
	}
}

func awaitCompleted(b *testing.B, o *Ops, id int64) {
	if t, err := o.Wait(b.Context(), id, func(task.Task) {}); err != nil || t.Status != task.Completed {
		b.Fatal(t.Status, t.Reason, err)
	}
}

func BenchmarkRecords(b *testing.B) {
	benchHome(b, func(b *testing.B, o *Ops, insert func(int) int64) {
		id := insert(b.N)
		b.ReportAllocs()
		b.ResetTimer()
		awaitCompleted(b, o, id)
	})
}

func BenchmarkTasks(b *testing.B) {
	benchHome(b, func(b *testing.B, o *Ops, insert func(int) int64) {
		var last int64
		for range b.N {
			last = insert(1)
		}
		logs, err := o.NewLogs(io.Discard)
		if err != nil {
			b.Fatal(err)
		}
		b.ResetTimer()
		ctx, stop := context.WithCancel(b.Context())
		served := make(chan error)
		go func() { served <- o.Serve(ctx, logs) }()
		awaitCompleted(b, o, max(1, last-8))
		awaitCompleted(b, o, last)
		b.StopTimer()
		stop()
		if err := <-served; err != nil {
			b.Fatal(err)
		}
	})
}
