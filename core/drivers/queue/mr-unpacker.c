#include "drivers/queue/mr-unpacker.h"

#include "base/mr-names.h"
#include "drivers/document/mr-shredder.h"
#include "drivers/document/mr-xsd.h"
#include "drivers/file/mr-file.h"
#include "drivers/queue/mr-queue.h"
#include "drivers/queue/mr-spool.h"

#define BUDGET ((gsize) 8 << 20)
/* Of a file's name, so that a number fits before it. */
#define LONGEST_NAME 200

struct _MrUnpacker
{
  MrRejectSink relay; /* takes the bad rows of a file */
  MrSession *session;
  GPtrArray *tables; /* MrDatastore, with only what the events hold */
  GPtrArray *rows;   /* MrEventRows, by table */
  GPtrArray *batches;
  gboolean has_files;
  gint64 limit;
  gboolean skips_doubtful, rejects_doubtful;
  MrShredder *shredder; /* for XML and JSON messages */
  MrSpool *spool;       /* for the others */
  MrRejectSink *rejects;
  gint64 n_rejects;

  MrEventLabel label;
  GString *id, *time;
  GString *body; /* of a message, or the start of one that is too long */
  char *file;    /* its name in the spool */
  gint64 size, left;
};

static const MrDatastore *
get_head (const MrUnpacker *self)
{
  return self->tables->pdata[0];
}

static gboolean
relay_add (MrRejectSink *sink, const MrReject *reject, GError **error)
{
  MrUnpacker *self = (MrUnpacker *) sink;
  g_autofree char *reason = g_strdup_printf ("%s, line %lld: %s", self->id->str,
                                             (long long) reject->line, reject->reason);

  self->n_rejects++;
  return self->rejects == NULL
         || self->rejects->add (self->rejects,
                                &(MrReject){ get_head (self)->object.name, "", self->label.number,
                                             reason, reject->values },
                                error);
}

static gboolean
relay_begin_part (MrRejectSink *sink, const char *datastore, const char *part)
{
  return TRUE;
}

static void
relay_list_parts (MrRejectSink *sink, const char *datastore, const GPtrArray *parts)
{
}

/* Events without their key would all count as one record, and replace each other. */
static MrDatastore *
dup_table (const MrDatastore *table)
{
  MrDatastore *copy = mr_queue_dup_contents (table);
  g_autoptr (GPtrArray) key = mr_events_list_key (copy);

  for (guint i = 0; i < key->len; i++)
    ((MrColumn *) key->pdata[i])->required = TRUE;
  return copy;
}

static gboolean
add_shredder (MrUnpacker *self, GError **error)
{
  const MrDatastore *head = get_head (self);
  g_autoptr (MrXsd) schema = NULL;

  if (!mr_xsd_open_for (self->session->location->home, head, &schema, error))
    return FALSE;
  self->shredder = mr_shredder_new (
      schema != NULL || g_strcmp0 (mr_object_get (head, "format"), "xml") == 0 ? MR_DOCUMENT_XML
                                                                               : MR_DOCUMENT_JSON,
      schema, self->session->location->zone);
  for (guint i = 0; i < self->tables->len; i++)
    {
      const MrDatastore *table = self->tables->pdata[i];

      if (!mr_shredder_add_table (self->shredder, table, table->columns, FALSE, error))
        return FALSE;
    }
  return TRUE;
}

MrUnpacker *
mr_unpacker_new (MrSession *session, const GPtrArray *family, GError **error)
{
  MrUnpacker *self = g_new0 (MrUnpacker, 1);
  const MrDatastore *head = family->pdata[0];
  const char *doubtful = mr_object_get (head, "doubtful");
  g_autoptr (GPtrArray) key = mr_events_list_key (head);
  g_autoptr (MrXsd) schema = NULL;

  self->relay = (MrRejectSink){ relay_add, relay_begin_part, relay_list_parts };
  self->session = session;
  self->tables = g_ptr_array_new_with_free_func (mr_object_unref);
  self->rows = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_event_rows_free);
  self->batches = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_batch_free);
  self->has_files = session->driver->events->has_files;
  self->limit = self->has_files ? G_MAXINT64
                                : g_ascii_strtoll (mr_object_get (head, "message-limit"), NULL, 10);
  self->skips_doubtful = g_str_equal (doubtful, "skip");
  /* Under a key it does no harm to load one twice. */
  self->rejects_doubtful = g_str_equal (doubtful, "reject") && key->len == 0;
  self->id = g_string_new (NULL);
  self->time = g_string_new (NULL);
  self->body = g_string_new (NULL);
  for (guint i = 0; i < family->len; i++)
    {
      MrDatastore *table = dup_table (family->pdata[i]);

      /* A message is rejected whole. */
      if (!self->has_files)
        mr_properties_set (table->object.properties, "bad-rows", NULL);
      g_ptr_array_add (self->tables, table);
      g_ptr_array_add (self->batches, mr_batch_new (table->columns->len));
    }
  /* A schema that is broken must stop the load, rather than reject every file. */
  if (self->has_files || g_strcmp0 (mr_object_get (head, "format"), "csv") == 0
          ? mr_xsd_open_for (session->location->home, head, &schema, error)
                && (self->spool = mr_spool_new (session, error)) != NULL
          : add_shredder (self, error))
    return self;
  mr_unpacker_free (self);
  return NULL;
}

void
mr_unpacker_free (MrUnpacker *self)
{
  g_clear_pointer (&self->shredder, mr_shredder_free);
  g_clear_pointer (&self->spool, mr_spool_free);
  g_ptr_array_unref (self->rows);
  g_ptr_array_unref (self->batches);
  g_ptr_array_unref (self->tables);
  g_string_free (self->id, TRUE);
  g_string_free (self->time, TRUE);
  g_string_free (self->body, TRUE);
  g_free (self->file);
  g_free (self);
}

void
mr_unpacker_restart (MrUnpacker *self, MrRejectSink *rejects)
{
  self->rejects = rejects;
  self->n_rejects = 0;
  g_ptr_array_set_size (self->rows, 0);
  for (guint i = 0; i < self->tables->len; i++)
    g_ptr_array_add (self->rows,
                     mr_event_rows_new (self->tables->pdata[i], BUDGET / self->tables->len));
}

static void
keep_text (MrValue *value, GString *room)
{
  g_string_truncate (room, 0);
  if (value->kind != MR_KIND_NULL)
    value->text = g_string_append_len (room, value->text, value->length)->str;
}

void
mr_unpacker_begin (MrUnpacker *self, const MrEventLabel *label, gint64 size)
{
  g_autofree char *base = NULL;

  self->label = *label;
  keep_text (&self->label.id, self->id);
  keep_text (&self->label.time, self->time);
  self->size = self->left = size;
  g_string_truncate (self->body, 0);
  if (self->spool == NULL)
    return;
  /* Generated keys are made of this name, and a file's own may come again. */
  base = self->has_files ? g_path_get_basename (self->id->str) : g_strdup ("message.csv");
  g_free (self->file);
  self->file = g_strdup_printf ("%lld-%s", (long long) label->number,
                                base + MAX (strlen (base), LONGEST_NAME) - LONGEST_NAME);
  g_strcanon (self->file, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_", '_');
  mr_spool_empty (self->spool);
}

static gboolean
shred (MrUnpacker *self, const char *body, gsize length, GError **fault, GError **error)
{
  char name[24];

  g_snprintf (name, sizeof name, "%lld", (long long) self->label.number);
  g_ptr_array_foreach (self->batches, (GFunc) (GCallback) mr_batch_clear, NULL);
  if (!mr_shredder_shred (self->shredder, name, 0, body, length,
                          (MrBatch *const *) self->batches->pdata, fault))
    return TRUE;
  for (guint i = 0; i < self->tables->len; i++)
    if (!mr_event_rows_add (self->rows->pdata[i], &self->label, self->batches->pdata[i], error))
      return FALSE;
  return TRUE;
}

static gboolean
read_spooled (MrUnpacker *self, guint index, GError **fault, GError **error)
{
  MrDatastore *table = self->tables->pdata[index];
  MrSession *files = mr_spool_get_session (self->spool);
  MrBatch *batch = self->batches->pdata[index];
  g_autoptr (MrReader) reader = NULL;

  files->rejects = &self->relay;
  mr_properties_set (table->object.properties, "resource", self->file);
  reader = mr_file_driver.read (files, table, table->columns, fault);
  while (reader != NULL && reader->read (reader, batch, fault) && batch->n_rows > 0)
    if (!mr_event_rows_add (self->rows->pdata[index], &self->label, batch, error))
      return FALSE;
  return TRUE;
}

static gboolean
reject (MrUnpacker *self, const GError *fault, GError **error)
{
  g_autofree char *reason =
      self->spool != NULL ? mr_spool_tidy (self->spool, fault->message) : g_strdup (fault->message);
  g_autoptr (GString) values = g_string_new (NULL);
  MrValue number = mr_value_integer (self->label.number);

  if (fault->code == MR_ERROR_IO || fault->code == MR_ERROR_CANCELLED
      || fault->code == MR_ERROR_INVALID)
    return mr_fail (error, fault->code, "%s", reason);
  self->n_rejects++;
  for (guint i = 0; self->spool != NULL && i < self->rows->len; i++)
    mr_event_rows_withdraw (self->rows->pdata[i], self->label.number);
  if (self->rejects == NULL)
    return TRUE;
  mr_reject_values_add (values, "number", &number);
  mr_reject_values_add (values, self->has_files ? "file" : "id", &self->label.id);
  mr_reject_values_add (values, "body",
                        &(MrValue){ .kind = MR_KIND_TEXT,
                                    .length = (guint32) self->body->len,
                                    .text = self->body->str });
  return self->rejects->add (
      self->rejects,
      &(MrReject){ get_head (self)->object.name, "", self->label.number, reason, values->str },
      error);
}

static gboolean
unpack (MrUnpacker *self, GError **error)
{
  g_autoptr (GError) fault = NULL;

  if (self->label.doubtful && self->skips_doubtful)
    return TRUE;
  if (self->label.doubtful && self->rejects_doubtful)
    mr_fail (&fault, MR_ERROR_DUPLICATE,
             _ ("the broker has delivered the message before, it has no id, and it equals a stored "
                "one. If the sender never repeats a body, it is loaded already: run “millrace set "
                "%s doubtful skip”. To load such messages, set “load”. A message_id on each "
                "message rules this out."),
             get_head (self)->object.name);
  else if (self->size > self->limit)
    mr_fail (&fault, MR_ERROR_LIMIT,
             _ ("the message has %lld bytes, and “message-limit” allows %lld."),
             (long long) self->size, (long long) self->limit);
  else if (self->size == 0)
    mr_fail (&fault, MR_ERROR_DAMAGED, _ ("the message is empty."));
  else if (self->shredder != NULL && !shred (self, self->body->str, self->body->len, &fault, error))
    return FALSE;
  for (guint i = 0; self->spool != NULL && fault == NULL && i < self->tables->len; i++)
    if (!read_spooled (self, i, &fault, error))
      return FALSE;
  return fault == NULL || reject (self, fault, error);
}

gboolean
mr_unpacker_feed (MrUnpacker *self, const char *bytes, gsize length, GError **error)
{
  gboolean fits = self->size <= self->limit;

  if ((fits && self->shredder != NULL) || self->body->len <= MR_REJECT_MAX_VALUE)
    g_string_append_len (self->body, bytes, (gssize) length);
  if (fits && self->spool != NULL
      && !mr_spool_append (self->spool, self->file, bytes, length, error))
    return FALSE;
  self->left -= (gint64) length;
  return self->left > 0 || unpack (self, error);
}

gint64
mr_unpacker_count_rejects (const MrUnpacker *self)
{
  return self->n_rejects;
}

MrReader *
mr_unpacker_read (MrUnpacker *self, const MrDatastore *table, const GPtrArray *columns,
                  gboolean counted)
{
  return mr_event_rows_read (
      self->rows->pdata[mr_name_find (self->tables, mr_object_get_name, table->object.name)],
      columns, counted);
}
