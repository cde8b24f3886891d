steps:
  - name: schema
    script:
      datasource: dw
      sql: |
        CREATE TABLE IF NOT EXISTS posting (
          posting_id INTEGER PRIMARY KEY, day TEXT, account TEXT, holder TEXT,
          amount TEXT NOT NULL -- SQLite has no exact decimal
        )

  - name: load
    read:
      copybook:
        layout: postings.cpy
        encoding: cp037
        segments: {HDR: "^H", DTL: "^D", TRL: "^T"}
    control: {header: HDR, trailer: TRL, count: TRL_COUNT, totals: {AMOUNT: TRL_AMOUNT}}
    fields:
      REVERSED: {type: boolean, encode: [Y, N]}
    process:
      - filter: not REVERSED
      - set: {DAY: header.BUSINESS_DAY}
    write:
      - table: {datasource: dw, name: posting}
    after:
      set: {job.branch: header.BRANCH, job.day: header.BUSINESS_DAY}

  - name: report
    report:
      datasource: dw
      query: |
        SELECT account AS "Account", holder AS "Holder", amount AS "Amount"
        FROM posting WHERE day = <<job.day>> ORDER BY posting_id
      title: Postings of <<job.branch>>, <<job.day>>
      totals: [Amount]
      file: postings.html
