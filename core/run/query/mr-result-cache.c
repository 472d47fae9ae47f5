#include "run/query/mr-result-cache.h"

#include <glib/gstdio.h>
#include <unistd.h>

/* A key has one slot, and takes it from any other. So there is nothing to count or to sweep. */
#define N_SLOTS 128
/* A checksum of the rest; the key; the time; the columns; each value's kind, scale and bytes. */
#define DIGEST_SIZE 32
#define ENTRY_TYPE "(sxua(yyay))"

struct _MrResultCache
{
  char *folder;
  GMutex mutex;
  GBytes *slots[N_SLOTS];
};

MrResultCache *
mr_result_cache_new (const char *folder)
{
  MrResultCache *self = g_new0 (MrResultCache, 1);

  self->folder = g_strdup (folder);
  g_mutex_init (&self->mutex);
  return self;
}

void
mr_result_cache_free (MrResultCache *self)
{
  for (guint i = 0; i < N_SLOTS; i++)
    g_clear_pointer (&self->slots[i], g_bytes_unref);
  g_mutex_clear (&self->mutex);
  g_free (self->folder);
  g_free (self);
}

/* Returns: (transfer full) (nullable): the file of @key, if its folder is the user's alone. */
static char *
dup_path (const MrResultCache *self, const char *key)
{
  GStatBuf status;

  if (g_lstat (self->folder, &status) != 0 || !S_ISDIR (status.st_mode)
      || status.st_uid != geteuid () || (status.st_mode & 077) != 0)
    return NULL;
  return g_strdup_printf ("%s/%u", self->folder, g_str_hash (key) % N_SLOTS);
}

static void
digest (gconstpointer data, gsize size, guint8 *out)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);
  gsize length = DIGEST_SIZE;

  g_checksum_update (checksum, data, (gssize) size);
  g_checksum_get_digest (checksum, out, &length);
}

static gsize
get_number_size (MrKind kind)
{
  return kind == MR_KIND_NULL ? 0 : kind == MR_KIND_DECIMAL ? sizeof (MrInt128) : sizeof (gint64);
}

static GBytes *
encode (const char *key, const MrBatch *rows, gint64 as_of)
{
  g_autoptr (GVariant) entry = NULL;
  GVariantBuilder values;
  guint8 *data;
  gsize size;

  g_variant_builder_init (&values, G_VARIANT_TYPE ("a(yyay)"));
  for (gsize i = 0; i < (gsize) rows->n_rows * rows->n_columns; i++)
    {
      const MrValue *value = &rows->values[i];
      gboolean spelled = mr_kind_is_spelled (value->kind);

      g_variant_builder_add (
          &values, "(yy@ay)", value->kind, value->kind == MR_KIND_DECIMAL ? value->scale : 0,
          g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE,
                                     spelled ? (gconstpointer) value->text : &value->digits,
                                     spelled ? value->length : get_number_size (value->kind), 1));
    }
  entry = g_variant_ref_sink (g_variant_new (ENTRY_TYPE, key, as_of, rows->n_columns, &values));
  size = g_variant_get_size (entry);
  data = g_malloc (DIGEST_SIZE + size);
  g_variant_store (entry, data + DIGEST_SIZE);
  digest (data + DIGEST_SIZE, size, data);
  return g_bytes_new_take (data, DIGEST_SIZE + size);
}

void
mr_result_cache_put (MrResultCache *self, const char *key, const MrBatch *rows, gint64 as_of)
{
  g_autoptr (GBytes) bytes = encode (key, rows, as_of);
  g_autofree char *path = NULL;

  if (self->folder == NULL)
    {
      g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
      GBytes **slot = &self->slots[g_str_hash (key) % N_SLOTS];

      g_clear_pointer (slot, g_bytes_unref);
      *slot = g_steal_pointer (&bytes);
      return;
    }
  g_mkdir (self->folder, 0700);
  /* There is no wait for the disk. The checksum shows one that is torn. */
  if ((path = dup_path (self, key)) != NULL)
    g_file_set_contents_full (path, g_bytes_get_data (bytes, NULL),
                              (gssize) g_bytes_get_size (bytes), G_FILE_SET_CONTENTS_CONSISTENT,
                              0600, NULL);
}

static GBytes *
load (MrResultCache *self, const char *key)
{
  g_autofree char *path = NULL;
  char *data;
  gsize size;

  if (self->folder == NULL)
    {
      g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
      GBytes *bytes = self->slots[g_str_hash (key) % N_SLOTS];

      return bytes != NULL ? g_bytes_ref (bytes) : NULL;
    }
  path = dup_path (self, key);
  return path != NULL && g_file_get_contents (path, &data, &size, NULL)
             ? g_bytes_new_take (data, size)
             : NULL;
}

static MrBatch *
decode (GVariant *values, guint n_columns)
{
  MrBatch *rows = mr_batch_new (n_columns);
  MrValue *row = NULL;

  for (gsize i = 0, count = g_variant_n_children (values); i < count; i++)
    {
      g_autoptr (GVariant) bytes = NULL;
      MrValue value = { 0 };
      gconstpointer data;
      gsize size;

      g_variant_get_child (values, i, "(yy@ay)", &value.kind, &value.scale, &bytes);
      data = g_variant_get_fixed_array (bytes, &size, 1);
      if (mr_kind_is_spelled (value.kind))
        {
          value.text = size > 0 ? data : "";
          value.length = (guint32) size;
        }
      else if (size > 0)
        memcpy (&value.digits, data, MIN (size, sizeof value.digits));
      mr_batch_keep (rows, &value);
      if (i % n_columns == 0)
        row = mr_batch_add_row (rows);
      row[i % n_columns] = value;
    }
  return rows;
}

MrBatch *
mr_result_cache_get (MrResultCache *self, const char *key, guint n_columns, gint64 max_age,
                     gint64 *out_as_of)
{
  g_autoptr (GBytes) bytes = load (self, key);
  gsize size = 0;
  const guint8 *data = bytes != NULL ? g_bytes_get_data (bytes, &size) : NULL;
  g_autoptr (GVariant) entry = NULL;
  g_autoptr (GVariant) values = NULL;
  guint8 expected[DIGEST_SIZE];
  const char *held;
  guint32 width;
  gint64 as_of, now = g_get_real_time ();

  if (size <= DIGEST_SIZE || n_columns == 0)
    return NULL;
  digest (data + DIGEST_SIZE, size - DIGEST_SIZE, expected);
  if (memcmp (data, expected, DIGEST_SIZE) != 0)
    return NULL;
  entry = g_variant_ref_sink (g_variant_new_from_data (
      G_VARIANT_TYPE (ENTRY_TYPE), data + DIGEST_SIZE, size - DIGEST_SIZE, TRUE, NULL, NULL));
  g_variant_get (entry, "(&sxu@a(yyay))", &held, &as_of, &width, &values);
  if (!g_str_equal (held, key) || width != n_columns || as_of > now || now - as_of > max_age)
    return NULL;
  *out_as_of = as_of;
  return decode (values, n_columns);
}
