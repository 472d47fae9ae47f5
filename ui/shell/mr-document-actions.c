#include "shell/mr-document-actions.h"

#include "common/mr-chooser.h"
#include "common/mr-worker.h"
#include "editors/mr-connection-dialog.h"
#include "editors/mr-dropped-files.h"
#include "editors/mr-replicate-dialog.h"
#include "editors/mr-sql-dialog.h"
#include "review/mr-review-actions.h"
#include "run/review/mr-last-export.h"
#include "run/review/mr-link-record.h"
#include "shell/mr-contexts-dialog.h"
#include "shell/mr-object-dialogs.h"
#include "warehouse/mr-patterns.h"

static MrDocument *
get_document (gpointer parent)
{
  return g_object_get_data (parent, "document");
}

static const char *
get_folder (MrDocument *document)
{
  return mr_project_get_folder (mr_document_get_project (document));
}

static void
new_mapping (GtkWidget *parent, MrDocument *document)
{
  mr_object_ask_new (parent, document, MR_OBJECT_MAPPING);
}

static void
new_control (GtkWidget *parent, MrDocument *document)
{
  mr_object_ask_new (parent, document, MR_OBJECT_CONTROL);
}

static void
new_workflow (GtkWidget *parent, MrDocument *document)
{
  mr_object_ask_new (parent, document, MR_OBJECT_WORKFLOW);
}

static void
new_condition (GtkWidget *parent, MrDocument *document)
{
  mr_object_ask_new (parent, document, MR_OBJECT_CONDITION);
}

static void
new_action (GtkWidget *parent, MrDocument *document)
{
  mr_object_ask_new (parent, document, MR_OBJECT_ACTION);
}

static void
new_variable (GtkWidget *parent, MrDocument *document)
{
  mr_object_ask_new (parent, document, MR_OBJECT_VARIABLE);
}

static void
files_chosen (gpointer parent, GSList *files)
{
  mr_add_dropped_files (parent, get_document (parent), files);
}

static void
add_files (GtkWidget *parent, MrDocument *document)
{
  GtkFileChooser *chooser = mr_chooser_new (parent, _ ("Add Databases or Files"),
                                            GTK_FILE_CHOOSER_ACTION_OPEN, _ ("_Add"), files_chosen);

  gtk_file_chooser_set_select_multiple (chooser, TRUE);
  mr_chooser_show (chooser, get_folder (document));
}

typedef struct
{
  MrProject *project;
  char *repository, *folder;
  MrExportCounts counts;
} Export;

static void
export_free (gpointer data)
{
  Export *export = data;

  mr_project_unref (export->project);
  g_free (export->repository);
  g_free (export->folder);
  g_free (export);
}

static gpointer
write_export (gpointer data, GCancellable *cancellable, GError **error)
{
  Export *export = data;

  if (mr_link_export (export->repository, export->project, export->folder, FALSE, &export->counts,
                      error))
    mr_last_export_note (export->repository, export->folder);
  return NULL;
}

static void
exported (gpointer document, gpointer result, const GError *error, gpointer data)
{
  Export *export = data;
  g_autofree char *name = g_filename_display_basename (export->folder);
  g_autofree char *message =
      g_strdup_printf (_ ("Exported to “%s”. Files written: %u, unchanged: %u, removed: %u."), name,
                       export->counts.written, export->counts.unchanged, export->counts.removed);

  mr_document_release (document);
  mr_document_notify (document, error != NULL ? error->message : message);
}

static void
export_chosen (gpointer parent, GSList *files)
{
  Export *export = g_new0 (Export, 1);

  export->project = mr_project_ref (mr_document_get_project (get_document (parent)));
  export->repository = g_strdup (mr_document_get_path (get_document (parent)));
  export->folder = g_file_get_path (files->data);
  mr_document_hold (get_document (parent));
  mr_worker_run (get_document (parent), &(MrWork){ write_export, exported, export_free }, export,
                 NULL);
}

static void
export_design (GtkWidget *parent, MrDocument *document)
{
  mr_chooser_show (mr_chooser_new (parent, _ ("Export to an Empty Folder or an Earlier Export"),
                                   GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, _ ("_Export"),
                                   export_chosen),
                   get_folder (document));
}

static void
import_chosen (gpointer parent, GSList *files)
{
  MrDocument *document = get_document (parent);
  g_autoptr (MrProject) before = mr_project_ref (mr_document_get_project (document));
  g_autoptr (GError) error = NULL;
  g_autofree char *notice = NULL;

  if (!mr_document_import (document, g_file_peek_path (files->data), &notice, &error))
    mr_document_notify (document, error->message);
  else if (notice != NULL)
    mr_document_notify (document, notice);
  else if (before == mr_document_get_project (document))
    mr_document_notify (document, _ ("The repository already matches that folder."));
  else
    mr_document_notify (
        document, _ ("The repository now matches that folder. Undo brings back what it held."));
}

static void
import_design (GtkWidget *parent, MrDocument *document)
{
  mr_chooser_show (mr_chooser_new (parent, _ ("Replace the Design With an Exported Folder"),
                                   GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, _ ("_Import"),
                                   import_chosen),
                   get_folder (document));
}

typedef struct
{
  const char *name;
  void (*run) (GtkWidget *parent, MrDocument *document);
  gboolean writes;
  gboolean needs_data;
} Action;

static const Action actions[] = {
  { "add-files", add_files, TRUE },
  { "new-connection", mr_connection_dialog_present, TRUE },
  { "new-mapping", new_mapping, TRUE },
  { "new-from-sql", mr_sql_dialog_present, TRUE, TRUE },
  { "replicate", mr_replicate_dialog_present, TRUE, TRUE },
  { "new-calendar", mr_calendar_ask, TRUE, TRUE },
  { "new-cross-reference", mr_cross_reference_ask, TRUE, TRUE },
  { "new-control", new_control, TRUE, TRUE },
  { "new-workflow", new_workflow, TRUE },
  { "new-condition", new_condition, TRUE },
  { "new-action", new_action, TRUE },
  { "new-variable", new_variable, TRUE },
  { "contexts", mr_contexts_dialog_present },
  { "export", export_design },
  { "write-site", mr_site_ask },
  { "import", import_design, TRUE },
};

static void
activate (GAction *action, GVariant *unused, GtkWidget *parent)
{
  const Action *entry = g_object_get_data (G_OBJECT (action), "entry");

  entry->run (parent, get_document (parent));
}

static void
update (MrDocument *document, GSimpleAction *action)
{
  const Action *entry = g_object_get_data (G_OBJECT (action), "entry");
  guint datastores = mr_project_list (mr_document_get_project (document), MR_OBJECT_DATASTORE)->len;

  g_simple_action_set_enabled (action, (!entry->writes || !mr_document_is_read_only (document))
                                           && (!entry->needs_data || datastores > 0));
}

void
mr_document_actions_add (GActionMap *map, GtkWidget *parent, MrDocument *document)
{
  g_object_set_data_full (G_OBJECT (parent), "document", g_object_ref (document), g_object_unref);
  for (gsize i = 0; i < G_N_ELEMENTS (actions); i++)
    {
      g_autoptr (GSimpleAction) action = g_simple_action_new (actions[i].name, NULL);

      g_object_set_data (G_OBJECT (action), "entry", (gpointer) &actions[i]);
      g_signal_connect_object (action, "activate", G_CALLBACK (activate), parent, 0);
      g_signal_connect_object (document, "changed", G_CALLBACK (update), action, 0);
      update (document, action);
      g_action_map_add_action (map, G_ACTION (action));
    }
}
