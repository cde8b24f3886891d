package submitter

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"mdmbatch/config"
)

func response(code, errors, object string) string {
	return `<TCRMService><ResponseControl><ResultCode>` + code + `</ResultCode></ResponseControl><TxResponse><TxResult><ResultCode>` + code +
		`</ResultCode>` + errors + `</TxResult><ResponseObject>` + object + `</ResponseObject></TxResponse></TCRMService>`
}

func within(name string, content ...string) string {
	return "<" + name + ">" + strings.Join(content, "") + "</" + name + ">"
}

func envelope(content ...string) string {
	return `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Header/>` + within("s:Body", content...) + `</s:Envelope>`
}

func soapFault(detail string) string {
	return within("s:Fault", "<faultcode>s:Server</faultcode><faultstring>it broke</faultstring>", within("detail", detail))
}

const (
	compositeRoot = "DWLCompositeServiceResponse"
	fullError     = `<DWLError><Detail>row 7</Detail><ErrorMessage>Too long.</ErrorMessage><ErrorType>FVERR</ErrorType>` +
		`<ReasonCode>9</ReasonCode><Throwable>java.sql.SQLException: -302</Throwable></DWLError>`
	fullErrorText = "9 FVERR: Too long. Detail: row 7. Throwable: java.sql.SQLException: -302"
)

func TestShapesOfAReply(t *testing.T) {
	good, bad := response("SUCCESS", "", ""), response("FATAL", fullError, "")
	const goodJSON = `{"ResponseControl":{"ResultCode":"SUCCESS"}}`
	for _, c := range []struct {
		name, body     string
		category       Category
		code, inReason string
	}{
		{"detail and throwable", bad, Failed, "9", fullErrorText},
		{"composite", within(compositeRoot, "<GlobalFields/>", good, good), Succeeded, "", ""},
		{"composite with a root of its own", within("Responses", good, good), Succeeded, "", ""},
		{"composite rolled back", within(compositeRoot, good, bad), Failed, "9", "Too long"},
		{"composite with a root of its own rolled back", within("Responses", good, bad), Failed, "9", "Too long"},
		{"composite with a silent response", within(compositeRoot, "<TCRMService/>", good), InDoubt, "UNKNOWN_RESULT_CODE", ""},
		{"composite that ends in a silent response", within(compositeRoot, good, "<TCRMService/>"), InDoubt, "UNKNOWN_RESULT_CODE", ""},
		{"composite with something else", within(compositeRoot, good, "<Error/>"), InDoubt, "UNKNOWN_RESULT_CODE", ""},
		{"composite in JSON", `{"` + compositeRoot + `":{"TCRMService":[` + goodJSON + `,` + goodJSON + `]}}`, Succeeded, "", ""},
		{"both codes", strings.Replace(bad, "FATAL", "SUCCESS", 1), InDoubt, "MIXED_RESULT_CODES", "Too long"},
		{"WARNING and FATAL", strings.Replace(bad, "FATAL", "WARNING", 1), InDoubt, "MIXED_RESULT_CODES", ""},
		{"SOAP", envelope(good), Succeeded, "", ""},
		{"SOAP named by its operation", envelope(strings.ReplaceAll(good, "TCRMService", "AddPartyResponse")), Succeeded, "", ""},
		{"SOAP with a wrapper", envelope(within("processResponse", good)), Succeeded, "", ""},
		{"SOAP FATAL", envelope(bad), Failed, "9", "Too long"},
		{"SOAP composite", envelope(within("processResponse", within(compositeRoot, good, bad))), Failed, "9", ""},
		{"SOAP wrapper with both codes", envelope(within("processResponse", strings.Replace(bad, "FATAL", "SUCCESS", 1))), InDoubt, "MIXED_RESULT_CODES", ""},
		{"SOAP with two bodies", envelope(good, bad), InDoubt, "MIXED_RESULT_CODES", ""},
		{"SOAP header", within("Envelope", within("Header", good), "<Body/>"), InDoubt, "NO_RESULT_CODE", ""},
		{"fault", envelope(soapFault("")), InDoubt, "SOAP_FAULT", "it broke"},
		{"fault with a FATAL", envelope(soapFault(within("ProcessingFault", bad))), Failed, "9", "Too long"},
		{"fault with a SUCCESS", envelope(soapFault(good)), InDoubt, "UNKNOWN_RESULT_CODE", ""},
		{"fault beside a SUCCESS", envelope(good, soapFault("")), InDoubt, "UNKNOWN_RESULT_CODE", ""},
		{"fault with no envelope", within("Fault", good), InDoubt, "NO_RESULT_CODE", ""},
		{"SUCCESS echoed in a FATAL", response("FATAL", fullError, good), Failed, "9", ""},
		{"FATAL echoed in a SUCCESS", response("SUCCESS", "", response("FATAL", "", "")), Succeeded, "", ""},
		{"SUCCESS echoed in an error", within("error", "<text>no</text>", good), InDoubt, "UNKNOWN_RESULT_CODE", ""},
		{"SUCCESS echoed in a request", within("TCRMService", good), InDoubt, "NO_RESULT_CODE", ""},
		{"SUCCESS echoed in JSON", `{"error":"no","record":` + goodJSON + `}`, InDoubt, "UNKNOWN_RESULT_CODE", ""},
		{"response echoed in JSON", `{"record":{"TCRMService":` + goodJSON + `},"error":"no"}`, InDoubt, "UNKNOWN_RESULT_CODE", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			expectReply(t, submitOne(openHTTP(t, targetAt(answering(t, rawReply(200, c.body))))), c.category, c.code, c.inReason)
			expectScanLikeParser(t, []byte(c.body))
		})
	}
}

func TestSOAPFaultIsNoSuccessByStatus(t *testing.T) {
	target := targetAt(answering(t, rawReply(200, envelope(soapFault("")))))
	target.Categorizer = config.ByStatus
	expectReply(t, submitOne(openHTTP(t, target)), InDoubt, "SOAP_FAULT", "it broke")
}

func TestWarningsOfASuccess(t *testing.T) {
	const id = "<PartyId>5</PartyId>"
	for body, want := range map[string]string{
		response("SUCCESS", "<DWLError/>", id):                                          "",
		response("WARNING", "", id):                                                     "the target answered WARNING without a DWLError",
		response("WARNING", fullError, id+within("DWLStatus", fullError)):               fullErrorText,
		envelope(response("SUCCESS", "", id+within("DWLStatus", fullError))):            fullErrorText,
		response("SUCCESS", within("DWLError", within("ErrorMessage", "hunter2")), id):  "****",
		response("WARNING", within("DWLError", within("ErrorMessage", "\x00\xff")), id): "the target answered WARNING without a DWLError",
	} {
		target := targetAt(answering(t, rawReply(200, body)))
		target.User, target.Password, target.Capture = "ann", "hunter2", []string{"PartyId"}
		reply := submitOne(openHTTP(t, target))
		if reply.Category != Succeeded || reply.Warning != want || !slices.Equal(reply.Captured, []string{"5"}) {
			t.Errorf("%s: got %+v, want the warning %q", body, reply, want)
		}
	}
}

func TestEncodingOfAReply(t *testing.T) {
	declaring := func(name string) string { return `<?xml version="1.0" encoding="` + name + `"?>` }
	for _, c := range []struct {
		charset, prolog string
		bytes           encoding.Encoding
		name            string
	}{
		{"ISO-8859-1", "", charmap.ISO8859_1, "Müller"},
		{`"windows-1251"`, `<?xml version="1.0"?>`, charmap.Windows1251, "Иванов"},
		{"ISO-8859-1", declaring("UTF-8"), charmap.ISO8859_1, "Müller"},
		{"ISO-8859-1", declaring("ISO-8859-2"), charmap.ISO8859_2, "Dvořák"},
		{"ISO-8859-1", "", unicode.UTF8, "Müller"},
		{"Shift_JIS", "", japanese.ShiftJIS, "山田"},
		{"ISO-2022-JP", "", japanese.ISO2022JP, "山田"},
		{"IBM037", declaring("IBM037"), charmap.CodePage037, "Müller"},
		{"UTF-16", declaring("UTF-16"), unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "Müller"},
		{"UTF-16BE", "", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "Müller"},
		{"no-such", "", unicode.UTF8, "Müller"},
	} {
		body, err := c.bytes.NewEncoder().String(c.prolog + response("SUCCESS", "", within("Name", c.name)))
		if err != nil {
			t.Fatal(err)
		}
		target := targetAt(answering(t, rawReply(200, body, "Content-Type: text/xml; Charset="+c.charset)))
		target.Capture = []string{"Name"}
		if reply := submitOne(openHTTP(t, target)); reply.Category != Succeeded || !slices.Equal(reply.Captured, []string{c.name}) {
			t.Errorf("%s %s: got %+v", c.charset, c.prolog, reply)
		}
	}
}

func TestWrappedSuccessIsReadWithoutAllocating(t *testing.T) {
	good := response("SUCCESS", "", "")
	body, contentType := []byte(envelope(within(compositeRoot, good, good))), []byte("text/xml; charset=ISO-8859-1")
	if n := testing.AllocsPerRun(10, func() { readContent(inUTF8(body, contentType), nil) }); n != 0 {
		t.Errorf("got %v allocations", n)
	}
}
