package transport

import (
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fasthttp"
)

// A Response is a whole reply. Its bytes belong to the connection, and last until it is released.
type Response struct {
	Status int
	// Body is freed of its Content-Encoding. One that cannot be unpacked is empty.
	Body []byte

	conn *conn
	keep bool
}

// ContentType returns the header of that name.
func (r *Response) ContentType() []byte {
	return r.conn.resp.Header.ContentType()
}

// RetryAfter returns how long the host asks us to wait, or 0.
func (r *Response) RetryAfter() time.Duration {
	return retryAfter(&r.conn.resp.Header, time.Now())
}

// retryAfter measures a date against the target's own clock when the reply gives it.
func retryAfter(header *fasthttp.ResponseHeader, now time.Time) time.Duration {
	value := string(header.Peek("Retry-After"))
	if seconds, err := strconv.ParseUint(value, 10, 64); err == nil {
		return time.Duration(min(seconds, math.MaxInt32)) * time.Second
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	if date, err := http.ParseTime(string(header.Peek("Date"))); err == nil {
		now = date
	}
	return max(until.Sub(now), 0)
}

// StatusLine names a status for people. It uses the standard wording, since the host's own may quote the request.
func StatusLine(status int) string {
	return strings.TrimSpace("HTTP " + strconv.Itoa(status) + " " + http.StatusText(status))
}
