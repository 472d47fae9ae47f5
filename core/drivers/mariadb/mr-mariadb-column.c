/* From a user's column to the working form and back, with nothing changed on the way. */
#include "drivers/mariadb/mr-mariadb-types.h"

#include "base/mr-decimal.h"

#define MICROSECOND_DIGITS 6

static gboolean
is_whole (MrKind kind)
{
  return kind == MR_KIND_BOOLEAN || kind == MR_KIND_INTEGER;
}

/* Whether the working form of @held is that of @wanted too, for the values that both have. */
static gboolean
is_same_form (MrKind held, MrKind wanted)
{
  switch (wanted)
    {
    case MR_KIND_BOOLEAN:
    case MR_KIND_INTEGER:
      return is_whole (held);
    case MR_KIND_DECIMAL:
      return is_whole (held) || held == wanted;
    case MR_KIND_TEXT:
    case MR_KIND_JSON:
      return held == MR_KIND_TEXT || held == MR_KIND_JSON || held == MR_KIND_UUID;
    case MR_KIND_TIMESTAMP:
    case MR_KIND_TIMESTAMPTZ:
      return held == MR_KIND_TIMESTAMP || held == MR_KIND_TIMESTAMPTZ;
    default:
      return held == wanted;
    }
}

/* The working form of the column's own type. A cast to CHAR takes the session's collation. */
static char *
read_native (const MrMariadbNative *native, const char *sql)
{
  switch (native->family)
    {
    case MR_MARIADB_INTEGER:
    case MR_MARIADB_DECIMAL:
      return native->zerofill ? mr_mariadb_cast (sql, native->type) : g_strdup (sql);
    case MR_MARIADB_BIT:
      return g_strdup_printf ("CAST(%s AS %s)", sql, native->size < 64 ? "SIGNED" : "UNSIGNED");
    case MR_MARIADB_DOUBLE:
      return native->fraction >= 0 || native->zerofill ? mr_mariadb_cast (sql, native->type)
                                                       : g_strdup (sql);
    case MR_MARIADB_CHAR:
    case MR_MARIADB_TEXT:
      if (native->type.kind != MR_KIND_JSON && g_str_equal (native->collation, MR_MARIADB_BYTEWISE))
        return g_strdup (sql);
      return mr_mariadb_cast (sql, mr_type_of (MR_KIND_TEXT));
    case MR_MARIADB_ENUM:
    case MR_MARIADB_SET:
    case MR_MARIADB_PACKED:
      return mr_mariadb_cast (sql, mr_type_of (MR_KIND_TEXT));
    case MR_MARIADB_YEAR:
    case MR_MARIADB_FLOAT:
      return mr_mariadb_cast (sql, native->type);
    case MR_MARIADB_GEOMETRY:
      return g_strdup_printf ("CONCAT(%s)", sql);
    default:
      return g_strdup (sql);
    }
}

static gboolean
needs_cast (const MrMariadbNative *native, const MrColumn *column)
{
  return native->family == MR_MARIADB_UNKNOWN
         || !is_same_form (native->type.kind, column->type.kind);
}

char *
mr_mariadb_read_column (const MrDatastore *table, const MrColumn *column, const char *sql,
                        gboolean *out_plain)
{
  MrMariadbNative native = mr_mariadb_get_native (column);
  g_autofree char *own = read_native (&native, sql);
  /* It may have been adopted, with any collation, or as a FLOAT. */
  gboolean doubtful = column->native == NULL && !table->is_shaped && g_str_equal (own, sql)
                      && (native.family == MR_MARIADB_TEXT || native.family == MR_MARIADB_DOUBLE);
  char *read = doubtful || needs_cast (&native, column) ? mr_mariadb_cast (own, column->type)
                                                        : g_strdup (own);

  if (out_plain != NULL)
    *out_plain = g_str_equal (read, sql);
  return read;
}

/* An ENUM is ordered by its numbers, but compared as text. A CHAR is padded in its index, even
 * where its collation compares without padding. */
gboolean
mr_mariadb_has_own_order (const MrDatastore *table, const MrColumn *column)
{
  MrMariadbNative native = mr_mariadb_get_native (column);

  if (native.family == MR_MARIADB_CHAR && strstr (native.collation, "_nopad_") != NULL)
    return FALSE;
  return column->native != NULL && native.type.kind == column->type.kind
         && (native.family == MR_MARIADB_PACKED
             || ((native.family == MR_MARIADB_CHAR || native.family == MR_MARIADB_TEXT)
                 && !g_str_equal (native.collation, MR_MARIADB_BYTEWISE)));
}

/* Arithmetic on an unsigned integer cannot go below zero, and that on a signed one past 64 bits. */
char *
mr_mariadb_widen_column (const MrColumn *column, const char *sql)
{
  MrMariadbNative native = mr_mariadb_get_native (column);

  if ((native.family != MR_MARIADB_INTEGER && native.family != MR_MARIADB_BIT)
      || (!native.is_unsigned && column->type.kind != MR_KIND_DECIMAL)
      || !mr_kind_is_number (column->type.kind))
    return NULL;
  return mr_mariadb_cast (sql, column->type);
}

/* Returns: a false condition that fails the statement. The server keeps 128 bytes of the text. */
static char *
raise_misfit (const MrDatastore *table, const MrColumn *column, const char *verb, const char *value,
              const char *place)
{
  g_autofree char *start =
      g_strdup_printf (MR_MARIADB_RAISED "%s.%s %s '", table->object.name, column->name, verb);
  g_autofree char *literal = mr_mariadb_quote_text (start);

  return g_strdup_printf ("CAST(CONCAT(%s, COALESCE(CAST(%s AS CHAR), 'NULL'), ''''%s) AS SIGNED)",
                          literal, value, place);
}

/* Returns: more arguments for CONCAT(), which name the row of @alias by its key. */
static char *
name_row (const MrDatastore *table, const char *alias)
{
  g_auto (GStrv) key = mr_datastore_dup_key (table);
  GString *sql = g_string_new (NULL);

  for (guint i = 0; key[i] != NULL; i++)
    {
      g_autofree char *label = g_strdup_printf ("%s%s = ", i == 0 ? " where " : ", ", key[i]);
      g_autofree char *literal = mr_mariadb_quote_text (label);
      g_autofree char *name = mr_mariadb_quote_name (key[i]);

      g_string_append_printf (sql, ", %s, QUOTE(CAST(%s.%s AS CHAR))", literal, alias, name);
    }
  return g_string_free (sql, FALSE);
}

/* Returns: (nullable): a condition that holds if @sql, which is not NULL, is of the column's type.
 */
static char *
test_read (const MrDatastore *table, const MrColumn *column, const char *sql)
{
  MrMariadbNative native = mr_mariadb_get_native (column);
  g_autofree char *read = mr_mariadb_read_column (table, column, sql, NULL);
  MrKind kind = column->type.kind;

  if (column->native == NULL)
    return NULL;
  if (kind == MR_KIND_BOOLEAN)
    return g_strdup_printf ("%s IN (0, 1)", sql);
  if (kind == MR_KIND_TIME)
    return g_strdup_printf ("TIME_TO_SEC(%s) >= 0 AND TIME_TO_SEC(%s) < 86400", read, read);
  /* A date with a zero in it has no day number, and the year 1 starts with day 366. */
  if (kind == MR_KIND_DATE && needs_cast (&native, column))
    return g_strdup_printf ("TO_DAYS(%s) > 365 AND %s = CAST(%s AS DATETIME(6))", read, read, sql);
  if (kind == MR_KIND_DATE || kind == MR_KIND_TIMESTAMP || kind == MR_KIND_TIMESTAMPTZ)
    return g_strdup_printf ("TO_DAYS(%s) > 365", read);
  if ((kind == MR_KIND_INTEGER || kind == MR_KIND_DECIMAL) && needs_cast (&native, column))
    return g_strdup_printf ("%s = CAST(%s AS DECIMAL(65,30))", read, sql);
  return NULL;
}

char *
mr_mariadb_check_columns (const MrDatastore *table, const GPtrArray *columns, const char *alias)
{
  g_autoptr (GString) sql = g_string_new (NULL);
  g_autofree char *prefix = alias[0] == '"' ? g_strdup (alias) : mr_mariadb_quote_name (alias);
  g_autofree char *place = name_row (table, prefix);

  for (guint i = 0; i < columns->len; i++)
    {
      const MrColumn *column = columns->pdata[i];
      g_autofree char *name = mr_mariadb_quote_name (column->name);
      g_autofree char *value = g_strconcat (prefix, ".", name, NULL);
      g_autofree char *test = test_read (table, column, value);
      g_autofree char *verb = NULL;
      g_autofree char *raise = NULL;

      if (test == NULL)
        continue;
      verb = g_strdup_printf ("is no %s but", mr_kind_get_name (column->type.kind));
      raise = raise_misfit (table, column, verb, value, place);
      g_string_append_printf (sql, "%sIF(ISNULL(%s) OR %s, TRUE, %s)", sql->len > 0 ? " AND " : "",
                              value, test, raise);
    }
  return sql->len > 0 ? g_strdup (sql->str) : NULL;
}

/* The server would take a member in another letter case or order, or by its number. */
static char *
test_member (const MrColumn *column, gboolean is_set, const char *sql)
{
  g_auto (GStrv) members = mr_mariadb_list_members (column->native);
  GString *test = g_string_new (sql);

  g_string_append (test, is_set ? " = CONCAT_WS(',', " : " IN (");
  for (guint i = 0; members[i] != NULL; i++)
    {
      g_autofree char *literal = mr_mariadb_quote_text (members[i]);

      g_string_append (test, i > 0 ? ", " : "");
      if (is_set)
        g_string_append_printf (test, "IF(FIND_IN_SET(%s, %s), %s, NULL)", literal, sql, literal);
      else
        g_string_append (test, literal);
    }
  g_string_append_c (test, ')');
  return g_string_free (test, FALSE);
}

/* Returns: (nullable): a condition that is false where the column would change @sql without even a
 * warning. */
static char *
test_store (const MrMariadbNative *native, const MrColumn *column, const char *sql)
{
  switch (native->family)
    {
    case MR_MARIADB_INTEGER:
      return is_whole (column->type.kind) ? NULL : g_strdup_printf ("%s = ROUND(%s)", sql, sql);
    case MR_MARIADB_YEAR:
      return g_strdup_printf ("%s NOT BETWEEN 1 AND 99", sql);
    case MR_MARIADB_BIT:
      return g_strdup_printf ("%s >= 0", sql);
    case MR_MARIADB_FLOAT:
      return g_strdup_printf ("%s = CAST(CAST(ROUND(%s, %d) AS FLOAT) AS DOUBLE)", sql, sql,
                              native->fraction >= 0 ? native->fraction : 300);
    case MR_MARIADB_DOUBLE:
      return native->fraction < 0 ? NULL
                                  : g_strdup_printf ("%s = CAST(ROUND(%s, %d) AS DOUBLE)", sql, sql,
                                                     native->fraction);
    case MR_MARIADB_CHAR:
      return g_strdup_printf ("%s NOT LIKE '%% '", sql);
    case MR_MARIADB_ENUM:
    case MR_MARIADB_SET:
      return test_member (column, native->family == MR_MARIADB_SET, sql);
    case MR_MARIADB_BINARY:
      return g_strdup_printf ("LENGTH(%s) = %u", sql, native->size);
    case MR_MARIADB_TIME:
    case MR_MARIADB_DATETIME:
    case MR_MARIADB_TIMESTAMP:
      return native->fraction >= MICROSECOND_DIGITS
                 ? NULL
                 : g_strdup_printf ("MICROSECOND(%s) %% %d = 0", sql,
                                    (int) mr_decimal_power (MICROSECOND_DIGITS - native->fraction));
    case MR_MARIADB_PACKED:
      return g_strdup_printf ("%s = CAST(CAST(%s AS %s) AS CHAR)", sql, sql, native->name);
    default:
      return NULL;
    }
}

/* Under a binary collation of its own character set, a column is compared exactly, and by index. */
static char *
convert_text (const MrMariadbNative *native, const char *sql)
{
  int length = (int) strcspn (native->collation, "_");

  if (length == 0 || g_str_equal (native->collation, MR_MARIADB_BYTEWISE))
    return g_strdup (sql);
  return g_strdup_printf ("CONVERT(%s USING %.*s) COLLATE %.*s_nopad_bin", sql, length,
                          native->collation, length, native->collation);
}

char *
mr_mariadb_store_column (const MrDatastore *table, const MrColumn *column, const char *sql)
{
  MrMariadbNative native = mr_mariadb_get_native (column);
  g_autofree char *test = test_store (&native, column, sql);
  /* For NULL, these would take the next number, or the time. */
  gboolean makes_up = native.counts || (native.family == MR_MARIADB_TIMESTAMP && column->required);
  g_autofree char *value = convert_text (&native, sql);
  g_autofree char *raise = NULL;

  if (test == NULL && !makes_up)
    return g_steal_pointer (&value);
  raise = raise_misfit (table, column, "cannot hold", sql, "");
  return g_strdup_printf ("IF(IF(%s %s%s%s, TRUE, %s), %s, NULL)", sql,
                          makes_up ? "IS NOT NULL" : "IS NULL",
                          test == NULL ? ""
                          : makes_up   ? " AND "
                                       : " OR ",
                          test != NULL ? test : "", raise, value);
}
