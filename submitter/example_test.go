package submitter_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"mdmbatch/config"
	"mdmbatch/submitter"
)

func ExampleHTTP() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<TCRMService><ResponseControl><ResultCode>FATAL</ResultCode></ResponseControl>
			<TxResponse><TxResult><DWLError><ReasonCode>4711</ReasonCode></DWLError></TxResult></TxResponse></TCRMService>`)
	}))
	defer server.Close()

	s, err := submitter.HTTP(submitter.Target{
		Submitter:   config.Submitter{URL: server.URL, Method: "PUT", Timeout: time.Minute, MaxNumber: 1},
		ContentType: "application/xml",
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer s.Close()
	reply := s.Submit(&submitter.Request{Body: []byte("<TCRMService/>")})
	fmt.Println(reply.Status, reply.Category == submitter.Failed, reply.Code())
	// Output: 200 true 4711
}
