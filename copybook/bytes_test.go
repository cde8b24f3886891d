package copybook_test

import (
	"bytes"
	"strings"
	"testing"

	"mdmbatch/copybook"
	"mdmbatch/record"
)

const keyAndName = "01 R. 05 K PIC X(2). 05 N PIC X(3)."

func TestBinaryFieldKeepsEveryByte(t *testing.T) {
	o := with(t, keyAndName, options{AsBinary: []string{"K"}})
	data := bytesOf(t, "", "0012 C14040 1200 C24040 4012 C34040")
	c := read(o, "", data)
	want := `{"K":"0012","N":"A"}` + "\n" + `{"K":"1200","N":"B"}` + "\n" + `{"K":"4012","N":"C"}`
	if c.err != nil || c.text != want || c.records[0][0].Origin != record.Binary {
		t.Fatalf("got %s, %v", c.text, c.err)
	}
	if written := write(t, o, "", c); !bytes.Equal(written, data) {
		t.Errorf("wrote %X", written)
	}
	e, err := copybook.NewEncoder(c.schema, "", o)
	if err == nil {
		_, err = e.Append(nil, []record.Value{{Text: "12"}, {Text: "A"}})
	}
	if err == nil || !strings.Contains(err.Error(), "not 2 bytes in hex") {
		t.Errorf("one byte for two: %v", err)
	}
}

func TestBinaryFieldNeedsTextAndNoLines(t *testing.T) {
	for want, o := range map[string]*options{
		"not a PIC X field": with(t, "01 R. 05 K PIC 9.", options{AsBinary: []string{"K"}}),
		"like a line end":   with(t, keyAndName, options{AsBinary: []string{"K"}, RecordFormat: "text"}),
	} {
		if err := o.Check(""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestVRecordMayEndInItsLastText(t *testing.T) {
	o := with(t, keyAndName, options{RecordFormat: "V"})
	for data, want := range map[string]string{
		"00070000 F1F2 C1": `{"K":"12","N":"A"}`,
		"00060000 F1F2":    `{"K":"12","N":""}`,
		"00050000 F1":      "RECORD_LENGTH",
	} {
		if c := read(o, "", bytesOf(t, "", data)); c.err != nil || !strings.HasPrefix(c.text, want) {
			t.Errorf("%s: got %s, %v", data, c.text, c.err)
		}
	}
}
