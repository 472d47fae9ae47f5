/* Guards as SQL functions. The last argument of each describes its columns, and is parsed once per
 * statement: datastore,table,key and then name,type,storage for each column. */
#include "base/mr-calendar.h"
#include "base/mr-names.h"
#include "drivers/sqlite/mr-sqlite-column.h"
#include "drivers/sqlite/mr-sqlite-session.h"

#define N_TABLE_WORDS 3
#define N_COLUMN_WORDS 3

static const char *const affinity_words[] = { "any", "text", "numeric", "real", NULL };

typedef struct
{
  GStrv words;
  MrSqliteAmounts amounts; /* of the first column */
  MrSqliteGuard guards[];
} Spec;

char *
mr_sqlite_format_guard_call (const char *function, const MrSqliteGuard *guards, guint n_guards,
                             const char *arguments)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) words = NULL;
  g_autofree char *spec = NULL;

  g_strv_builder_add_many (builder, guards->datastore, guards->resource, guards->key, NULL);
  for (guint i = 0; i < n_guards; i++)
    {
      g_autofree char *type = mr_type_to_string (
          guards[i].type.kind != MR_KIND_NULL ? guards[i].type : mr_type_of (MR_KIND_TEXT));

      g_strv_builder_add_many (builder, guards[i].name, type,
                               guards[i].is_rowid ? "rowid" : affinity_words[guards[i].affinity],
                               NULL);
    }
  words = g_strv_builder_end (builder);
  spec = mr_name_list_format ((const char *const *) words);
  return mr_sqlite_format ("%s(%s, %Q)", function, arguments, spec);
}

static void
spec_free (gpointer data)
{
  g_strfreev (((Spec *) data)->words);
  g_free (data);
}

static Spec *
spec_parse (const char *text, int n_columns)
{
  Spec *spec = g_malloc0 (sizeof (Spec) + sizeof (MrSqliteGuard) * (gsize) n_columns);
  GStrv words = spec->words = mr_name_list_parse (text);
  gboolean valid = (int) g_strv_length (words) == N_TABLE_WORDS + N_COLUMN_WORDS * n_columns;
  MrType first;

  for (int i = 0; valid && i < n_columns; i++)
    {
      char **column = &words[N_TABLE_WORDS + N_COLUMN_WORDS * i];
      MrSqliteGuard *guard = &spec->guards[i];

      *guard = (MrSqliteGuard){ words[0],
                                words[1],
                                words[2],
                                column[0],
                                .affinity = MR_AFFINITY_NUMERIC,
                                .is_rowid = g_str_equal (column[2], "rowid") };
      for (guint j = 0; affinity_words[j] != NULL; j++)
        if (g_str_equal (column[2], affinity_words[j]))
          guard->affinity = (MrAffinity) j;
      valid = mr_type_parse (column[1], &guard->type, NULL);
    }
  if (!valid)
    {
      spec_free (spec);
      return NULL;
    }

  first = spec->guards[0].type;
  if (first.scale == MR_SCALE_ANY)
    first.scale = 4;
  spec->amounts = mr_sqlite_amounts_of (first);
  return spec;
}

static inline const Spec *
get_spec (sqlite3_context *context, int argc, sqlite3_value **argv)
{
  Spec *spec = argc > 1 ? sqlite3_get_auxdata (context, argc - 1) : NULL;

  if (G_LIKELY (spec != NULL))
    return spec;
  if (argc > 1)
    spec = spec_parse ((const char *) sqlite3_value_text (argv[argc - 1]), argc - 1);
  if (spec == NULL)
    {
      sqlite3_result_error (context, _ ("the last argument does not describe the columns"), -1);
      return NULL;
    }
  sqlite3_set_auxdata (context, argc - 1, spec, spec_free);
  return sqlite3_get_auxdata (context, argc - 1);
}

static void
fail_read (sqlite3_context *context, const MrSqliteGuard *guard, sqlite3_value *value)
{
  g_autoptr (GError) error = NULL;
  MrValue raw = mr_sqlite_value_get_raw (value);

  mr_sqlite_guard_fail_read (guard, sqlite3_context_db_handle (context), &raw, &error);
  mr_sqlite_raise (context, error);
}

/* Answers for an amount that is a number and plainly fits, which is nearly every one. */
static inline gboolean
pass_amount (sqlite3_context *context, const Spec *spec, sqlite3_value *value)
{
  int storage = sqlite3_value_type (value);
  double real;
  gint64 units;

  if (storage != SQLITE_FLOAT && storage != SQLITE_INTEGER)
    return FALSE;
  real = sqlite3_value_double (value);
  if (!mr_sqlite_count_units (spec->amounts, real, &units))
    return FALSE;
  if ((double) (gint64) real == real)
    sqlite3_result_int64 (context, (gint64) real);
  else
    sqlite3_result_double (context, real);
  return TRUE;
}

static void
read_function (sqlite3_context *context, int argc, sqlite3_value **argv)
{
  const Spec *spec = get_spec (context, argc, argv);
  MrScratch scratch;
  MrValue raw, value;

  if (spec == NULL || pass_amount (context, spec, argv[0]))
    return;
  raw = mr_sqlite_value_get_raw (argv[0]);
  if (mr_sqlite_from_raw (&raw, spec->guards->type, sqlite3_user_data (context), &scratch, &value,
                          NULL))
    mr_sqlite_result (context, &value);
  else
    fail_read (context, spec->guards, argv[0]);
}

/* Whether mr_read() would take the value. */
static void
fits_function (sqlite3_context *context, int argc, sqlite3_value **argv)
{
  const Spec *spec = get_spec (context, argc, argv);
  MrValue raw = mr_sqlite_value_get_raw (argv[0]);
  MrScratch scratch;
  MrValue value;

  if (spec != NULL)
    sqlite3_result_int (context,
                        mr_sqlite_from_raw (&raw, spec->guards->type, sqlite3_user_data (context),
                                            &scratch, &value, NULL));
}

static inline gboolean
is_working_form (sqlite3_value *value, MrKind kind)
{
  const char *text;

  switch (sqlite3_value_type (value))
    {
    case SQLITE_INTEGER:
      return kind == MR_KIND_INTEGER;
    case SQLITE_FLOAT:
      return kind == MR_KIND_FLOAT;
    case SQLITE_BLOB:
      return kind == MR_KIND_BYTES;
    case SQLITE_TEXT:
      if (kind != MR_KIND_DATE)
        return kind == MR_KIND_TEXT;
      text = (const char *) sqlite3_value_text (value);
      return mr_date_is_canonical (text, (gsize) sqlite3_value_bytes (value));
    default:
      return TRUE;
    }
}

static void
check_function (sqlite3_context *context, int argc, sqlite3_value **argv)
{
  const Spec *spec = get_spec (context, argc, argv);

  if (spec == NULL)
    return;
  for (int i = 0; i < argc - 1; i++)
    if (G_UNLIKELY (!is_working_form (argv[i], spec->guards[i].type.kind)))
      {
        fail_read (context, &spec->guards[i], argv[i]);
        return;
      }
  sqlite3_result_int (context, 1);
}

static void
store_function (sqlite3_context *context, int argc, sqlite3_value **argv)
{
  const Spec *spec = get_spec (context, argc, argv);
  g_autoptr (GError) error = NULL;
  MrScratch scratch;
  MrValue raw, stored;

  if (spec == NULL
      || (spec->guards->affinity == MR_AFFINITY_NUMERIC && pass_amount (context, spec, argv[0])))
    return;
  raw = mr_sqlite_value_get_raw (argv[0]);
  if (mr_sqlite_guard_store (spec->guards, &raw, &scratch, &stored, &error))
    mr_sqlite_result_raw (context, &stored);
  else
    mr_sqlite_raise (context, error);
}

void
mr_sqlite_register_guards (sqlite3 *db, GTimeZone *zone)
{
  const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_DIRECTONLY;

  sqlite3_create_function_v2 (db, "mr_read", 2, flags, g_time_zone_ref (zone), read_function, NULL,
                              NULL, (GDestroyNotify) g_time_zone_unref);
  sqlite3_create_function_v2 (db, "mr_fits", 2, flags, g_time_zone_ref (zone), fits_function, NULL,
                              NULL, (GDestroyNotify) g_time_zone_unref);
  sqlite3_create_function (db, "mr_check", -1, flags, NULL, check_function, NULL, NULL);
  sqlite3_create_function (db, "mr_store", 2, flags, NULL, store_function, NULL, NULL);
}
