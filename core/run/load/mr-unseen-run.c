#include "run/load/mr-unseen-run.h"

#include "plan/delta/mr-unseen.h"
#include "run/load/mr-step-run.h"

/* A longer list is no longer looked up by index, on some servers. */
#define VALUES_PER_LOOKUP 500

typedef struct
{
  MrSessions *sessions;
  MrSession *engine;
  gint64 *filled;
  GHashTable *followed; /* MrUnseenLink -> how many severed rows it has been followed from */
  GHashTable *started;  /* MrUnseen */
  char *resync;
} Search;

/* What to do with some rows of @keys, from @start to @end. */
typedef gboolean (*Visitor) (Search *self, const MrUnseen *unseen, const MrFlow *lookup,
                             const MrBatch *keys, guint start, guint end, GError **error);

static gboolean
execute (Search *self, const char *sql, gint64 *out_rows, GError **error)
{
  return self->engine->driver->execute (self->engine, sql, out_rows, error);
}

static gboolean
add_rows (Search *self, const MrTable *table, const MrBatch *rows, GError **error)
{
  g_autoptr (MrWriter) writer = NULL;

  if (table == NULL || rows->n_rows == 0)
    return TRUE;
  self->filled[table->index] += rows->n_rows;
  writer = self->engine->driver->write (self->engine, table->datastore, table->role, table->columns,
                                        error);
  return writer != NULL && writer->write (writer, rows, error) && writer->finish (writer, error);
}

/* A driver takes the parameters when the query starts. */
static MrReader *
query_with (MrSession *session, const char *sql, const GArray *fields, const MrValue *values,
            guint n_values, GError **error)
{
  g_autoptr (GHashTable) parameters = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GHashTable *usual = session->parameters;
  MrReader *reader;

  for (guint i = 0; i < n_values; i++)
    g_hash_table_insert (parameters, g_strdup_printf ("mr_%u", i + 1), (gpointer) &values[i]);
  session->parameters = parameters;
  reader = session->driver->query (session, sql, fields, error);
  session->parameters = usual;
  return reader;
}

static MrReader *
look_up (Search *self, const MrFlow *lookup, const MrBatch *keys, guint start, guint end,
         GError **error)
{
  MrSession *source = mr_sessions_get (self->sessions, lookup->place, error);
  g_autoptr (GString) sql = g_string_new (lookup->sql);
  guint count = (end - start) * keys->n_columns;

  for (guint i = 0; i < count; i++)
    g_string_append_printf (sql, "%s:mr_%u",
                            i == 0                     ? " (("
                            : i % keys->n_columns == 0 ? "), ("
                                                       : ", ",
                            i + 1);
  g_string_append (sql, "))");
  return source != NULL ? query_with (source, sql->str, lookup->fields,
                                      mr_batch_get_row (keys, start), count, error)
                        : NULL;
}

static gboolean
visit_keys (Search *self, const MrUnseen *unseen, const MrFlow *keys, const MrFlow *lookup,
            Visitor visit, GError **error)
{
  g_autoptr (MrReader) reader =
      self->engine->driver->query (self->engine, keys->sql, keys->fields, error);
  g_autoptr (MrBatch) batch = mr_batch_new (keys->fields->len);
  guint most = MAX (1, VALUES_PER_LOOKUP / batch->n_columns);

  while (reader != NULL && reader->read (reader, batch, error))
    {
      if (batch->n_rows == 0)
        return TRUE;
      for (guint start = 0; start < batch->n_rows; start += most)
        if (!visit (self, unseen, lookup, batch, start, MIN (start + most, batch->n_rows), error))
          return FALSE;
    }
  return FALSE;
}

static gboolean
suspect_holders (Search *self, const MrUnseen *unseen, const MrFlow *lookup, const MrBatch *keys,
                 guint start, guint end, GError **error)
{
  g_autoptr (MrReader) reader = look_up (self, lookup, keys, start, end, error);
  g_autoptr (MrBatch) batch = mr_batch_new (lookup->fields->len);

  while (reader != NULL && reader->read (reader, batch, error)
         && add_rows (self, unseen->suspects, batch, error))
    if (batch->n_rows == 0)
      return TRUE;
  return FALSE;
}

static GBytes *
spell_identity (const MrValue *row, guint n_identity)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < n_identity; i++)
    {
      mr_value_append (&row[i], text);
      g_string_append_printf (text, "/%" G_GSIZE_FORMAT "/", text->len);
    }
  return g_string_free_to_bytes (text);
}

typedef struct
{
  const MrUnseen *unseen;
  MrBatch *touched, *severed;
} Findings;

static void
note_row (Findings *self, const MrValue *row, gboolean present)
{
  guint width = self->touched->n_columns - 1;
  guint n_known = present ? width : self->severed->n_columns;
  MrValue *copy = mr_batch_add_row (self->touched);

  for (guint i = 0; i < width; i++)
    {
      copy[i] = i < n_known ? row[i] : (MrValue){ MR_KIND_NULL };
      mr_batch_keep (self->touched, &copy[i]);
    }
  copy[width] = (MrValue){ .kind = MR_KIND_BOOLEAN, .integer = present };
  if (!present || self->unseen->relays)
    mr_batch_copy_row (self->severed, row);
}

static gboolean
hand_in (Search *self, Findings *findings, GError **error)
{
  const MrFeed *feed = findings->unseen->feed;
  gboolean done = add_rows (self, feed->touched, findings->touched, error)
                  && add_rows (self, feed->severed, findings->severed, error);

  mr_batch_clear (findings->touched);
  mr_batch_clear (findings->severed);
  return done;
}

/* The source's collation may find rows that were not asked for. */
static gboolean
read_again (Search *self, const MrUnseen *unseen, const MrFlow *lookup, const MrBatch *keys,
            guint start, guint end, GError **error)
{
  g_autoptr (GHashTable) missing =
      g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, NULL);
  g_autoptr (MrReader) reader = look_up (self, lookup, keys, start, end, error);
  g_autoptr (MrBatch) found = mr_batch_new (lookup->fields->len);
  g_autoptr (MrBatch) touched = mr_batch_new (lookup->fields->len + 1);
  g_autoptr (MrBatch) severed = mr_batch_new (keys->n_columns);
  Findings findings = { unseen, touched, severed };
  GHashTableIter iter;
  gpointer row;

  for (guint i = start; i < end; i++)
    g_hash_table_insert (missing, spell_identity (mr_batch_get_row (keys, i), keys->n_columns),
                         mr_batch_get_row (keys, i));
  do
    {
      if (reader == NULL || !reader->read (reader, found, error)
          || (found->n_rows > 0 && !hand_in (self, &findings, error)))
        return FALSE;
      for (guint i = 0; i < found->n_rows; i++)
        {
          g_autoptr (GBytes) identity =
              spell_identity (mr_batch_get_row (found, i), keys->n_columns);

          if (g_hash_table_remove (missing, identity))
            note_row (&findings, mr_batch_get_row (found, i), TRUE);
        }
    }
  while (found->n_rows > 0);
  for (g_hash_table_iter_init (&iter, missing); g_hash_table_iter_next (&iter, NULL, &row);)
    note_row (&findings, row, FALSE);
  return hand_in (self, &findings, error);
}

static gboolean
sever_touched (Search *self, const MrUnseen *unseen, GError **error)
{
  const MrFeed *feed = unseen->feed;

  if (unseen->sever == NULL || self->filled[feed->touched->index] == 0)
    return TRUE;
  self->filled[feed->severed->index] += self->filled[feed->touched->index];
  return execute (self, unseen->sever, NULL, error);
}

/* A touched row may have been given to a parent that then went, and have been put back after. */
static gboolean
start (Search *self, const MrUnseen *unseen, GError **error)
{
  gint64 *n_touched = &self->filled[unseen->feed->touched->index];

  if (!g_hash_table_add (self->started, (gpointer) unseen) || *n_touched == 0)
    return TRUE;
  if ((!unseen->all_sever && !sever_touched (self, unseen, error))
      || !execute (self, unseen->start, NULL, error))
    return FALSE;
  *n_touched = 0;
  return TRUE;
}

static gboolean
follow (Search *self, const MrUnseen *unseen, const MrUnseenLink *link, GError **error)
{
  gint64 *n_touched;
  gint64 before;

  if (link->suspect == NULL)
    {
      self->resync = g_strdup_printf (_ ("the foreign key “%s” may have changed rows of “%s”"),
                                      link->name, unseen->feed->datastore->object.name);
      return TRUE;
    }
  n_touched = &self->filled[unseen->feed->touched->index];
  if (!start (self, unseen, error) || !execute (self, link->suspect, NULL, error)
      || (link->holders != NULL
          && !visit_keys (self, unseen, link->values, link->holders, suspect_holders, error)))
    return FALSE;
  before = *n_touched;
  if (!visit_keys (self, unseen, unseen->pending, unseen->rows, read_again, error))
    return FALSE;
  self->filled[unseen->asked->index] += *n_touched - before;
  self->filled[unseen->suspects->index] += *n_touched - before;
  return execute (self, unseen->settle, NULL, error);
}

/* No row is read twice, so this ends although tables may refer to each other. */
static gboolean
follow_cascades (Search *self, const GPtrArray *all, GError **error)
{
  gboolean again = TRUE;

  while (again)
    {
      again = FALSE;
      for (guint u = 0; u < all->len; u++)
        {
          const MrUnseen *unseen = all->pdata[u];

          for (guint i = 0; i < unseen->links->len && self->resync == NULL; i++)
            {
              MrUnseenLink *link = unseen->links->pdata[i];
              gsize n_severed = (gsize) self->filled[link->parent->severed->index];

              if (n_severed == GPOINTER_TO_SIZE (g_hash_table_lookup (self->followed, link)))
                continue;
              g_hash_table_insert (self->followed, link, GSIZE_TO_POINTER (n_severed));
              again = TRUE;
              if (!follow (self, unseen, link, error))
                return FALSE;
            }
        }
    }
  return TRUE;
}

/* Once a table was emptied, all its rows are touched ones. So any other row of the replica tells.
 */
static gboolean
ask_witness (Search *self, const MrUnseen *unseen, GError **error)
{
  MrValue limit = mr_value_integer (self->filled[unseen->feed->touched->index] + 1);
  g_autofree char *sql = g_strconcat (unseen->witness->sql, " LIMIT 1", NULL);
  g_autoptr (MrReader) untouched =
      query_with (self->engine, sql, unseen->witness->fields, &limit, 1, error);
  g_autoptr (MrBatch) witness = untouched != NULL ? mr_reader_collect (untouched, 0, error) : NULL;
  g_autoptr (MrReader) rows = NULL;
  g_autoptr (MrBatch) found = NULL;
  g_autoptr (GBytes) wanted = NULL;
  g_autoptr (GBytes) identity = NULL;

  if (witness == NULL || witness->n_rows == 0)
    return witness != NULL;
  if ((rows = look_up (self, unseen->rows, witness, 0, 1, error)) == NULL
      || (found = mr_reader_collect (rows, 0, error)) == NULL)
    return FALSE;
  wanted = spell_identity (witness->values, witness->n_columns);
  identity = spell_identity (found->values, found->n_rows > 0 ? witness->n_columns : 0);
  if (!g_bytes_equal (wanted, identity))
    self->resync = g_strdup_printf (_ ("“%s” was emptied"), unseen->feed->datastore->object.name);
  return TRUE;
}

static gboolean
search (Search *self, const GPtrArray *all, const MrFeedPosition *positions, GError **error)
{
  for (guint i = 0; i < all->len; i++)
    if (((MrUnseen *) all->pdata[i])->all_sever && !sever_touched (self, all->pdata[i], error))
      return FALSE;
  if (!follow_cascades (self, all, error))
    return FALSE;
  for (guint i = 0; i < all->len && self->resync == NULL; i++)
    {
      const MrUnseen *unseen = all->pdata[i];
      const MrFeedPosition *position = &positions[unseen->feed->index];

      if (unseen->witness != NULL && g_strcmp0 (position->from, position->to) != 0
          && !ask_witness (self, unseen, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
mr_unseen_run (const MrStep *step, MrSessions *sessions, const MrFeedPosition *positions,
               gint64 *filled, char **out_resync, GError **error)
{
  const MrUnseen *first = step->unseen->pdata[0];
  g_autoptr (GHashTable) followed = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) started = g_hash_table_new (NULL, NULL);
  Search self = { sessions, mr_sessions_get (sessions, first->feed->replica->place, NULL), filled,
                  followed, started };
  gboolean done = search (&self, step->unseen, positions, error);

  *out_resync = self.resync;
  g_prefix_error (error, _ ("Mapping “%s”, step “%s”: "), step->mapping, step->name);
  return done;
}
