<?xml version="1.0" encoding="UTF-8"?>
<TCRMService xmlns="http://www.ibm.com/mdm/schema">
  <RequestControl>
    <requestID><<requestId>></requestID>
    <DWLControl>
      <requesterName><<requesterName>></requesterName>
      <requesterLanguage>100</requesterLanguage>
    </DWLControl>
  </RequestControl>
  <TCRMInquiry>
    <InquiryType>getPartyBasic</InquiryType>
    <InquiryParam>
      <tcrmParam name="PartyId"><<CONT_ID>></tcrmParam>
    </InquiryParam>
  </TCRMInquiry>
</TCRMService>
