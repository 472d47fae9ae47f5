#include "editors/mr-module-page.h"

#include "common/mr-code-view.h"
#include "common/mr-drop-down.h"
#include "editors/mr-plan-view.h"
#include "km/mr-module.h"

#define TYPING_PAUSE_MS 250

struct _MrModulePage
{
  MrPage parent_instance;

  GtkLabel *status, *message;
  GtkWidget *copy;
  MrCodeView *view;
  GtkDropDown *choice;
  GtkStringList *mappings;
  MrPlanView *plan;

  gboolean typed; /* the view holds text that is not saved yet */
  gboolean listing;
  guint timer;
};

G_DEFINE_FINAL_TYPE (MrModulePage, mr_module_page, MR_TYPE_PAGE)

static MrDocument *
get_document (MrModulePage *self)
{
  return mr_page_get_document (MR_PAGE (self));
}

static const char *
get_name (MrModulePage *self)
{
  return mr_page_get_name (MR_PAGE (self));
}

static const char *
get_mapping (MrModulePage *self)
{
  return gtk_string_list_get_string (self->mappings, gtk_drop_down_get_selected (self->choice));
}

static void
show_error (MrModulePage *self, const GError *error)
{
  mr_label_show_error (self->message, error);
  if (error != NULL && mr_error_get_place (error).line > 0)
    mr_code_view_mark_line (self->view, mr_error_get_place (error).line);
  else
    mr_code_view_clear_fault (self->view);
}

/* An error without a line is the mapping's, and shows in place of the steps. */
static void
on_planned (MrModulePage *self, const GError *error)
{
  show_error (self, error != NULL && mr_error_get_place (error).line > 0 ? error : NULL);
}

static void
render (MrModulePage *self)
{
  g_autoptr (MrEdit) trial = NULL;
  g_autoptr (MrModule) module = NULL;
  g_autoptr (GError) error = NULL;

  if (self->listing || !gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;
  trial = mr_document_edit (get_document (self), "");
  module = mr_module_find (mr_edit_get_base (trial), get_name (self), &error);
  show_error (self, error);
  if (module == NULL)
    mr_plan_view_show_status (self->plan, _ ("Nothing to Render"),
                              _ ("Correct the module to see its steps."));
  else if (get_mapping (self) == NULL)
    mr_plan_view_show_status (self->plan, _ ("Nothing to Render"),
                              _ ("Draw a mapping to see the module’s steps for it."));
  else if (!mr_workspace_use_module (trial, get_mapping (self), module->name, &error))
    mr_plan_view_show_status (self->plan, _ ("Nothing to Render"), error->message);
  else
    mr_plan_view_plan (self->plan, mr_edit_finish (trial), get_mapping (self),
                       mr_document_get_context (get_document (self)), module->name);
}

static void
list_mappings (MrModulePage *self)
{
  const GPtrArray *mappings =
      mr_project_list (mr_document_get_project (get_document (self)), MR_OBJECT_MAPPING);
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (mappings->len + 1, NULL, TRUE);
  g_autofree char *chosen = g_strdup (get_mapping (self));
  guint n_listed = g_list_model_get_n_items (G_LIST_MODEL (self->mappings));
  gboolean same = TRUE;
  guint position;

  for (guint i = 0; i < mappings->len; i++)
    if (!mr_mapping_is_reusable (mappings->pdata[i]))
      {
        same &= g_strcmp0 (gtk_string_list_get_string (self->mappings, names->len),
                           mr_object_get_name (mappings->pdata[i]))
                == 0;
        g_ptr_array_add (names, (gpointer) mr_object_get_name (mappings->pdata[i]));
      }
  if (same && names->len == n_listed)
    return;

  self->listing = TRUE;
  gtk_string_list_splice (self->mappings, 0, n_listed, (const char *const *) names->pdata);
  mr_drop_down_set_names (self->choice, self->mappings);
  if (chosen != NULL && g_ptr_array_find_with_equal_func (names, chosen, g_str_equal, &position))
    gtk_drop_down_set_selected (self->choice, position);
  self->listing = FALSE;
}

static void
mr_module_page_refresh (MrPage *page)
{
  MrModulePage *self = MR_MODULE_PAGE (page);
  const MrUserModule *own = mr_page_get_object (page);
  gboolean writable = !mr_document_is_read_only (get_document (self));
  g_autoptr (MrModule) built_in =
      own == NULL
          ? mr_module_find (mr_document_get_project (get_document (self)), get_name (self), NULL)
          : NULL;
  const char *source = own != NULL ? own->source : built_in != NULL ? built_in->source : NULL;

  self->typed &= own != NULL;
  if (!self->typed)
    mr_code_view_set_text (self->view, source != NULL ? source : "");
  gtk_text_view_set_editable (GTK_TEXT_VIEW (self->view), own != NULL && writable);
  gtk_widget_set_visible (self->copy, built_in != NULL && writable);
  gtk_label_set_text (
      self->status,
      own != NULL ? _ ("This module is in the repository. Changes are saved as you type.")
                  : _ ("Built in and read-only. A copy can be changed, and takes its place."));
  list_mappings (self);
  render (self);
}

static void
save (MrModulePage *self)
{
  g_autoptr (MrEdit) edit = NULL;
  g_autofree char *source = NULL;
  g_autofree char *key = NULL;
  g_autoptr (GError) error = NULL;

  g_clear_handle_id (&self->timer, g_source_remove);
  if (!self->typed)
    return;
  edit = mr_document_edit (get_document (self), _ ("Change Module"));
  source = mr_code_view_dup_text (self->view);
  key = g_strconcat ("module\n", get_name (self), NULL);
  mr_edit_set_merge_key (edit, key);
  if (mr_edit_set_module (edit, get_name (self), source, &error)
      && mr_document_apply (get_document (self), edit, &error))
    self->typed = FALSE;
  else
    show_error (self, error);
}

static gboolean
on_pause (gpointer data)
{
  MR_MODULE_PAGE (data)->timer = 0;
  save (data);
  return G_SOURCE_REMOVE;
}

static void
on_edited (MrModulePage *self)
{
  self->typed = TRUE;
  g_clear_handle_id (&self->timer, g_source_remove);
  self->timer = g_timeout_add (TYPING_PAUSE_MS, on_pause, self);
}

static void
on_copy (MrModulePage *self)
{
  g_autoptr (MrEdit) edit = mr_document_edit (get_document (self), _ ("Copy Module"));
  g_autoptr (GError) error = NULL;

  mr_workspace_copy_module (edit, get_name (self), NULL, &error);
  if (mr_document_commit (get_document (self), edit, error))
    gtk_widget_grab_focus (GTK_WIDGET (self->view));
}

static void
mr_module_page_reveal (MrPage *page, const char *component, int item)
{
  mr_code_view_go_to_fault (MR_MODULE_PAGE (page)->view);
}

static void
mr_module_page_dispose (GObject *object)
{
  MrModulePage *self = MR_MODULE_PAGE (object);

  g_clear_handle_id (&self->timer, g_source_remove);
  G_OBJECT_CLASS (mr_module_page_parent_class)->dispose (object);
}

static void
mr_module_page_class_init (MrModulePageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_module_page_dispose;
  MR_PAGE_CLASS (klass)->refresh = mr_module_page_refresh;
  MR_PAGE_CLASS (klass)->reveal = mr_module_page_reveal;
  g_type_ensure (MR_TYPE_CODE_VIEW);
  g_type_ensure (MR_TYPE_PLAN_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/editors/mr-module-page.ui");
  gtk_widget_class_bind_template_child (widget_class, MrModulePage, status);
  gtk_widget_class_bind_template_child (widget_class, MrModulePage, message);
  gtk_widget_class_bind_template_child (widget_class, MrModulePage, copy);
  gtk_widget_class_bind_template_child (widget_class, MrModulePage, view);
  gtk_widget_class_bind_template_child (widget_class, MrModulePage, choice);
  gtk_widget_class_bind_template_child (widget_class, MrModulePage, mappings);
  gtk_widget_class_bind_template_child (widget_class, MrModulePage, plan);
  gtk_widget_class_bind_template_callback (widget_class, on_copy);
  gtk_widget_class_bind_template_callback (widget_class, on_edited);
  gtk_widget_class_bind_template_callback (widget_class, on_planned);
  gtk_widget_class_bind_template_callback (widget_class, render);
}

static void
mr_module_page_init (MrModulePage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  mr_code_view_set_language (self->view, MR_CODE_MODULE);
  g_signal_connect_after (self, "map", G_CALLBACK (render), NULL);
  g_signal_connect (self, "unmap", G_CALLBACK (save), NULL);
}

MrPage *
mr_module_page_new (MrDocument *document, const char *name)
{
  return mr_page_new (MR_TYPE_MODULE_PAGE, document, MR_OBJECT_MODULE, name);
}
