<CreditLimit>
  <CustomerNo><<CUSTOMER_NO>></CustomerNo>
  <Amount currency="<<CURRENCY>>"><<LIMIT>></Amount>
</CreditLimit>
