#include "drivers/mariadb/binlog/mr-binlog-spool.h"

#include "base/mr-scratch-file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define MEMORY_LIMIT (4u << 20)

typedef struct
{
  guint32 length;
  guint16 kind, compressed;
} Header;

struct _MrBinlogSpool
{
  FILE *file;       /* (nullable), used by its descriptor alone */
  guint64 written;  /* the bytes that count in it… */
  GByteArray *tail; /* …and those that follow */
  GByteArray *loaded;
};

MrBinlogSpool *
mr_binlog_spool_new (void)
{
  MrBinlogSpool *self = g_new (MrBinlogSpool, 1);

  *self = (MrBinlogSpool){ NULL, 0, g_byte_array_new (), g_byte_array_new () };
  return self;
}

void
mr_binlog_spool_free (MrBinlogSpool *self)
{
  mr_binlog_spool_cut (self, 0);
  g_byte_array_unref (self->tail);
  g_byte_array_unref (self->loaded);
  g_free (self);
}

static gboolean
fail (GError **error)
{
  return mr_fail (
      error, MR_ERROR_IO,
      _ ("Cannot hold a large transaction in “%s”: %s. Make room there, or set TMPDIR."),
      g_get_tmp_dir (), g_strerror (errno));
}

static gboolean
spill (MrBinlogSpool *self, GError **error)
{
  gssize count;

  if (self->file == NULL && (self->file = mr_scratch_file_open ()) == NULL)
    return fail (error);
  for (gsize done = 0; done < self->tail->len; done += (gsize) count)
    if ((count = pwrite (fileno (self->file), self->tail->data + done, self->tail->len - done,
                         (off_t) (self->written + done)))
        <= 0)
      return fail (error);
  self->written += self->tail->len;
  g_byte_array_set_size (self->tail, 0);
  return TRUE;
}

gboolean
mr_binlog_spool_add (MrBinlogSpool *self, const MrBinlogEvent *event, GError **error)
{
  Header header = { (guint32) mr_bytes_left (&event->body), (guint16) event->kind,
                    (guint16) event->compressed };

  if (self->tail->len >= MEMORY_LIMIT && !spill (self, error))
    return FALSE;
  g_byte_array_append (self->tail, (const guint8 *) &header, sizeof header);
  g_byte_array_append (self->tail, event->body.at, header.length);
  return TRUE;
}

guint64
mr_binlog_spool_get_size (const MrBinlogSpool *self)
{
  return self->written + self->tail->len;
}

void
mr_binlog_spool_cut (MrBinlogSpool *self, guint64 size)
{
  self->written = MIN (self->written, size);
  g_byte_array_set_size (self->tail, (guint) (size - self->written));
  if (self->written == 0)
    g_clear_pointer (&self->file, fclose);
}

static const guint8 *
load (MrBinlogSpool *self, guint64 place, guint length)
{
  if (place >= self->written)
    return self->tail->data + (place - self->written);
  g_byte_array_set_size (self->loaded, length);
  return pread (fileno (self->file), self->loaded->data, length, (off_t) place) == (gssize) length
             ? self->loaded->data
             : NULL;
}

gboolean
mr_binlog_spool_read (MrBinlogSpool *self, guint64 *place, MrBinlogEvent *out_event, GError **error)
{
  const guint8 *data = load (self, *place, sizeof (Header));
  Header header;

  if (data == NULL)
    return fail (error);
  memcpy (&header, data, sizeof header);
  data = load (self, *place + sizeof header, header.length);
  if (data == NULL)
    return fail (error);
  *place += sizeof header + header.length;
  *out_event =
      (MrBinlogEvent){ header.kind, header.compressed, .body = { data, data + header.length } };
  return TRUE;
}
