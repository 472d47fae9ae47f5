#include "editors/mr-dropped-files.h"

#include "editors/mr-reversals.h"

typedef struct
{
  MrDocument *document; /* for the main thread */
  MrProject *project;
  GSList *files;
  GString *news;
} Drop;

static void
drop_free (gpointer data)
{
  Drop *self = data;

  g_object_unref (self->document);
  mr_project_unref (self->project);
  g_slist_free_full (self->files, g_object_unref);
  g_string_free (self->news, TRUE);
  g_free (self);
}

/* Each file is read in a project that has the connections of those before it. */
static gpointer
read_files (gpointer data, GCancellable *cancellable, GError **error)
{
  Drop *self = data;
  g_autoptr (MrProject) project = mr_project_copy (self->project);
  GPtrArray *reversals = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_reversal_free);

  for (GSList *each = self->files; each != NULL; each = each->next)
    {
      const char *path = g_file_peek_path (each->data);
      g_autofree char *name = g_file_get_parse_name (each->data);
      g_autoptr (GError) failure = NULL;
      MrReversal *reversal =
          path != NULL ? mr_reverse_read_path (project, path, cancellable, &failure) : NULL;

      if (reversal == NULL)
        {
          g_string_append_printf (self->news, "%s%s: %s", self->news->len > 0 ? "\n\n" : "", name,
                                  failure != NULL ? failure->message
                                                  : _ ("Copy it to this computer first."));
          continue;
        }
      if (reversal->connection != NULL)
        mr_project_put (project, mr_object_ref (reversal->connection));
      g_ptr_array_add (reversals, reversal);
    }
  return reversals;
}

static void
add_datastores (gpointer parent, gpointer result, const GError *unused, gpointer data)
{
  Drop *self = data;
  const GPtrArray *reversals = result;
  g_autoptr (MrEdit) edit = mr_document_edit (self->document, _ ("Add Files"));
  g_autoptr (GError) error = NULL;
  const MrObject *last = NULL;
  guint count = 0;

  for (guint i = 0;
       i < reversals->len && mr_reversal_merge (reversals->pdata[i], edit, self->news, &error); i++)
    {
      const GPtrArray *datastores = ((const MrReversal *) reversals->pdata[i])->datastores;

      count += datastores->len;
      last = datastores->len > 0 ? datastores->pdata[0] : last;
    }
  if (count > 0 || error != NULL)
    {
      if (!mr_document_commit (self->document, edit, error))
        return;
      mr_reversal_announce (self->document, count);
    }
  if (count == 1 || (count > 0 && reversals->len == 1 && mr_object_get (last, "path") != NULL))
    mr_document_show (self->document, MR_OBJECT_DATASTORE, last->name, NULL, -1);
  if (self->news->len > 0)
    mr_reversal_show_news (parent, count > 0 ? _ ("Check These Files") : _ ("Nothing Was Read In"),
                           self->news->str);
}

void
mr_add_dropped_files (GtkWidget *parent, MrDocument *document, GSList *files)
{
  static const MrWork work = { read_files, add_datastores, drop_free,
                               (GDestroyNotify) g_ptr_array_unref };
  Drop drop = { g_object_ref (document), mr_project_ref (mr_document_get_project (document)),
                g_slist_copy (files), g_string_new (NULL) };

  for (GSList *each = files; each != NULL; each = each->next)
    g_object_ref (each->data);
  mr_document_notify (document, _ ("Reading the files…"));
  mr_worker_run (parent, &work, g_memdup2 (&drop, sizeof drop), NULL);
}
