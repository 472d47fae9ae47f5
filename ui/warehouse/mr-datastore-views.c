#include "warehouse/mr-datastore-views.h"

#include "model/mr-dependency.h"
#include "review/mr-lineage-view.h"
#include "warehouse/mr-cross-reference-view.h"
#include "warehouse/mr-rejects-view.h"
#include "warehouse/mr-rules-view.h"

typedef struct
{
  const char *name, *title;
  GtkWidget *(*create) (MrPage *page);
} View;

static const View lineage = { "lineage", N_ ("Lineage"), mr_lineage_view_new };

static void
fill (AdwBin *slot, const View *view)
{
  if (adw_bin_get_child (slot) == NULL)
    adw_bin_set_child (
        slot, view->create (MR_PAGE (gtk_widget_get_ancestor (GTK_WIDGET (slot), MR_TYPE_PAGE))));
}

/* Returns: whether it is offered for the first time. */
static gboolean
offer (GtkStack *views, const View *view, gboolean offered)
{
  GtkWidget *slot = gtk_stack_get_child_by_name (views, view->name);

  if (slot != NULL)
    gtk_widget_set_visible (slot, offered);
  if (slot != NULL || !offered)
    return FALSE;
  slot = adw_bin_new ();
  g_signal_connect (slot, "map", G_CALLBACK (fill), (gpointer) view);
  gtk_stack_add_titled (views, slot, view->name, _ (view->title));
  return TRUE;
}

static gboolean
is_target (const MrProject *project, const char *name)
{
  const GPtrArray *mappings = mr_project_list (project, MR_OBJECT_MAPPING);

  for (guint i = 0; i < mappings->len; i++)
    {
      g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mappings->pdata[i]);

      if (g_ptr_array_find_with_equal_func (targets, name, g_str_equal, NULL))
        return TRUE;
    }
  return FALSE;
}

void
mr_datastore_views_update (MrPage *page, GtkStack *views)
{
  static const View rules = { "rules", N_ ("Rules"), mr_rules_view_new };
  static const View rejects = { "rejects", N_ ("Rejects"), mr_rejects_view_new };
  static const View grid = { "edit", N_ ("Edit Rows"), mr_cross_reference_view_new };
  const MrObject *datastore = mr_page_get_object (page);

  offer (views, &lineage, TRUE);
  offer (views, &rules, TRUE);
  offer (views, &rejects,
         is_target (mr_document_get_project (mr_page_get_document (page)), datastore->name));
  if (offer (views, &grid, mr_properties_get_boolean (datastore->properties, "cross-reference")))
    gtk_stack_set_visible_child_name (views, grid.name);
}

void
mr_datastore_views_reveal (GtkStack *views, const char *view, int item)
{
  GtkWidget *slot = view != NULL ? gtk_stack_get_child_by_name (views, view) : NULL;

  if (slot == NULL)
    return;
  gtk_stack_set_visible_child (views, slot);
  if (!g_str_equal (view, lineage.name))
    return;
  fill (ADW_BIN (slot), &lineage);
  mr_lineage_view_reveal (adw_bin_get_child (ADW_BIN (slot)), item);
}
