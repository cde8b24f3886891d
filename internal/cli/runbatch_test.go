package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestArgsOfIBMsScript(t *testing.T) {
	for program, want := range map[string]string{
		"/opt/batch/bin/runbatch.sh": "runbatch -help", "runbatch": "runbatch -help", "RUNBATCH.BAT": "runbatch -help", "/runbatch/mdmbatch": "-help",
	} {
		if got := strings.Join(Args([]string{program, "-help"}), " "); got != want {
			t.Errorf("%s: got %q, want %q", program, got, want)
		}
	}
}

func TestProgramInBinFindsItsHome(t *testing.T) {
	home := t.TempDir()
	program, want := filepath.Join(home, "bin", "runbatch.bat"), filepath.Join(home, "properties", "Batch.properties")
	for _, file := range []string{program, want} {
		if err := errors.Join(os.Mkdir(filepath.Dir(file), 0o700), os.WriteFile(file, nil, 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("MDMBATCH_CONFIG", "")
	if got := configOfProgram(program); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	t.Setenv("MDMBATCH_CONFIG", "missing.properties")
	if got := configOfProgram(program); got != "" {
		t.Errorf("%s was taken over MDMBATCH_CONFIG", got)
	}
}
