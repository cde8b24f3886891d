package template

import (
	"testing"

	"mdmbatch/record"
)

const persistEntity = `<?xml version="1.0" encoding="UTF-8"?>
<TCRMService>
  <RequestControl>
    <requestID><<requestId>></requestID>
    <DWLControl><requesterName><<requesterName>></requesterName><requesterLanguage>100</requesterLanguage></DWLControl>
  </RequestControl>
  <TCRMTx>
    <TCRMTxType>persistEntity</TCRMTxType>
    <TCRMTxObject>PersistEntityRequestBObj</TCRMTxObject>
    <TCRMObject><PersistEntityRequestBObj>
      <EntityId><<A>></EntityId><EntityType><<B>></EntityType><InstancePK><<V>></InstancePK>
    </PersistEntityRequestBObj></TCRMObject>
  </TCRMTx>
</TCRMService>`

func TestAppendAndCheckDoNotAllocate(t *testing.T) {
	rec, buf := row("100000000123", "Müller & \"Söhne\"\r"), make([]byte, 0, 4096)
	for _, text := range []string{persistEntity, `{"a":<<A>>,"b":<<B>>,"n":<<recordNo>>}`, "http://h/<<A>>?b=<<B>>"} {
		b := bind(t, text, sources, true)
		allocations := testing.AllocsPerRun(10, func() {
			if _, err := b.Append(buf, rec); err != nil || b.Check(rec) != nil {
				t.Fatal("the record is rejected")
			}
		})
		if allocations != 0 {
			t.Errorf("%.20s: %v allocations", text, allocations)
		}
	}
}

func BenchmarkRequest(b *testing.B) {
	bound, rec := bind(b, persistEntity, sources, false), row("100000000123", "Müller & Söhne")
	benchmark(b, "XML", bound, rec)
	request, _ := render(b, bound, rec)
	verbatim, err := Verbatim("A").Bind(sources, false)
	if err != nil {
		b.Fatal(err)
	}
	benchmark(b, "Verbatim", verbatim, row(request))
}

func benchmark(b *testing.B, name string, bound *Bound, rec *record.Record) {
	b.Run(name+"/Append", func(b *testing.B) {
		b.ReportAllocs()
		buf := make([]byte, 0, 4096)
		for b.Loop() {
			if _, err := bound.Append(buf, rec); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run(name+"/Check", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if err := bound.Check(rec); err != nil {
				b.Fatal(err)
			}
		}
	})
}
