#include "panels/mr-reject-links.h"

#include "model/mr-dependency.h"

#define MAX_LINKS 8

static void
follow (GtkWidget *button, MrDocument *document)
{
  GtkWidget *popover = gtk_widget_get_ancestor (button, GTK_TYPE_POPOVER);
  g_autofree char *target = g_strdup (g_object_get_data (G_OBJECT (button), "target"));

  if (popover != NULL)
    gtk_popover_popdown (GTK_POPOVER (popover));
  mr_document_show (document, MR_OBJECT_DATASTORE, target, "rejects", -1);
}

static void
add_link (GtkBox *box, MrDocument *document, const char *target)
{
  g_autofree char *label = g_strdup_printf (_ ("Show the Rejects of “%s”"), target);
  GtkWidget *button =
      g_object_new (GTK_TYPE_BUTTON, "label", label, "halign", GTK_ALIGN_START, NULL);

  g_object_set_data_full (G_OBJECT (button), "target", g_strdup (target), g_free);
  g_signal_connect_object (button, "clicked", G_CALLBACK (follow), document, 0);
  gtk_box_append (box, button);
}

/* Whether any of the datastores @names rejects rows; a source does so only if they are unreadable.
 */
static gboolean
rejects_bad_rows (const MrProject *project, const GPtrArray *names)
{
  for (guint i = 0; i < names->len; i++)
    {
      const MrDatastore *datastore = mr_project_get (project, MR_OBJECT_DATASTORE, names->pdata[i]);

      if (datastore != NULL && mr_datastore_rejects_bad_rows (datastore))
        return TRUE;
    }
  return FALSE;
}

void
mr_reject_links_fill (GtkBox *box, MrDocument *document, const GPtrArray *mappings)
{
  const MrProject *project = mr_document_get_project (document);
  GtkWidget *old;
  guint n_links = 0;

  while ((old = gtk_widget_get_first_child (GTK_WIDGET (box))) != NULL)
    gtk_box_remove (box, old);
  for (guint m = 0; mappings != NULL && m < mappings->len; m++)
    {
      g_autoptr (GPtrArray) sources = mr_mapping_list_sources (project, mappings->pdata[m]);
      g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mappings->pdata[m]);

      for (guint i = 0; i < targets->len; i++)
        {
          const MrDatastore *target =
              mr_project_get (project, MR_OBJECT_DATASTORE, targets->pdata[i]);

          if (target != NULL
              && ((mappings->len == 1 && targets->len == 1) || target->rules->len > 0
                  || mr_datastore_rejects_bad_rows (target) || rejects_bad_rows (project, sources))
              && n_links++ < MAX_LINKS)
            add_link (box, document, target->object.name);
        }
    }
  gtk_widget_set_visible (GTK_WIDGET (box), n_links > 0);
}
