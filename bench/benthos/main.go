// Benthos is the peer that the benchmark measures mdmbatch against. It is a
// module of its own so that the product does not depend on it.
package main

import (
	"context"
	"net/http"
	"os"
	"strconv"

	_ "github.com/redpanda-data/benthos/v4/public/components/io"
	_ "github.com/redpanda-data/benthos/v4/public/components/pure"
	"github.com/redpanda-data/benthos/v4/public/service"
)

func main() {
	// Benthos sends through Go's default transport, which keeps two idle
	// connections to a host and closes the rest.
	if n, err := strconv.Atoi(os.Getenv("BENCH_IDLE_CONNECTIONS")); err == nil {
		http.DefaultTransport.(*http.Transport).MaxIdleConnsPerHost = n
	}
	service.RunCLI(context.Background())
}
