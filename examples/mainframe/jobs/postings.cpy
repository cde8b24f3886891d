      * THE DAY'S POSTINGS: A HEADER, DETAILS AND A TRAILER. RECFM=FB.
       01  POSTING-RECORD.
           05  RECORD-TYPE             PIC X.
           05  DTL.
               10  POSTING-ID          PIC 9(8)      COMP.
               10  ACCOUNT             PIC X(10).
               10  HOLDER              PIC X(24).
               10  AMOUNT              PIC S9(9)V99  COMP-3.
               10  REVERSED            PIC X.
                   88  IS-REVERSED     VALUE 'Y'.
               10  FILLER              PIC X(4).
           05  HDR REDEFINES DTL.
               10  BRANCH              PIC X(12).
               10  BUSINESS-DAY        PIC 9(8).
               10  FILLER              PIC X(29).
           05  TRL REDEFINES DTL.
               10  TRL-COUNT           PIC 9(7).
               10  TRL-AMOUNT          PIC S9(11)V99 COMP-3.
               10  FILLER              PIC X(35).
