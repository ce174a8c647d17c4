CREATE TABLE region (r_regionkey int PRIMARY KEY, r_name text);
CREATE TABLE nation (n_nationkey int PRIMARY KEY, n_name text, n_regionkey int);
CREATE TABLE supplier (
  s_suppkey int PRIMARY KEY, s_name text, s_address text, s_nationkey int, s_phone text, s_acctbal numeric(12,2), s_comment text);
CREATE TABLE customer (
  c_custkey int PRIMARY KEY, c_name text, c_address text, c_nationkey int, c_phone text, c_acctbal numeric(12,2),
  c_mktsegment text, c_comment text);
CREATE TABLE part (
  p_partkey int PRIMARY KEY, p_name text, p_mfgr text, p_brand text, p_type varchar(25), p_size int, p_container text);
CREATE TABLE partsupp (
  ps_partkey int, ps_suppkey int, ps_availqty int, ps_supplycost numeric(12,2), PRIMARY KEY (ps_partkey, ps_suppkey));
CREATE TABLE orders (
  o_orderkey int PRIMARY KEY, o_custkey int, o_orderstatus char(1), o_totalprice numeric(12,2), o_orderdate date,
  o_orderpriority text, o_shippriority int, o_comment text);
CREATE TABLE lineitem (
  l_orderkey int, l_linenumber int, l_partkey int, l_suppkey int, l_quantity numeric(12,2), l_extendedprice numeric(12,2),
  l_discount numeric(12,2), l_tax numeric(12,2), l_returnflag char(1), l_linestatus char(1), l_shipdate date,
  l_commitdate date, l_receiptdate date, l_shipinstruct text, l_shipmode char(10), PRIMARY KEY (l_orderkey, l_linenumber));

INSERT INTO region VALUES (0, 'AMERICA'), (1, 'EUROPE');
INSERT INTO nation VALUES (0, 'BRAZIL', 0), (1, 'CANADA', 0), (2, 'FRANCE', 1), (3, 'GERMANY', 1);
