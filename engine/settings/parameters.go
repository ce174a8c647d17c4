package settings

import "time"

type parameter struct {
	name, initial string
	domain        domain
	// parse is nil if the parameter is fixed.
	parse parser
	// reported says that the protocol announces it, and hidden that no list has it.
	reported, hidden bool
	// ofTransaction says that the value is not among these, but kept by the transaction.
	ofTransaction bool
	doc           string
}

// The parameters that describe the server, whose values come from Serving.
const (
	MaxConnections        = "max_connections"
	ReservedConnections   = "superuser_reserved_connections"
	AuthenticationTimeout = "authentication_timeout"
	SSL                   = "ssl"
)

var levels = oneOf(string(Serializable), string(RepeatableRead), string(ReadCommitted), string(ReadUncommitted))

// A parameter takes anyText of its domain only if PostgreSQL may, under every one of those values, do as Millrace does.
var parameters = []parameter{
	{name: "application_name", domain: text, parse: anyText, reported: true,
		doc: "The name under which pg_stat_activity shows the client."},
	{name: AuthenticationTimeout, initial: "1min", domain: seconds, doc: "How long a client may take to log in."},
	{name: "bytea_output", initial: "hex", domain: oneOf("escape", "hex"), parse: only("hex"),
		doc: "How bytea is written as text."},
	{name: "check_function_bodies", initial: "on", domain: boolean, parse: checkBodies,
		doc: "Whether a function's body must be valid when it is created. If off, one that is not fails as unsupported."},
	{name: "client_encoding", initial: "UTF8", domain: text, parse: clientEncoding, reported: true,
		doc: "The encoding of the client's text."},
	{name: "client_min_messages", initial: "notice", parse: minMessages,
		domain: oneOf("debug5", "debug4", "debug3", "debug2", "debug1", "log", "notice", "warning", "error"),
		doc:    "The least severe message that the client is sent."},
	{name: "DateStyle", initial: "ISO, MDY", domain: text, parse: dateStyle, reported: true,
		doc: "How dates and times are written and read."},
	{name: "default_table_access_method", initial: "heap", domain: text, parse: only("heap"),
		doc: "The access method of new tables. There is one."},
	{name: "default_tablespace", domain: text, parse: only(""), doc: "The tablespace of new tables. There is one."},
	{name: "default_transaction_deferrable", initial: "off", domain: boolean, parse: anyText,
		doc: "Whether a serializable reader waits until it cannot fail. None can."},
	{name: "default_transaction_isolation", initial: "read committed", domain: levels, parse: defaultIsolation,
		doc: "The isolation level of new transactions."},
	{name: "default_transaction_read_only", initial: "off", domain: boolean, parse: defaultReadOnly, reported: true,
		doc: "Whether new transactions are read-only."},
	{name: "default_with_oids", initial: "off", domain: boolean, parse: only("off"), hidden: true},
	{name: "escape_string_warning", initial: "on", domain: boolean, parse: anyText,
		doc: "Whether to warn of a backslash that escapes in an ordinary string. None does."},
	{name: "extra_float_digits", initial: "1", domain: integer(-15, 3), parse: only("1", "2", "3"),
		doc: "Above zero, a float is written with the fewest digits that read back exactly."},
	{name: "idle_in_transaction_session_timeout", initial: "0", domain: milliseconds,
		parse: duration(func(v *Values) *time.Duration { return &v.IdleInTransactionTimeout }),
		doc:   "How long a client may be idle in a transaction before it is disconnected. Zero is for ever."},
	{name: "idle_session_timeout", initial: "0", domain: milliseconds,
		parse: duration(func(v *Values) *time.Duration { return &v.IdleSessionTimeout }),
		doc:   "How long a client may be idle outside a transaction before it is disconnected. Zero is for ever."},
	{name: "in_hot_standby", initial: "off", domain: boolean, reported: true, doc: "Whether the server is a replica."},
	{name: "integer_datetimes", initial: "on", domain: boolean, reported: true,
		doc: "Whether times are whole microseconds."},
	{name: "IntervalStyle", initial: "postgres", parse: only("postgres"), reported: true,
		domain: oneOf("postgres", "postgres_verbose", "sql_standard", "iso_8601"), doc: "How intervals are written."},
	{name: "is_superuser", initial: "on", domain: boolean, reported: true, hidden: true},
	{name: "jit", initial: "off", domain: boolean, parse: anyText,
		doc: "Whether a query may be compiled to machine code. None is."},
	{name: "lc_collate", initial: "C", domain: text, doc: "The order of text."},
	{name: "lc_ctype", initial: "C", domain: text, doc: "The locale that classifies characters."},
	{name: "lock_timeout", initial: "0", domain: milliseconds,
		parse: duration(func(v *Values) *time.Duration { return &v.LockTimeout }),
		doc:   "How long a statement may wait for a lock. Zero is for ever."},
	{name: MaxConnections, initial: "0", domain: integer(0, 262143), doc: "How many clients may be connected."},
	{name: "max_identifier_length", initial: "63", domain: integer(63, 63), doc: "The most bytes in a name."},
	{name: "max_index_keys", initial: "32", domain: integer(32, 32),
		doc: "The most columns that a client should expect in an index."},
	{name: "password_encryption", initial: "scram-sha-256", domain: oneOf("md5", "scram-sha-256"),
		parse: only("scram-sha-256"), doc: "How passwords are stored."},
	{name: "restrict_nonsystem_relation_kind", domain: text, parse: restrictedKinds,
		doc: "The kinds of relation that queries may not read: view, and foreign-table for sources."},
	{name: RoleParameter, initial: NoRole, domain: text, hidden: true},
	{name: "row_security", initial: "on", domain: boolean, parse: anyText,
		doc: "Whether policies filter rows or fail the query. No table has one."},
	{name: "search_path", initial: `"$user", public`, domain: text, parse: searchPath,
		doc: "The schemas in which names are looked up."},
	{name: "server_encoding", initial: "UTF8", domain: text, reported: true, doc: "The encoding of stored text."},
	{name: "server_version", initial: "15.0", domain: text, reported: true,
		doc: "The version of PostgreSQL that Millrace answers as."},
	{name: "server_version_num", initial: "150000", domain: integer(150000, 150000), doc: "server_version as a number."},
	{name: SessionParameter, domain: text, reported: true, hidden: true},
	{name: SSL, initial: "off", domain: boolean, doc: "Whether the server offers TLS."},
	{name: "standard_conforming_strings", initial: "on", domain: boolean, parse: only("on"), reported: true,
		doc: "Whether a backslash in an ordinary string is just that."},
	{name: "statement_timeout", initial: "0", domain: milliseconds,
		parse: duration(func(v *Values) *time.Duration { return &v.StatementTimeout }),
		doc:   "How long a statement may run. Zero is for ever."},
	{name: ReservedConnections, initial: "0", domain: integer(0, 262143),
		doc: "How many of max_connections only superusers may take."},
	{name: "synchronize_seqscans", initial: "off", domain: boolean, parse: anyText,
		doc: "Whether a scan may start where another is. None does."},
	{name: "synchronous_commit", initial: "on", parse: anyText,
		domain: oneOf("local", "remote_write", "remote_apply", "on", "off"),
		doc:    "Whether a commit must be on disk before it returns. Every one is."},
	{name: "TimeZone", initial: "UTC", domain: text, parse: timeZone, reported: true,
		doc: "The zone in which times are written and read."},
	{name: "transaction_isolation", domain: levels, ofTransaction: true,
		doc: "The isolation level of this transaction."},
	{name: "transaction_read_only", domain: boolean, ofTransaction: true,
		doc: "Whether this transaction is read-only."},
	{name: "xmloption", initial: "content", domain: oneOf("content", "document"), parse: anyText,
		doc: "How text is read as XML. There is no such type."},
}
