package e2e

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"mdmbatch/internal/testdb"
)

// patience bounds every wait. It is only ever used up by a test that fails.
const patience = time.Minute

var binaryDir string

func TestMain(m *testing.M) {
	// Most tests wait, so more can run at once than there are cores. The command line still wins.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	m.Run()
	os.RemoveAll(binaryDir)
}

// binary builds the product once and returns its path.
var binary = sync.OnceValues(func() (path string, err error) {
	// go test caches a result until a file or folder that the test opened changes.
	err = filepath.WalkDir("..", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		return "", err
	}
	if binaryDir, err = os.MkdirTemp("", "mdmbatch-e2e-"); err != nil {
		return "", err
	}
	path = filepath.Join(binaryDir, "mdmbatch")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", path, "../cmd/mdmbatch").CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return path, nil
})

// onBoth runs test on SQLite and on PostgreSQL, in parallel with all else.
func onBoth(t *testing.T, test func(t *testing.T, url string)) {
	t.Helper()
	t.Parallel()
	testdb.Each(t, func(t *testing.T, url string) {
		t.Parallel()
		test(t, url)
	})
}

// eventually reports whether the condition came to hold within patience.
func eventually(holds func() bool) bool {
	deadline := time.After(patience)
	// Most conditions cost a query, so asking less and less often leaves the processor to what is awaited.
	for pause := 10 * time.Millisecond; !holds(); pause = min(pause*9/8, 100*time.Millisecond) {
		select {
		case <-time.After(pause):
		case <-deadline:
			return false
		}
	}
	return true
}

func waitFor(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !eventually(holds) {
		t.Fatalf("waited %v for %s", patience, what)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantMentions checks that text holds each word, in any letter case.
func wantMentions(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(strings.ToLower(text), strings.ToLower(word)) {
			t.Errorf("%q is missing from: %s", word, text)
		}
	}
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}
