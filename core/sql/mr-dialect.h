/* How a technology spells checked expressions, so that they keep their meaning there. */
#pragma once

#include "sql/mr-expr.h"

typedef struct _MrDialect MrDialect;

/* On SQLite, values within a statement have the *working form*:
 *   boolean, integer   INTEGER
 *   float              REAL
 *   decimal            INTEGER if whole and within 64 bits; else REAL if it has at most 15
 *                      significant digits; else TEXT, without trailing zeros
 *   bytes              BLOB
 *   the rest           TEXT, in the canonical spelling of mr-value.h
 * Equal values have equal forms, so =, GROUP BY, DISTINCT and indexes need no help. Order does, for
 * intervals and for decimals that may be TEXT. Work tables hold the working form; users' tables
 * hold the *stored form*, where a decimal declared wider than 15 digits is always TEXT with its
 * full scale and any other is always a number. */
const MrDialect *mr_dialect_sqlite (void);

/* On PostgreSQL the working form is boolean, bigint, numeric (at any scale), float8, text, bytea,
 * date, time, timestamp, timestamptz, uuid and interval; json is its text. A column may also be a
 * narrower integer, a varchar, or have any deterministic collation: the dialect widens it or adds
 * COLLATE "C" where that matters. The session has the context's time zone, and the defaults of
 * standard_conforming_strings, DateStyle, IntervalStyle, bytea_output and extra_float_digits. */
const MrDialect *mr_dialect_postgresql (void);

/* On MariaDB it is 0 or 1, BIGINT, DECIMAL (with a scale of 30 where that is free), DOUBLE, text in
 * utf8mb4_nopad_bin (json and uuid too), binary strings, DATE, TIME(6) and DATETIME(6), which is in
 * UTC for a timestamptz. Columns must be printed in that form. No expression gives an interval. The
 * session has that collation, ANSI_QUOTES and NO_BACKSLASH_ESCAPES. */
const MrDialect *mr_dialect_mariadb (void);

/* Only conditions on integers and dates, and IS NULL, which mean the same on every product. They
 * can stand in WHERE, but are not values. */
const MrDialect *mr_dialect_odbc (void);

/* Returns: @dialect for a context whose time zone is @zone (NULL: UTC). Where a database cannot be
 * told the zone, it supports more in UTC. */
const MrDialect *mr_dialect_for_zone (const MrDialect *dialect, const char *zone);

typedef struct
{
  const MrDialect *dialect;
  /* Appends the SQL of a column, in a form that needs no brackets. */
  void (*append_column) (gpointer data, const MrExpr *column, GString *out);
  gpointer data;
} MrPrinter;

/* A parameter is printed as :name, which each driver binds in its own way. */
void mr_print_expr (const MrPrinter *printer, const MrExpr *expr, GString *out);
/* The same, in brackets unless it can stand beside any operator without. */
void mr_print_operand (const MrPrinter *printer, const MrExpr *expr, GString *out);
/* The same, in brackets unless it can stand beside AND without. */
void mr_print_conjunct (const MrPrinter *printer, const MrExpr *expr, GString *out);
/* The terms after ORDER BY, from an array of MrOrder. */
void mr_print_order (const MrPrinter *printer, const GArray *order, GString *out);

/* Whether @dialect gives @expr its proper meaning. If not, it must be evaluated elsewhere. */
gboolean mr_dialect_supports (const MrDialect *dialect, const MrExpr *expr);
const char *mr_dialect_get_name (const MrDialect *dialect);

void mr_dialect_append_name (const MrDialect *dialect, const char *name, GString *out);
/* Returns: (transfer full): @name in quotes. */
char *mr_dialect_quote_name (const MrDialect *dialect, const char *name);
/* Returns: (transfer full): @text as a string literal. */
char *mr_dialect_quote_text (const MrDialect *dialect, const char *text);

/* A server has no function that raises an error, so a dialect provokes one that quotes its message.
 * Returns: (transfer full) (nullable): that message, if @server_message holds one. */
char *mr_dialect_find_failure (const char *server_message);
/* On MariaDB a message that depends on the row is this name: select the variable to get it. */
#define MR_DIALECT_FAILURE_VARIABLE "@mr_failure"
