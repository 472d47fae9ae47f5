#include "drivers/mariadb/binlog/mr-binlog-table.h"

#include "base/mr-names.h"

typedef struct
{
  MrBinlogPacking packing;
  int place;       /* in a row for the sink, or -1 */
  gboolean severs; /* a new value makes it another row, to those that refer to it */
} Slot;

MrBinlogTable *
mr_binlog_table_new (guint index, const MrLogTable *wanted, const char *database, const char *name)
{
  MrBinlogTable *self = g_new (MrBinlogTable, 1);

  *self = (MrBinlogTable){ index,
                           wanted,
                           g_strdup (database),
                           g_strdup (name),
                           g_ptr_array_new_with_free_func ((GDestroyNotify) mr_binlog_column_free),
                           wanted->n_identity == 0,
                           g_array_new (FALSE, FALSE, sizeof (Slot)),
                           .batch = mr_batch_new (wanted->columns->len),
                           .buffer = g_byte_array_new () };
  return self;
}

void
mr_binlog_table_free (MrBinlogTable *self)
{
  g_free (self->database);
  g_free (self->name);
  g_ptr_array_unref (self->columns);
  g_array_unref (self->slots);
  mr_batch_free (self->batch);
  g_byte_array_unref (self->buffer);
  g_clear_pointer (&self->mapped, g_bytes_unref);
  g_free (self);
}

static gboolean
fail_shape (const MrBinlogTable *self, GError **error)
{
  return mr_fail (error, MR_ERROR_GAP, _ ("the binary log holds “%s” with other columns"),
                  self->wanted->datastore->object.name);
}

static int
find_place (const MrBinlogTable *self, const MrBinlogColumn *column)
{
  for (guint i = 0; i < self->wanted->columns->len; i++)
    if (mr_name_equal (mr_column_get_name (self->wanted->columns->pdata[i]), column->name))
      return (int) i;
  return -1;
}

/* The hashes of long unique indexes are hidden columns, after those of the catalog. */
gboolean
mr_binlog_table_map (MrBinlogTable *self, const MrBinlogTableMap *map, GError **error)
{
  g_autoptr (GBytes) shape =
      g_bytes_new_static (map->types.at, (gsize) (map->metadata.end - map->types.at));
  MrBytes metadata = map->metadata;
  guint n_found = 0;

  if (self->mapped != NULL && g_bytes_equal (self->mapped, shape))
    return TRUE;
  g_clear_pointer (&self->mapped, g_bytes_unref);
  g_array_set_size (self->slots, 0);
  for (guint i = 0; i < mr_bytes_left (&map->types); i++)
    {
      const MrBinlogColumn *column = i < self->columns->len ? self->columns->pdata[i] : NULL;
      Slot slot = { .place = column != NULL ? find_place (self, column) : -1 };

      if (!mr_binlog_packing_read (map->types.at[i], &metadata, &slot.packing)
          || (column != NULL && !mr_binlog_column_fits (column, &slot.packing)))
        return fail_shape (self, error);
      n_found += slot.place >= 0;
      slot.severs = slot.place >= (int) self->wanted->n_identity && column->is_unique
                    && self->wanted->is_parent;
      self->severs |= slot.severs;
      g_array_append_val (self->slots, slot);
    }
  if (n_found != self->wanted->columns->len || self->slots->len < self->columns->len)
    return fail_shape (self, error);
  self->mapped = g_bytes_new (map->types.at, g_bytes_get_size (shape));
  return TRUE;
}

static gboolean
has_bit (const MrBytes *bitmap, guint index)
{
  return (bitmap->at[index / 8] >> index % 8 & 1) != 0;
}

static gboolean
decode (MrBinlogTable *self, guint index, MrBytes bytes, MrValue *out, GError **error)
{
  const Slot *slot = &g_array_index (self->slots, Slot, index);
  const MrColumn *column = self->wanted->columns->pdata[slot->place];
  g_autoptr (GError) misfit = NULL;
  MrScratch scratch;
  MrValue logged;

  if (!mr_binlog_decode (self->columns->pdata[index], &slot->packing, bytes, self->batch, &logged,
                         error))
    return FALSE;
  /* A fraction may have more zeros than a decimal has room for. */
  if (slot->packing.precision > 0 && slot->packing.scale > 0 && column->type.kind != MR_KIND_TEXT)
    {
      while (logged.text[logged.length - 1] == '0')
        logged.length--;
      logged.length -= logged.text[logged.length - 1] == '.';
    }
  if (!mr_value_fit (&logged, column->type, &scratch, out, &misfit))
    {
      *out = mr_value_text (misfit->message);
      mr_batch_keep (self->batch, out);
      out->kind = MR_LOG_MISFIT;
    }
  else if (mr_kind_is_spelled (out->kind) && out->text != logged.text)
    mr_batch_keep (self->batch, out);
  return TRUE;
}

/* Fills the first @n_wanted values of @row. Those that the image lacks are MR_LOG_UNCHANGED. */
static gboolean
read_image (MrBinlogTable *self, const MrBytes *present, MrBytes *images, guint n_wanted,
            MrValue *row, GError **error)
{
  guint n_present = 0, next = 0;
  MrBytes nulls;

  for (guint i = 0; i < self->wanted->columns->len; i++)
    row[i] = (MrValue){ .kind = i < n_wanted ? MR_LOG_UNCHANGED : MR_KIND_NULL };
  for (guint i = 0; i < self->slots->len; i++)
    n_present += (guint) has_bit (present, i);
  nulls = mr_bytes_take (images, (n_present + 7) / 8);
  for (guint i = 0; i < self->slots->len && !images->overrun; i++)
    {
      const Slot *slot = &g_array_index (self->slots, Slot, i);
      gboolean wanted = slot->place >= 0 && (guint) slot->place < n_wanted;

      if (!has_bit (present, i))
        continue;
      if (!has_bit (&nulls, next++))
        {
          MrBytes bytes = mr_binlog_packing_take (&slot->packing, images);

          if (wanted && !decode (self, i, bytes, &row[slot->place], error))
            return FALSE;
        }
      else if (wanted)
        row[slot->place].kind = MR_KIND_NULL;
    }
  return !images->overrun || mr_binlog_fail (error);
}

static gboolean
is_complete (const MrBinlogTable *self, const MrValue *row)
{
  for (guint i = 0; row != NULL && i < self->wanted->columns->len; i++)
    if (row[i].kind == MR_LOG_UNCHANGED)
      return FALSE;
  return TRUE;
}

static gboolean
is_severed (const MrBinlogTable *self, const MrValue *old_row, const MrValue *new_row)
{
  for (guint i = 0; i < self->slots->len; i++)
    {
      const Slot *slot = &g_array_index (self->slots, Slot, i);

      if (slot->severs
          && (old_row[slot->place].kind != new_row[slot->place].kind
              || mr_value_compare (&old_row[slot->place], &new_row[slot->place]) != 0))
        return TRUE;
    }
  return FALSE;
}

static gboolean
fail_image (const MrBinlogTable *self, GError **error)
{
  return mr_fail (error, MR_ERROR_GAP, _ ("a session wrote “%s” without binlog_row_image = FULL"),
                  self->wanted->datastore->object.name);
}

static gboolean
deliver_row (MrBinlogTable *self, MrBinlogKind kind, MrBinlogRows *rows, MrLogSink *sink,
             GError **error)
{
  guint width = self->wanted->columns->len;
  MrValue *old_row, *new_row;

  mr_batch_clear (self->batch);
  mr_batch_add_row (self->batch);
  mr_batch_add_row (self->batch);
  old_row = kind != MR_BINLOG_INSERT ? mr_batch_get_row (self->batch, 0) : NULL;
  new_row = kind != MR_BINLOG_DELETE ? mr_batch_get_row (self->batch, 1) : NULL;
  if ((old_row != NULL
       && !read_image (self, &rows->present[0], &rows->images,
                       self->whole || self->severs ? width : self->wanted->n_identity, old_row,
                       error))
      || (new_row != NULL
          && !read_image (self, &rows->present[1], &rows->images, width, new_row, error)))
    return FALSE;
  if (!is_complete (self, old_row) || !is_complete (self, new_row))
    return fail_image (self, error);
  if (kind == MR_BINLOG_UPDATE && self->severs && is_severed (self, old_row, new_row))
    return sink->change (sink, self->index, old_row, NULL, error)
           && sink->change (sink, self->index, NULL, new_row, error);
  return sink->change (sink, self->index, old_row, new_row, error);
}

gboolean
mr_binlog_table_deliver (MrBinlogTable *self, const MrBinlogEvent *event, const MrBinlogRows *rows,
                         MrLogSink *sink, GError **error)
{
  MrBinlogRows rest = *rows;

  if (self->mapped == NULL || rest.n_columns != self->slots->len
      || (event->compressed && !mr_bytes_inflate (&rest.images, self->buffer)))
    return mr_binlog_fail (error);
  /* A minimal image of a row of defaults is empty. */
  if (mr_bytes_left (&rest.images) == 0)
    return fail_image (self, error);
  while (mr_bytes_left (&rest.images) > 0)
    {
      const guint8 *start = rest.images.at;

      if (!deliver_row (self, event->kind, &rest, sink, error))
        return FALSE;
      if (rest.images.at == start)
        return mr_binlog_fail (error);
    }
  return TRUE;
}
