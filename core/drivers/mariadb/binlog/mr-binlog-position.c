#include "drivers/mariadb/binlog/mr-binlog-position.h"

#include <string.h>

#define N_NUMBERS 6

void
mr_binlog_position_clear (MrBinlogPosition *self)
{
  g_clear_pointer (&self->gtids, g_array_unref);
  g_free (self->file);
  *self = (MrBinlogPosition){ 0 };
}

static gboolean
parse_number (const char *text, guint32 *out_number)
{
  guint64 number = 0;
  gboolean valid = g_ascii_string_to_unsigned (text, 10, 0, G_MAXUINT32, &number, NULL);

  *out_number = (guint32) number;
  return valid;
}

gboolean
mr_binlog_position_init (MrBinlogPosition *self, const char *gtids, const char *file,
                         guint32 offset)
{
  g_auto (GStrv) items = g_strsplit (gtids, ",", -1);

  self->gtids = g_array_new (FALSE, FALSE, sizeof (MrBinlogGtid));
  self->file = g_strdup (file);
  self->offset = self->anchor = offset;
  for (guint i = 0; items[i] != NULL; i++)
    {
      g_auto (GStrv) parts = g_strsplit (items[i], "-", -1);
      MrBinlogGtid gtid = { 0 };

      if (g_strv_length (parts) != 3 || !parse_number (parts[0], &gtid.domain)
          || !parse_number (parts[1], &gtid.server)
          || !g_ascii_string_to_unsigned (parts[2], 10, 0, G_MAXUINT64, &gtid.sequence, NULL))
        return FALSE;
      mr_binlog_position_pass (self, &gtid);
    }
  return TRUE;
}

gboolean
mr_binlog_position_parse (MrBinlogPosition *self, const char *text)
{
  g_auto (GStrv) parts = g_strsplit (text, ";", N_NUMBERS + 2);
  guint32 *numbers[N_NUMBERS] = { &self->offset, &self->server, &self->opened,
                                  &self->anchor, &self->sum,    &self->shape };
  gboolean valid = g_strv_length (parts) == N_NUMBERS + 2
                   && mr_binlog_position_init (self, parts[0], parts[N_NUMBERS + 1], 0);

  for (guint i = 0; valid && i < N_NUMBERS; i++)
    valid = parse_number (parts[i + 1], numbers[i]);
  return valid;
}

char *
mr_binlog_position_dup_gtids (const MrBinlogPosition *self)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < self->gtids->len; i++)
    {
      const MrBinlogGtid *gtid = &g_array_index (self->gtids, MrBinlogGtid, i);

      g_string_append_printf (text, "%s%u-%u-%" G_GUINT64_FORMAT, i > 0 ? "," : "", gtid->domain,
                              gtid->server, gtid->sequence);
    }
  return g_string_free (text, FALSE);
}

char *
mr_binlog_position_to_string (const MrBinlogPosition *self)
{
  g_autofree char *gtids = mr_binlog_position_dup_gtids (self);

  return g_strdup_printf ("%s;%u;%u;%u;%u;%u;%u;%s", gtids, self->offset, self->server,
                          self->opened, self->anchor, self->sum, self->shape, self->file);
}

void
mr_binlog_position_pass (MrBinlogPosition *self, const MrBinlogGtid *gtid)
{
  guint i = 0;

  while (i < self->gtids->len
         && g_array_index (self->gtids, MrBinlogGtid, i).domain != gtid->domain)
    i++;
  g_array_set_size (self->gtids, MAX (self->gtids->len, i + 1));
  g_array_index (self->gtids, MrBinlogGtid, i) = *gtid;
}

static guint32
get_number (const char *file)
{
  const char *dot = strrchr (file, '.');
  guint32 number = 0;

  return dot != NULL && parse_number (dot + 1, &number) ? number : 0;
}

int
mr_binlog_position_compare (const MrBinlogPosition *self, const char *file, guint32 offset)
{
  gboolean same = g_str_equal (self->file, file);
  guint32 own = same ? self->offset : get_number (self->file);
  guint32 other = same ? offset : get_number (file);

  return (own > other) - (own < other);
}

char *
mr_binlog_dup_earlier_file (const char *file)
{
  guint32 number = get_number (file);

  if (number < 2)
    return NULL;
  return g_strdup_printf ("%.*s.%06u", (int) (strrchr (file, '.') - file), file, number - 1);
}
