/* Finds statement ends and :name parameters in SQL for a server, outside its quotes and comments.
 */
#pragma once

#include <glib.h>

/* Beyond standard SQL, in which a backslash in '…' is an ordinary character. */
typedef enum
{
  MR_SQL_STANDARD = 0,
  MR_SQL_DOLLAR_QUOTES = 1 << 0,  /* $tag$…$tag$ */
  MR_SQL_ESCAPE_STRINGS = 1 << 1, /* E'it\'s' */
  MR_SQL_NESTED_COMMENTS = 1 << 2,
  MR_SQL_BACKTICKS = 1 << 3,     /* `name` */
  MR_SQL_HASH_COMMENTS = 1 << 4, /* # starts a comment, and -- does only before a space */
  MR_SQL_POSTGRESQL = MR_SQL_DOLLAR_QUOTES | MR_SQL_ESCAPE_STRINGS | MR_SQL_NESTED_COMMENTS,
  MR_SQL_MARIADB = MR_SQL_BACKTICKS | MR_SQL_HASH_COMMENTS,
} MrSqlRules;

/* Returns: (transfer full): the statements of @sql, without the comments before them or their
 * semicolons. A semicolon within brackets, or within the BEGIN … END of a CREATE or of a BEGIN NOT
 * ATOMIC, ends nothing. */
GStrv mr_sql_split (const char *sql, MrSqlRules rules);

/* Appends what stands in for the parameter @name: a placeholder, or its value. */
typedef gboolean (*MrSqlParameterFunc) (const char *name, GString *out, gpointer data,
                                        GError **error);

/* Returns: (transfer full): @sql with each :name replaced by @func, in order. A ::cast, a label:
 * and a slice[1:n] are not parameters. NULL if @func fails. */
char *mr_sql_replace_parameters (const char *sql, MrSqlRules rules, MrSqlParameterFunc func,
                                 gpointer data, GError **error);

/* Whether @statement, as split, starts with the word @keyword in any letter case. */
gboolean mr_sql_starts_with (const char *statement, const char *keyword);

/* Returns: (transfer full) (nullable): the first "name" in @sql, with its quotes, that has more
 * than
 * @most bytes. */
char *mr_sql_find_long_name (const char *sql, MrSqlRules rules, gsize most);

/* Returns: (transfer full): @sql with each table that is a key of @tables, spelt just so after
 * FROM, JOIN, INTO or the like, replaced by its value. Tables in a list after a comma are not
 * found. */
char *mr_sql_replace_tables (const char *sql, MrSqlRules rules, GHashTable *tables);
