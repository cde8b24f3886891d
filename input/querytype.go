package input

// QueryType is the name of the type that reads the rows of a query.
const QueryType = "db"
