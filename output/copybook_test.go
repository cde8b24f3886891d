package output

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"

	"mdmbatch/copybook"
)

func paymentsCopybook() Options {
	layout, err := copybook.Parse("pay.cpy", "01 PAY. 05 ID PIC X(20). 05 NAME PIC X(20). 05 AMOUNT PIC -(22)9.99.")
	if err != nil {
		panic(err)
	}
	return Options{Copybook: &copybook.Options{Layout: layout}}
}

func copybookText(t *testing.T, file string) string {
	t.Helper()
	text, err := charmap.CodePage037.NewDecoder().String(file)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestCopybookOptions(t *testing.T) {
	withSheet := paymentsCopybook()
	withSheet.Sheet = "x"
	for _, c := range []struct {
		open    Type
		options Options
		want    string
	}{
		{Copybook, Options{}, "needs a layout"},
		{Copybook, withSheet, "does not take sheet"},
		{CSV, paymentsCopybook(), "does not take layout"},
	} {
		if _, err := c.open(specOf(payments, c.options)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
