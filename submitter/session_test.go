package submitter

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"mdmbatch/config"
)

// A guardedServer takes one Authorization header, which a test may change, and one file holds the secret for it.
type guardedServer struct {
	t                *testing.T
	home             string
	wanted           atomic.Value
	applied, refused atomic.Int64
	// refusal is the body of a 401, and echo that of a 400 for a request that is let in.
	refusal, echo string
}

// openGuarded starts a server, and opens it with these lines of Batch.properties. The file named secret holds "first-secret".
func openGuarded(t *testing.T, settings string) (*guardedServer, Submitter) {
	t.Helper()
	g := &guardedServer{t: t, home: t.TempDir()}
	server := httptest.NewServer(g)
	t.Cleanup(server.Close)
	g.write("secret", "first-secret\n")
	g.write("Batch.properties", "Submitter.url="+server.URL+"\n"+settings)
	file, err := config.Load(filepath.Join(g.home, "Batch.properties"))
	if err != nil {
		t.Fatal(err)
	}
	return g, openHTTP(t, Target{Submitter: file.Settings.Submitter})
}

func (g *guardedServer) write(name, content string) {
	if err := os.WriteFile(filepath.Join(g.home, name), []byte(content), 0o600); err != nil {
		g.t.Fatal(err)
	}
}

func (g *guardedServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != g.wanted.Load() {
		g.refused.Add(1)
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprint(w, g.refusal)
		return
	}
	g.applied.Add(1)
	if g.echo != "" {
		w.WriteHeader(http.StatusBadRequest)
	}
	fmt.Fprint(w, cmp.Or(g.echo, successBody))
}

func (g *guardedServer) expect(applied, refused int64) {
	g.t.Helper()
	if g.applied.Load() != applied || g.refused.Load() != refused {
		g.t.Errorf("%d requests were let in and %d refused, want %d and %d", g.applied.Load(), g.refused.Load(), applied, refused)
	}
}

const (
	passwordInFile = "Submitter.user=ann\nSubmitter.password=${file:secret}"
	tokenInFile    = "Submitter.header.Authorization=Bearer ${file:secret}"
)

func TestALoginFromAFileIsRenewedOnA401(t *testing.T) {
	asPassword := func(secret string) string { return "Basic " + basic("ann", secret) }
	asToken := func(secret string) string { return "Bearer " + secret }
	for settings, header := range map[string]func(string) string{
		passwordInFile: asPassword,
		tokenInFile:    asToken,
		"my.token=${file:secret}\nSubmitter.header.authorization=Bearer ${my.token}": asToken,
	} {
		g, s := openGuarded(t, settings)
		g.wanted.Store(header("first-secret"))
		expectReply(t, submitOne(s), Succeeded, "", "")

		g.write("secret", "second-secret\n")
		g.wanted.Store(header("second-secret"))
		const senders = 8
		var done sync.WaitGroup
		for range senders {
			done.Go(func() { expectReply(t, submitOne(s), Succeeded, "", "") })
		}
		done.Wait()
		refused := g.refused.Load()
		expectReply(t, submitOne(s), Succeeded, "", "")
		g.expect(senders+2, refused)
	}
}

func TestALoginGetsOneChance(t *testing.T) {
	for name, c := range map[string]struct {
		settings, secret string
		requests         int64
		inReason         string
	}{
		"no file":             {"Submitter.user=ann\nSubmitter.password=first-secret", "right", 1, "Submitter.password"},
		"a replaced file":     {tokenInFile + "\nSubmitter.header.AUTHORIZATION=Bearer fixed", "right", 1, "Submitter.password"},
		"the same secret":     {tokenInFile, "first-secret", 1, "Submitter.password"},
		"another wrong one":   {tokenInFile, "wrong", 2, "Submitter.password"},
		"an empty file":       {tokenInFile, "", 1, "is empty"},
		"a file of two lines": {tokenInFile, "right\r\nX-Other: 1", 1, "one line"},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := openGuarded(t, c.settings)
			g.wanted.Store("Bearer right")
			g.write("secret", c.secret)
			expectReply(t, submitOne(s), Misconfigured, "HTTP_401", c.inReason)
			g.expect(0, c.requests)
		})
	}
}

func TestA401ThatTellsOfASuccessIsNotSentAgain(t *testing.T) {
	g, s := openGuarded(t, tokenInFile)
	g.refusal = successBody
	g.wanted.Store("Bearer right")
	g.write("secret", "right")
	expectReply(t, submitOne(s), Succeeded, "", "")
	g.expect(0, 1)
}

func TestBothSecretsAreMaskedAfterARenewal(t *testing.T) {
	g, s := openGuarded(t, passwordInFile)
	g.echo = "first-secret, second-secret, " + basic("ann", "second-secret")
	g.wanted.Store("Basic " + basic("ann", "second-secret"))
	g.write("secret", "second-secret")
	if reason := submitOne(s).Reason; !strings.Contains(reason, "****, ****, ****") {
		t.Errorf("the reason is %s", reason)
	}
}
