#include "run/service/mr-service-answer.h"

#include "base/mr-duration.h"
#include "run/http/mr-json-scan.h"
#include "run/query/mr-write-rows.h"
#include "run/query/mr-write-through.h"

/* A shorter reply is held back, so that its status and headers tell how it ended. */
#define PIECE (256 << 10)

static char *
list_sources (const MrServiceSet *set, const MrService *service)
{
  g_autofree char *sql = g_strconcat ("SELECT * FROM ", service->table, NULL);
  g_autoptr (MrPrepared) prepared = mr_query_engine_prepare (set->engine, sql, NULL, NULL);
  const GPtrArray *places = prepared != NULL ? mr_prepared_get_plan (prepared)->places : NULL;
  GString *names = g_string_new (NULL);

  for (guint i = 0; places != NULL && i < places->len; i++)
    {
      const MrPlace *place = places->pdata[i];

      if (place->embedded)
        continue;
      g_string_append (names, names->len > 0 ? ", " : "");
      g_string_append_printf (names, _ ("“%s”"), place->connection);
    }
  if (names->len == 0)
    g_string_printf (names, _ ("“%s”"), service->name);
  return g_string_free (names, FALSE);
}

/* Databases quote the rows that they stumble over, with columns and rows that the mapping hides.
 * So only failures that are about the request, or about reaching a source, are passed on. */
char *
mr_service_dup_excuse (const MrServiceSet *set, const MrService *service, const GError *failure,
                       gboolean writes)
{
  int code = failure->domain == MR_ERROR ? failure->code : MR_ERROR_FAILED;
  g_autofree char *names = NULL;

  if (code == MR_ERROR_USAGE || code == MR_ERROR_REFUSED || code == MR_ERROR_LIMIT
      || code == MR_ERROR_TRANSIENT || code == MR_ERROR_BUSY || code == MR_ERROR_NOT_FOUND
      || code == MR_ERROR_UNLOADED || code == MR_ERROR_CANCELLED
      || (writes && code == MR_ERROR_INVALID))
    return g_strdup (failure->message);
  names = list_sources (set, service);
  return g_strdup_printf (
      code == MR_ERROR_DUPLICATE
          ? _ ("Another row in %s has the same key. The agent’s log has the details.")
      : code == MR_ERROR_CONSTRAINT
          ? _ ("The change breaks a constraint in %s. The agent’s log has the details.")
      : code == MR_ERROR_CONFLICT || code == MR_ERROR_DEADLOCK
          ? _ ("Another writer of %s got in the way. Try again.")
      : code == MR_ERROR_MISFIT ? _ (
            "A value does not fit, or cannot be computed, in %s. The agent’s log has the details.")
                                : _ ("The request failed in %s. The agent’s log has the cause."),
      names);
}

static gboolean
note_next (const MrServiceQuery *query, const MrValue *last, MrReply *reply, GError **error)
{
  g_autofree char *arguments = NULL;

  /* CSV has no place to say that more follows, so only one who asked for a page gets one. */
  if (reply->format == MR_REPLY_CSV && !query->has_limit)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("The result has more than the %u rows that the service gives at once. "
                       "Filter it, or ask for pages with _limit."),
                    query->limit);
  arguments = mr_service_query_dup_next (query, last);
  reply->next = g_strconcat (reply->path, "?", arguments, NULL);
  return TRUE;
}

/* It reads past a full page to the end, or the engine would cancel and drop its connections. */
static gboolean
write_rows (const MrServiceQuery *query, MrCursor *cursor, MrReplyWriter *writer, MrReply *reply,
            GError **error)
{
  g_autoptr (MrBatch) batch = mr_batch_new (query->columns->len);
  g_autoptr (MrBatch) last = NULL;
  guint64 count = 0;

  do
    {
      if (!mr_cursor_read (cursor, batch, error))
        return FALSE;
      for (guint i = 0; i < batch->n_rows && ++count <= query->limit; i++)
        {
          mr_reply_writer_add_row (writer, mr_batch_get_row (batch, i));
          if (count == query->limit)
            {
              last = mr_batch_new (query->columns->len);
              mr_batch_copy_row (last, mr_batch_get_row (batch, i));
            }
          if (reply->text->len >= PIECE && !reply->flush (reply, error))
            return FALSE;
        }
    }
  while (batch->n_rows > 0);
  return last == NULL || count == query->limit || note_next (query, last->values, reply, error);
}

static char *
format_moment (gint64 moment)
{
  g_autoptr (GDateTime) second = g_date_time_new_from_unix_utc (moment / G_USEC_PER_SEC);
  g_autoptr (GDateTime) time = g_date_time_add (second, moment % G_USEC_PER_SEC);

  return g_date_time_format_iso8601 (time);
}

gboolean
mr_service_read (const MrServiceSet *set, const MrService *service, const char *arguments,
                 MrReply *reply, GCancellable *cancellable, GError **error)
{
  g_autoptr (MrServiceQuery) query = mr_service_query_new (service, arguments, set->zone, error);
  g_autoptr (MrPrepared) prepared =
      query != NULL ? mr_service_query_prepare (query, set->engine, error) : NULL;
  g_autoptr (MrCursor) cursor = NULL;
  g_autoptr (MrReplyWriter) writer = NULL;
  g_autoptr (GError) failure = NULL;
  g_autofree char *excuse = NULL;

  if (prepared == NULL)
    return FALSE;
  cursor =
      mr_query_engine_open (set->engine, prepared,
                            &(MrQueryRequest){ .values = query->values->values,
                                               .time_limit = service->time_limit,
                                               .max_age = query->fresh ? -1 : service->max_age },
                            cancellable, error);
  if (cursor == NULL)
    return FALSE;
  if (mr_cursor_get_stats (cursor)->as_of != 0)
    reply->as_of = format_moment (mr_cursor_get_stats (cursor)->as_of);
  writer = mr_reply_writer_new (reply->format, query, reply->as_of, reply->text);
  if (write_rows (query, cursor, writer, reply, &failure))
    {
      mr_reply_writer_end (writer, reply->next);
      return TRUE;
    }
  excuse = mr_service_dup_excuse (set, service, failure, FALSE);
  mr_reply_writer_break_off (writer, excuse);
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

typedef struct
{
  const MrService *service;
  GPtrArray *names;
  MrBatch *values;
} Body;

static gboolean
add_member (guint depth, const char *key, const MrValue *value, gpointer data, GError **error)
{
  Body *self = data;
  const MrColumn *column;

  if (value == NULL)
    return TRUE;
  if (key == NULL)
    return mr_fail (error, MR_ERROR_USAGE, _ ("It is not an object."));
  if ((column = mr_service_find_column (self->service, key, error)) == NULL)
    return FALSE;
  if (g_ptr_array_find (self->names, column->name, NULL))
    return mr_fail (error, MR_ERROR_USAGE, _ ("It has “%s” twice."), column->name);
  g_ptr_array_add (self->names, column->name);
  mr_batch_copy_row (self->values, value);
  return TRUE;
}

static gboolean
read_body (Body *self, GBytes *body, GError **error)
{
  g_autoptr (GError) cause = NULL;
  gsize length;
  const char *json = g_bytes_get_data (body, &length);

  if (mr_json_scan (json, length, 1, add_member, self, &cause) && self->names->len > 0)
    return TRUE;
  return mr_fail (error, MR_ERROR_USAGE,
                  _ ("The body must be a JSON object with a plain value for each column to write. "
                     "%s"),
                  cause != NULL ? cause->message : _ ("It has none."));
}

/* These values are the client's own, so it may hear why one does not fit. */
static gboolean
check_body (const Body *self, GTimeZone *zone, GError **error)
{
  for (guint i = 0; i < self->names->len; i++)
    {
      const MrColumn *column =
          mr_datastore_find_column (self->service->shown, self->names->pdata[i]);
      g_autoptr (GError) cause = NULL;
      MrScratch scratch;
      MrValue value;

      if (!mr_write_convert (&self->values->values[i], column->type, zone, &scratch, &value,
                             &cause))
        return mr_fail (error, MR_ERROR_REFUSED, _ ("Column “%s”: %s"), column->name,
                        cause->message);
    }
  return TRUE;
}

gint64
mr_service_write (const MrServiceSet *set, const MrService *service, MrChangeKind kind,
                  const char *arguments, GBytes *body, GCancellable *cancellable, GError **error)
{
  g_autoptr (MrServiceQuery) query = mr_service_query_new (service, arguments, set->zone, error);
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autoptr (GPtrArray) key = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autoptr (MrBatch) values = mr_batch_new (1);
  Body given = { service, names, values };

  if (query == NULL)
    return -1;
  if (kind == MR_CHANGE_INSERT && (query->n_filters > 0 || query->has_options))
    {
      mr_fail (error, MR_ERROR_USAGE, _ ("A POST takes no arguments. Put its values in the body."));
      return -1;
    }
  /* A forgotten argument must not change every row. */
  if (kind != MR_CHANGE_INSERT
      && (!mr_service_query_is_keyed (query) || query->n_filters > query->equal->len
          || query->has_options))
    {
      mr_fail (error, MR_ERROR_USAGE,
               _ ("Name one row: give COLUMN=VALUE for each column of the key, and no arguments "
                  "of another form."));
      return -1;
    }
  if (kind != MR_CHANGE_DELETE
      && (!read_body (&given, body, error) || !check_body (&given, set->zone, error)))
    return -1;
  for (guint i = 0; i < query->equal->len; i++)
    g_ptr_array_add (key, ((MrColumn *) query->equal->pdata[i])->name);
  return mr_write_row (set->writer,
                       &(MrRowChange){ kind, service->shown->object.name,
                                       (const char *const *) names->pdata, values->values,
                                       (const char *const *) key->pdata, query->values->values },
                       cancellable, error);
}

void
mr_service_fail_late (const MrServiceSet *set, const MrService *service, GError **error)
{
  g_autofree char *limit = mr_duration_describe (service->time_limit);
  g_autofree char *names = list_sources (set, service);

  mr_fail (error, MR_ERROR_LIMIT,
           _ ("The change reached its time limit of %s while it waited for %s. Read the row to see "
              "whether it was made."),
           limit, names);
}
