#include "query/mr-save-dialog.h"

#include "base/mr-names.h"
#include "model/mr-proposal.h"
#include "warehouse/mr-form-dialog.h"

static void
save (MrFormDialog *form)
{
  g_autoptr (MrDocument) document = g_object_ref (mr_form_dialog_get_document (form));
  g_autoptr (MrEdit) edit = mr_document_edit (document, _ ("Save Query as Mapping"));
  g_autofree char *name = g_strstrip (g_strdup (mr_form_dialog_get_text (form, "name")));
  g_autofree char *into =
      g_strconcat (mr_form_dialog_get_text (form, "connection"), ".", name, NULL);
  gboolean stored = gtk_switch_get_active (mr_form_dialog_find (form, "stored"));
  g_autoptr (GError) error = NULL;

  mr_asking_save (g_object_get_data (G_OBJECT (form), "asking"), edit, name, into,
                  stored ? MR_STRATEGY_BATCH : MR_STRATEGY_VIRTUAL, &error);
  if (mr_form_dialog_commit (form, edit, error))
    mr_document_show (document, MR_OBJECT_MAPPING, name, NULL, -1);
}

void
mr_save_dialog_present (GtkWidget *parent, MrDocument *document, MrAsking *asking)
{
  static const MrFormSpec spec = {
    N_ ("Save as Mapping"),
    N_ ("The mapping is virtual, and read live from its sources, unless it stores its rows. That "
        "can be changed later. Parameters become variables."),
    N_ ("Save"),
    save,
  };
  const MrProject *project = mr_document_get_project (document);
  const MrConnection *likely = mr_propose_target_connection (project);
  MrFormDialog *form = mr_form_dialog_new (parent, document, NULL, &spec);
  g_autofree char *name = mr_name_make_unique (mr_project_list (project, MR_OBJECT_MAPPING),
                                               mr_object_get_name, "query");

  g_object_set_data_full (G_OBJECT (form), "asking", mr_asking_ref (asking),
                          (GDestroyNotify) mr_asking_unref);
  mr_form_dialog_add_entry (form, "name", _ ("Name"), name);
  mr_form_dialog_add_list (form, "connection", _ ("Connection"));
  mr_form_dialog_set_choices (form, "connection", mr_project_list (project, MR_OBJECT_CONNECTION),
                              mr_object_get_name, likely != NULL ? likely->object.name : NULL);
  mr_form_dialog_add_switch (form, "stored", _ ("Store the rows in a table"));
  mr_form_dialog_present (form);
}
