package input_test

import (
	"fmt"
	"strings"
	"testing"

	"mdmbatch/input"
	"mdmbatch/record"
)

func readCSV(t testing.TB, text string, wanted ...string) contents {
	t.Helper()
	src := fileOf(text)
	src.Wanted = wanted
	return drain(t, input.Builtin()["csv"], src)
}

// table shows titles and rows as a|b/1|2, with ! before a rejected row.
func (c contents) table() string {
	if c.err != nil {
		return c.err.Error()
	}
	out := strings.Join(c.titles, "|")
	for i, row := range c.rows {
		out += "/"
		if c.rejects[c.lines[i]] != nil {
			out += "!"
		}
		out += strings.Join(row, "|")
	}
	return out
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	for name, text := range map[string]string{
		"clean":                  "Id,Name\n1,Ann\n2,Bo\n",
		"semicolon":              "Id;Name\n1;Ann\n2;Bo\n",
		"tab":                    "Id\tName\n1\tAnn\n2\tBo\n",
		"bar":                    "Id|Name\n1|Ann\n2|Bo\n",
		"sep":                    "sep=§\r\nId§Name\r\n1§\"Ann\"\r\n2§Bo\r\n",
		"sep saved again":        "\"sep=;\";\nId;Name\n1;Ann\n2;Bo\n",
		"BOM before a quote":     "\uFEFF\"Id\",Name\n1,Ann\n2,Bo\n",
		"all quoted":             "\"Id\";\"Name\"\n\"1\";\"Ann\" \n\"\";\"\"\n\"2\";\"Bo\"\n",
		"space after commas":     "Id, Name\n1, \"Ann\"\n2, Bo\n",
		"padded titles":          " Id ,Name \n1,Ann\n2,Bo\n",
		"empty rows":             "\n,\nId,Name\n\n1,Ann\n,,,\n , \n2,Bo\n,\n",
		"trailing everywhere":    "Id,Name,,\n1,Ann,,\n2,Bo\n",
		"trailing on the title":  "Id,Name,\n1,Ann\n2,Bo\n",
		"trailing on records":    "Id,Name\n1,Ann,\n2,Bo,\n",
		"heading":                "Customers\n\nId,Name\n1,Ann\n2,Bo\n",
		"padded heading":         "Customers;\nExported:;2025-01-31\n;\nId;Name\n1;Ann\n2;Bo\n",
		"heading with a comma":   "Customers, north\nId;Name\n1;Ann\n2;Bo\n",
		"heading that is a name": "Name\nId,Name\n1,Ann\n2,Bo\n",
		"comment":                "# made by export\nId,Name\n1,Ann\n2,Bo\n",
	} {
		for _, wanted := range [][]string{nil, {"NAME"}, {"person.id", "name", "FROM_A_VARIABLE"}, {"MISSING"}} {
			t.Run(fmt.Sprint(name, wanted), func(t *testing.T) {
				wantSame(t, readCSV(t, text, wanted...).table(), "Id|Name/1|Ann/2|Bo")
			})
		}
	}
}

func TestCSVRecords(t *testing.T) {
	for _, tc := range []struct{ name, text, wanted, want string }{
		{"quote in a bare field", "a,b,c,d\n7,pipe,12\",3.50", "", `a|b|c|d/7|pipe|12"|3.50`},
		{"line break in quotes", "a,b\n1,\"a\r\n\nb\r\"\n2,c", "", "a|b/1|a\r\n\nb\r/2|c"},
		{"line break in a title", "\"entity\nid\";b\n1;2", "ENTITY_ID", "entity\nid|b/1|2"},
		{"decimal commas", "a;b\n1,5;2,5\n3,5;4,5", "", "a|b/1,5|2,5/3,5|4,5"},
		{"comma in a title", "name, first;id\nAnn;1", "id", "name, first|id/Ann|1"},
		{"one column", "name\nname\nA;B\nC;D\n", "name", "name/name/A;B/C;D"},
		{"one column under a heading", "Party list\nid\nA1\nA2", "id", "id/A1/A2"},
		{"heading as wide as the title", "Customers,March\nid,name\n1,Ann", "id", "id|name/1|Ann"},
		{"comment as wide as the title", "# export, v2\nid,name\nA,Ann", "id", "id|name/A|Ann"},
		{"years as titles", "Sales\nid,2024\n1,5", "id", "id|2024/1|5"},
		{"untitled column", ",id\n0,7", "id", "_column1|id/0|7"},
		{"wanted name in a record", "key,label\n5,name\n6,x", "name", "key|label/5|name/6|x"},
		{"every record too wide", "a,b\nx,y,z\nu,v,w", "", "a|b/!x|y,z/!u|v,w"},
		{"no title line", "1,Ann\nB,Bo\nC,Cy", "id", "1|Ann/B|Bo/C|Cy"},
		{"a company named Total", "name,city,n\nTotal,Paris,1", "", "name|city|n/Total|Paris|1"},
		{"result file", "'=a,b,_record,_reason\n'=1+1,'x,3,'-bad", "", "=a|b|_record|_reason/=1+1|'x|3|-bad"},
		{"total in a result file", "a,b,_record\nTotal,,3", "", "a|b|_record/Total||3"},
		{"nothing but sep", "sep=;\n", "", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			wantSame(t, readCSV(t, tc.text, strings.Fields(tc.wanted)...).table(), tc.want)
		})
	}
}

func TestCSVRejectsOneRecord(t *testing.T) {
	for _, tc := range []struct{ text, code, values string }{
		{`"1","secret"y,z`, "BAD_QUOTE", `1|secret"y|z`},
		{"1,\"secret\r\nb\"y,z", "BAD_QUOTE", "1|secret\r\nb\"y|z"},
		{"1,secret", "FIELD_COUNT", "1|secret|"},
		{`1,secret,"b",c,d`, "FIELD_COUNT", "1|secret|b,c,d"},
		{"1,secret, John,", "FIELD_COUNT", "1|secret| John,"},
		{"1,\"secret\nb\",c,d", "FIELD_COUNT", "1|secret\nb|c,d"},
		{"id,n,m", "REPEATED_TITLE", "id|n|m"},
		{"Total,,12.50", "TOTAL_ROW", "Total||12.50"},
	} {
		t.Run(tc.text, func(t *testing.T) {
			c := readCSV(t, "id,n,m\n"+tc.text+"\n2,b,c\n", "id")
			wantSame(t, c.table(), "id|n|m/!"+tc.values+"/2|b|c")
			wantSame(t, c.lines, []int64{2, int64(3 + strings.Count(tc.text, "\n"))})
			wantSame(t, []string{c.rejects[2].Code, c.rejects[2].Text}, []string{tc.code, tc.text})
			wantMessage(t, c.rejects[2], "line 2 ")
		})
	}
}

func TestCSVFailsAsAWhole(t *testing.T) {
	for _, tc := range []struct{ name, text, message string }{
		{"open quote", "id,n\n1,\"secret\n2,b", "line 2 of in.txt opens a quote that never closes"},
		{"open quote in the title", "\"id,n\n1,secret", "line 1 of in.txt opens a quote"},
		{"open quote in a long file", "id,n\n1,\"x\n" + strings.Repeat("2,secret\n", record.MaxSize/8), "line 2 of in.txt opens a quote that does not close within 4 MiB"},
		{"quote closed by a later record", "id,n\n1,\"x\n2,secret\n3,\"c\"\n4,d", "line 2 of in.txt opens a quote that runs on"},
		{"bad quote in the title", "id,\"n\"x\n1,2", "the title line"},
		{"one title twice", "n,Id,ID\n1,a,b", "columns 2 and 3"},
		{"record above the title", "1,secret\nid,n\n2,b", "line 1 of in.txt looks like a record"},
		{"short record above the title", "1,secret\nid,n,m\n2,b,c", "line 1 of in.txt looks like a record"},
		{"id above the title", "1\nid\n2", "line 1 of in.txt looks like a record"},
		{"two delimiters", "a,b;c\n1,2;3", "input.delimiter"},
		{"bad bytes below a heading", "Heading\nid,pr\xe9nom\n1,a", "line 2 of in.txt holds bytes"},
		{"too many columns", strings.Repeat("a,", input.MaxColumns) + "a", "limit is 16384"},
	} {
		t.Run(tc.name, func(t *testing.T) { wantMessage(t, readCSV(t, tc.text, "id").err, tc.message) })
	}
}

func TestCSVDelimiterSetting(t *testing.T) {
	src := fileOf("sep=,\na,b;c\n1,2;3")
	src.Delimiter = ';'
	wantSame(t, drain(t, input.CSV, src).table(), "a,b|c/1,2|3")
	src.Delimiter = '"'
	wantMessage(t, drain(t, input.CSV, src).err, "input.delimiter")
}

func TestCSVWidestFile(t *testing.T) {
	titles := make([]string, input.MaxColumns)
	for i := range titles {
		titles[i] = fmt.Sprint("a_long_title_for_column_", i)
	}
	c := readCSV(t, strings.Join(titles, ";")+"\n"+strings.Repeat("1;", len(titles)-1)+"2", titles[9])
	wantSame(t, c.titles, titles)
	wantValues(t, c, []string{"2"})
}
