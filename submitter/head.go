package submitter

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"mdmbatch/config"
)

// A head is what all the requests to a target have in common.
type head struct {
	method string
	// lines holds the headers, ready to be written.
	lines []byte
	// closes is true when the administrator asks for a new connection for each request.
	closes bool
	// secrets must not show in a reason, even when the target echoes them.
	secrets *masker
	// withheld ends the reason for a fault of the set-up. It is empty unless a login was withheld.
	withheld string
}

// headers is keyed by name in lower case. Names are sent as they were spelled.
type headers map[string]header

type header struct{ name, value string }

func (h headers) set(name, value string) {
	h[strings.ToLower(name)] = header{name, value}
}

func newHead(t Target, e endpoint) (head, error) {
	h := head{method: strings.ToUpper(cmp.Or(t.Method, http.MethodPut))}
	if !httpguts.ValidHeaderFieldName(h.method) {
		return head{}, fmt.Errorf("%q in Submitter.method is not an HTTP method such as PUT or POST", t.Method)
	}
	all := headers{}
	all.set("Host", e.url.Host)
	all.set("User-Agent", "mdmbatch")
	contentType := cmp.Or(t.ContentType, "application/xml")
	all.set("Content-Type", contentType)
	if t.Categorizer != config.ByStatus {
		mediaType, _, _ := strings.Cut(contentType, ";")
		all.set("Accept", mediaType)
	}
	if err := all.addTrusted("ParseAndExecConfiguration.", t.Context); err != nil {
		return head{}, err
	}
	if err := all.addTrusted("Submitter.header.", t.Headers); err != nil {
		return head{}, err
	}
	h.withheld = withheldNote(t.Withheld)
	if err := all.addLogin(t, e); err != nil {
		return head{}, fmt.Errorf("%w%s", err, h.withheld)
	}
	if err := all.addFromTask(t.TaskHeaders); err != nil {
		return head{}, err
	}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		h.lines = fmt.Appendf(h.lines, "%s: %s\r\n", all[key].name, all[key].value)
	}
	h.closes = httpguts.HeaderValuesContainsToken([]string{all["connection"].value}, "close")
	h.secrets = maskerFor(t, e, all["authorization"].value)
	return h, nil
}

func (h headers) addTrusted(prefix string, values map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if err := checkHeader(name, values[name]); err != nil {
			return fmt.Errorf("%q: %w", prefix+name, err)
		}
		h.set(name, values[name])
	}
	return nil
}

// addLogin adds Basic authentication. The settings win over the URL's userinfo.
func (h headers) addLogin(t Target, e endpoint) error {
	inURL, _ := e.url.User.Password()
	user, password := cmp.Or(t.User, e.url.User.Username()), cmp.Or(t.Password, inURL)
	_, hasHeader := h["authorization"]
	switch {
	case user == "" && password == "":
		return nil
	case hasHeader:
		return errors.New("both Submitter.header.Authorization and a user or password are set. Remove the header, or Submitter.user, Submitter.password and any login in Submitter.url")
	case user == "":
		return errors.New("a password is set without a user. Set Submitter.user")
	case strings.Contains(user, ":"):
		return errors.New("the name in Submitter.user holds a colon, which Basic authentication cannot carry. Put the password in Submitter.password")
	}
	h.set("Authorization", "Basic "+basic(user, password))
	return nil
}

// addFromTask refuses a header that is already set, rather than dropping it: a task that asks for
// one MDMInstance must not quietly load another.
func (h headers) addFromTask(values map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if err := checkHeader(name, values[name]); err != nil {
			return fmt.Errorf("the task's %q: %w", name, err)
		}
		key := strings.ToLower(name)
		if set, ok := h[key]; key == "authorization" || ok && set.value != values[name] {
			return fmt.Errorf("the task's <%s> would replace a header that the administrator decides. Remove the tag, or have Submitter.header.%[1]s changed", name)
		}
		h.set(name, values[name])
	}
	return nil
}

func checkHeader(name, value string) error {
	switch strings.ToLower(name) {
	case "content-length", "transfer-encoding", "idempotency-key", "upgrade":
		return errors.New("mdmbatch decides this header itself. Remove it")
	}
	if !httpguts.ValidHeaderFieldName(name) {
		return errors.New("this is not the name of a header. Use letters, digits and hyphens")
	}
	if !httpguts.ValidHeaderFieldValue(value) {
		return errors.New("the value holds a line break or another control character, which a header cannot. Write it on one line")
	}
	return nil
}

func basic(user, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
}

// appendRequest writes the path as it was rendered: "..", "//" and "%2F" may be a record's data.
func (h *head) appendRequest(out, path []byte, req *Request) []byte {
	out = append(append(out, h.method...), ' ')
	if i := bytes.IndexByte(path, '#'); i >= 0 {
		path = path[:i]
	}
	if len(path) == 0 || path[0] != '/' {
		out = append(out, '/')
	}
	out = appendVisible(out, path)
	out = append(append(out, " HTTP/1.1\r\n"...), h.lines...)
	if len(req.Key) > 0 {
		out = appendVisible(append(out, "Idempotency-Key: "...), req.Key)
		out = append(out, "\r\n"...)
	}
	out = strconv.AppendInt(append(out, "Content-Length: "...), int64(len(req.Body)), 10)
	return append(append(out, "\r\n\r\n"...), req.Body...)
}

// appendVisible percent-encodes all but visible ASCII, so that text cannot end its line.
func appendVisible(out, text []byte) []byte {
	const hex = "0123456789ABCDEF"
	for _, b := range text {
		if b <= ' ' || b > '~' {
			out = append(out, '%', hex[b>>4], hex[b&15])
		} else {
			out = append(out, b)
		}
	}
	return out
}
