#include "drivers/mr-statistics.h"

#define DATE_LENGTH 10

MrStatistics *
mr_statistics_new (const MrDatastore *table)
{
  MrStatistics *self = g_atomic_rc_box_new (MrStatistics);

  *self =
      (MrStatistics){ table, -1, g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free) };
  return self;
}

MrStatistics *
mr_statistics_ref (MrStatistics *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer self)
{
  g_hash_table_unref (((MrStatistics *) self)->columns);
}

void
mr_statistics_unref (gpointer self)
{
  g_atomic_rc_box_release_full (self, clear);
}

MrColumnStatistics *
mr_statistics_get_column (MrStatistics *self, const char *name)
{
  MrColumnStatistics *column = g_hash_table_lookup (self->columns, name);

  if (column == NULL)
    g_hash_table_insert (self->columns, g_strdup (name), column = g_new0 (MrColumnStatistics, 1));
  return column;
}

static gboolean
is_day (MrKind kind)
{
  return kind == MR_KIND_DATE || kind == MR_KIND_TIMESTAMP || kind == MR_KIND_TIMESTAMPTZ;
}

gboolean
mr_statistics_has_positions (const MrStatistics *self, const char *name)
{
  const MrColumn *column = mr_datastore_find_column (self->table, name);

  return column != NULL && (mr_kind_is_number (column->type.kind) || is_day (column->type.kind));
}

static gboolean
parse_position (MrKind kind, const char *text, double *out_position)
{
  char *end;
  double year, month;

  if (mr_kind_is_number (kind))
    {
      *out_position = g_ascii_strtod (text, &end);
      return end != text && *out_position > -G_MAXFLOAT && *out_position < G_MAXFLOAT;
    }
  if (!is_day (kind) || strlen (text) < DATE_LENGTH || text[4] != '-' || text[7] != '-')
    return FALSE;
  /* Months of one length are near enough for an estimate. */
  year = (double) g_ascii_strtoull (text, NULL, 10);
  month = (double) g_ascii_strtoull (text + 5, NULL, 10);
  *out_position = year * 365.25 + month * 30.4375 + (double) g_ascii_strtoull (text + 8, &end, 10);
  if (*end != '\0')
    *out_position += (double) g_ascii_strtoull (end + 1, NULL, 10) / 24;
  return TRUE;
}

void
mr_statistics_add_bound (MrStatistics *self, const char *name, const char *text)
{
  const MrColumn *known = mr_datastore_find_column (self->table, name);
  MrColumnStatistics *column;
  double position;

  if (known == NULL || text == NULL || !parse_position (known->type.kind, text, &position))
    return;
  column = mr_statistics_get_column (self, name);
  column->low = column->has_range ? MIN (column->low, position) : position;
  column->high = column->has_range ? MAX (column->high, position) : position;
  column->has_range = TRUE;
}

gboolean
mr_value_get_position (const MrValue *value, double *out_position)
{
  g_autofree char *text = mr_value_to_string (value);

  return text != NULL && parse_position (value->kind, text, out_position);
}
