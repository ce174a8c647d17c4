// Package drivers runs the same program against Millrace and PostgreSQL through each of several real drivers, and
// compares what it prints. Each logs in with a password, lists the columns of a view, and copies a row of every type by
// reading it and sending the values back as parameters.
package drivers
