/* The datastores of a queue are those that its messages would make as files. */
#include "drivers/queue/mr-queue.h"

#include "base/mr-names.h"
#include "drivers/document/mr-document-path.h"
#include "drivers/document/mr-flatten.h"
#include "drivers/document/mr-survey.h"
#include "drivers/document/mr-xsd.h"
#include "drivers/file/mr-file.h"
#include "drivers/queue/mr-spool.h"

#define MAX_SAMPLES 1000
#define MAX_SAMPLE_BYTES (16 << 20)

/* Returns: (transfer full): GBytes. Those of more than one piece are passed over. */
static GPtrArray *
take_samples (MrSession *session, const MrDatastore *head, GError **error)
{
  g_autoptr (GPtrArray) samples = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrConsumer) consumer = session->driver->events->consume (
      session, &(MrConsumerOptions){ head, .peek = MAX_SAMPLES, .insists = TRUE }, &failure);
  MrEvent event = { 0 };
  gsize total = 0;

  while (consumer != NULL && samples->len < MAX_SAMPLES && total < MAX_SAMPLE_BYTES
         && consumer->next (consumer, TRUE, &event, &failure) == MR_NEXT_EVENT)
    {
      total += event.length;
      if (event.length > 0 && (gint64) event.length == event.size)
        g_ptr_array_add (samples, g_bytes_new (event.body, event.length));
    }
  if (failure == NULL || failure->code == MR_ERROR_BUSY)
    return g_steal_pointer (&samples);
  g_propagate_error (error, g_steal_pointer (&failure));
  return NULL;
}

/* Returns: the format that most of @samples look like. */
static const char *
guess_format (const GPtrArray *samples)
{
  guint n_xml = 0, n_json = 0;

  for (guint i = 0; i < samples->len; i++)
    {
      gsize length, at = 0;
      const char *body = g_bytes_get_data (samples->pdata[i], &length);

      /* A byte-order mark may come first. */
      while (at + 1 < length
             && (body[at] == '\0' || strchr (" \t\r\n\xef\xbb\xbf\xfe\xff", body[at]) != NULL))
        at++;
      n_xml += body[at] == '<';
      n_json += body[at] == '{' || body[at] == '[';
    }
  if (MAX (n_xml, n_json) < samples->len - n_xml - n_json)
    return "csv";
  return n_xml > n_json ? "xml" : "json";
}

static gboolean
is_readable (const char *format, MrXsd *schema, GBytes *sample, GError **error)
{
  g_autoptr (MrSurvey) survey = NULL;
  MrDocumentParser *parser;

  if (g_str_equal (format, "csv"))
    return TRUE;
  survey = mr_survey_new (g_str_equal (format, "xml") ? MR_DOCUMENT_XML : MR_DOCUMENT_JSON, schema,
                          NULL);
  parser = mr_survey_get_parser (survey);
  parser->begin (parser, MR_PARSE_PLAIN);
  return parser->feed (parser, g_bytes_get_data (sample, NULL), g_bytes_get_size (sample), TRUE,
                       error);
}

/* Returns: how many of @samples can be read, and are now in @spool; or -1. */
static int
spool_samples (MrSession *session, const MrDatastore *head, const GPtrArray *samples,
               MrSpool *spool, GError **error)
{
  const char *format = mr_object_get (head, "format");
  g_autoptr (GError) first = NULL;
  g_autoptr (MrXsd) schema = NULL;
  guint count = 0;

  if (!mr_xsd_open_for (session->location->home, head, &schema, error))
    return -1;
  for (guint i = 0; i < samples->len; i++)
    {
      g_autofree char *name = g_strdup_printf ("message %04u.%s", i + 1, format);
      GBytes *sample = samples->pdata[i];

      if (!is_readable (format, schema, sample, first == NULL ? &first : NULL))
        continue;
      if (!mr_spool_append (spool, name, g_bytes_get_data (sample, NULL), g_bytes_get_size (sample),
                            error))
        return -1;
      count++;
    }
  if (first != NULL && session->warnings != NULL)
    g_ptr_array_add (session->warnings,
                     g_strdup_printf (_ ("%u of the %u messages that were sampled for “%s” will be "
                                         "rejected. The first: %s"),
                                      samples->len - count, samples->len, head->object.name,
                                      first->message));
  return (int) count;
}

static void
add_event_column (MrDatastore *head, const MrDatastore *known, const char *name, const char *path,
                  MrKind kind)
{
  g_autofree char *unique = NULL;
  MrColumn *column;

  for (guint i = 0; i < known->columns->len; i++)
    if (g_strcmp0 (((MrColumn *) known->columns->pdata[i])->path, path) == 0)
      name = mr_column_get_name (known->columns->pdata[i]);
  unique = mr_name_make_unique (head->columns, mr_column_get_name, name);
  column = mr_datastore_add_column (head, unique, mr_type_of (kind));
  column->path = g_strdup (path);
  column->required = kind != MR_KIND_TEXT;
}

static void
make_of_queue (MrDatastore *table, const MrDatastore *head)
{
  const char *queue = mr_datastore_get_resource (head);

  mr_properties_set (table->object.properties, "resource",
                     g_str_equal (queue, mr_datastore_get_short_name (table)) ? NULL : queue);
  mr_properties_set (table->object.properties, "format", mr_object_get (head, "format"));
  /* A sample cannot tell that a value will always be there. */
  for (guint i = 0; mr_object_get (head, "schema") == NULL && i < table->columns->len; i++)
    {
      MrColumn *column = table->columns->pdata[i];

      column->required &= column->required_declared || mr_column_is_generated (column);
    }
}

static GPtrArray *
describe_spooled (MrSession *session, MrSpool *spool, const GPtrArray *known,
                  const GPtrArray *others, GError **error)
{
  const MrDatastore *head = known->pdata[0];
  g_autofree char *glob = g_strconcat ("*.", mr_object_get (head, "format"), NULL);
  g_autoptr (GPtrArray) all = g_ptr_array_new_with_free_func (mr_object_unref);
  MrSession *files = mr_spool_get_session (spool);
  g_autoptr (GError) failure = NULL;
  GPtrArray *family;

  for (guint i = 0; i < known->len; i++)
    {
      MrDatastore *copy = mr_queue_dup_contents (known->pdata[i]);

      mr_properties_set (copy->object.properties, "resource", glob);
      g_ptr_array_add (all, copy);
    }
  for (guint i = 0; i < others->len; i++)
    if (mr_name_find (all, mr_object_get_name, mr_object_get_name (others->pdata[i])) < 0)
      g_ptr_array_add (all, mr_object_ref (others->pdata[i]));
  files->warnings = session->warnings;
  family = mr_file_driver.describe_family (files, all->pdata[0], all, &failure);
  if (family == NULL)
    {
      g_autofree char *message = mr_spool_tidy (spool, failure->message);

      return mr_fail_null (error, failure->code, "%s", message);
    }
  for (guint i = 0; i < family->len; i++)
    make_of_queue (family->pdata[i], head);
  add_event_column (family->pdata[0], head, "message_number", MR_PATH_EVENT_NUMBER,
                    MR_KIND_INTEGER);
  add_event_column (family->pdata[0], head, "message_id", MR_PATH_EVENT_ID, MR_KIND_TEXT);
  add_event_column (family->pdata[0], head, "message_time", MR_PATH_EVENT_TIME,
                    MR_KIND_TIMESTAMPTZ);
  return family;
}

GPtrArray *
mr_queue_describe_family (MrSession *self, const MrDatastore *known, const GPtrArray *others,
                          GError **error)
{
  g_autoptr (GPtrArray) family = mr_family_find (known, others);
  g_autoptr (MrDatastore) head = mr_object_copy (family->pdata[0]);
  g_autoptr (GPtrArray) samples = take_samples (self, head, error);
  g_autoptr (MrSpool) spool = samples != NULL ? mr_spool_new (self, error) : NULL;
  gboolean has_schema = mr_object_get (head, "schema") != NULL;
  int count;

  if (spool == NULL)
    return NULL;
  if (has_schema || mr_object_get (head, "format") == NULL)
    mr_properties_set (head->object.properties, "format",
                       has_schema ? "xml" : guess_format (samples));
  if (g_str_equal (mr_object_get (head, "format"), "csv") && mr_object_get (head, "skip") == NULL)
    mr_properties_set (head->object.properties, "skip", "0");
  if ((count = spool_samples (self, head, samples, spool, error)) < 0)
    return NULL;
  if (count == 0 && head->columns->len > 0
      && (!has_schema || g_ptr_array_find ((GPtrArray *) others, known, NULL)))
    {
      GPtrArray *same = g_ptr_array_new_with_free_func (mr_object_unref);

      for (guint i = 0; i < family->len; i++)
        g_ptr_array_add (same, mr_object_copy (family->pdata[i]));
      return same;
    }
  if (count == 0 && !has_schema)
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("“%s” has no waiting message that can be read, to take its columns "
                            "from. Publish one, or give an XML schema with --schema."),
                         mr_datastore_get_resource (head));
  /* A schema alone is taken only for a datastore that has no columns yet. */
  if (count == 0)
    g_ptr_array_set_size (head->columns, 0);
  family->pdata[0] = head;
  return describe_spooled (self, spool, family, others, error);
}
