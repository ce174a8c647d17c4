// Package tpch keeps the 22 queries of the TPC-H benchmark as materialized views while rows come and go,
// and compares each with PostgreSQL's answer. The data is generated here, with few enough distinct values
// that every query has rows at a small size. It is not a TPC-H result.
package tpch
