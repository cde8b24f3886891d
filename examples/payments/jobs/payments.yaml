params: {SINCE: 2030-01-01}
steps:
  - name: schema
    script: {datasource: dw, file: schema.sql}

  - name: anything
    checkEmpty: {csv: {}}
    next: {1: end}

  - name: load
    settings: {MaxExceptionsAllowed: 100}
    read: {csv: {}}
    fields:
      AMOUNT: {type: decimal, format: "#.##0,00"}
      BOOKED: {type: date, format: dd.MM.yyyy}
    process:
      - filter: KIND != "test"
      - validate: {rule: AMOUNT >= 0, reason: negative amount}
    write:
      - table: {datasource: dw, name: payment}
    onSkip:
      - csv: {file: rejects.csv}

  - name: report
    report:
      datasource: dw
      query: |
        SELECT p.booked AS "Booked", a.holder AS "Holder", p.kind AS "Kind", p.amount AS "Amount"
        FROM payment p JOIN account a ON a.id = p.account
        WHERE p.booked >= <<SINCE>> ORDER BY p.id
      title: Payments since <<SINCE>>
      totals: [Amount]
      file: payments.pdf
