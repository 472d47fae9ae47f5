#include "editors/mr-datastore-page.h"

#include "common/mr-format.h"
#include "common/mr-property-rows.h"
#include "drivers/mr-cluster.h"
#include "drivers/mr-location.h"
#include "editors/mr-column-tables.h"
#include "editors/mr-reversals.h"
#include "editors/mr-schema-dialog.h"
#include "panels/mr-preview-panel.h"
#include "panels/mr-reading.h"
#include "warehouse/mr-datastore-views.h"

struct _MrDatastorePage
{
  MrPage parent_instance;

  AdwBin *data_slot, *profile_slot, *settings_slot;
  GtkWidget *profile_content, *paths_button;
  GtkGrid *columns, *profile;
  GtkLabel *news;
  GtkStack *views;

  MrPropertyRows *rows;
  MrReading *profiling;
  MrDatastore *shown;
  GPtrArray *specs; /* the MrPropertySpec that have rows */
  gboolean columns_outdated;
  char *merge_key; /* (nullable): of a changed setting, which the columns have yet to follow */
  gboolean must_read;
  GCancellable *reading;
};

G_DEFINE_FINAL_TYPE (MrDatastorePage, mr_datastore_page, MR_TYPE_PAGE)

static MrInquiry *
inquire (MrPage *page)
{
  MrDocument *document = mr_page_get_document (page);
  g_autofree char *connection = mr_datastore_dup_connection (mr_page_get_object (page));
  g_autoptr (GPtrArray) chosen = g_ptr_array_new_with_free_func (mr_object_unref);

  g_ptr_array_add (chosen, mr_object_ref (mr_page_get_object (page)));
  return mr_inquiry_new (mr_document_get_project (document), connection,
                         mr_document_get_context (document), chosen);
}

static gpointer
compute_profile (gpointer data, GCancellable *cancellable, GError **error)
{
  MrInquiry *inquiry = data;

  return mr_profile_new (inquiry->project, inquiry->chosen->pdata[0], inquiry->context, cancellable,
                         error);
}

static void
show_profile (gpointer reading, gpointer result, const GError *error, gpointer data)
{
  MrDatastorePage *self = MR_DATASTORE_PAGE (gtk_widget_get_ancestor (reading, MR_TYPE_PAGE));
  g_autofree char *rows = NULL;

  if (result == NULL)
    {
      mr_reading_show_message (reading, error->message, TRUE);
      return;
    }
  rows = mr_rows_describe (((MrProfile *) result)->rows);
  mr_grid_show_profile (self->profile, result);
  mr_reading_show_content (reading, rows);
}

static void
read_profile (MrDatastorePage *self)
{
  static const MrWork work = { compute_profile, show_profile, mr_inquiry_free,
                               (GDestroyNotify) mr_profile_free };

  if (mr_page_get_object (MR_PAGE (self)) != NULL)
    mr_reading_start (self->profiling, &work, inquire (MR_PAGE (self)));
}

static void
outdate_profile (MrDatastorePage *self)
{
  mr_reading_outdate (self->profiling, 0);
}

static void
take_columns (gpointer page, gpointer reversal, const GError *failure, gpointer data)
{
  MrDatastorePage *self = page;
  g_autoptr (MrEdit) edit = mr_document_edit (mr_page_get_document (page), _ ("Read In Datastore"));
  g_autofree char *merge_key = g_steal_pointer (&self->merge_key);
  g_autoptr (GString) news = g_string_new (NULL);
  g_autoptr (GError) error = NULL;

  mr_edit_set_merge_key (edit, merge_key);
  if (reversal == NULL || !mr_reversal_merge (reversal, edit, news, &error)
      || !mr_document_apply (mr_page_get_document (page), edit, &error))
    mr_label_show_error (self->news, reversal == NULL ? failure : error);
  else
    mr_label_show_error (self->news, news->len > 0 ? &(GError){ .message = news->str } : NULL);
}

static void
read_columns (MrDatastorePage *self)
{
  static const MrWork work = { mr_inquiry_describe, take_columns, mr_inquiry_free,
                               (GDestroyNotify) mr_reversal_free };

  mr_worker_run_latest (self, &self->reading, &work, inquire (MR_PAGE (self)));
}

/* How a file is read decides its columns, so they are read again, within the same step to undo. */
static gboolean
edit_property (MrEdit *edit, const char *property, const char *value, gpointer page, GError **error)
{
  MrDatastorePage *self = page;
  const MrPropertySpec *spec =
      mr_property_spec_find (mr_object_kind_get_specs (MR_OBJECT_DATASTORE), property, NULL);

  if (!mr_property_edit_page (edit, property, value, page, error))
    return FALSE;
  if ((spec->flags & MR_PROPERTY_FOR_FILES) != 0 || g_str_equal (property, "resource"))
    {
      g_free (self->merge_key);
      self->merge_key = g_uuid_string_random ();
      self->must_read = TRUE;
      mr_edit_set_merge_key (edit, self->merge_key);
    }
  return TRUE;
}

/* Returns: (nullable): @spec as it is offered for the page's datastore. */
static const MrPropertySpec *
adapt (MrPage *page, const MrPropertySpec *spec)
{
  MrDocument *document = mr_page_get_document (page);
  const MrDatastore *datastore = mr_page_get_object (page);
  g_autofree char *connection = mr_datastore_dup_connection (datastore);
  const MrDriver *driver = mr_connection_get_driver (mr_document_get_project (document), connection,
                                                     mr_document_get_context (document), NULL);

  if (mr_property_is_for_clusters (spec) && (driver == NULL || driver->cluster == NULL))
    return NULL;
  if (driver != NULL && driver->adapt_property != NULL)
    return driver->adapt_property (datastore, spec);
  return (spec->flags & (MR_PROPERTY_FOR_FILES | MR_PROPERTY_FOR_EVENTS)) == 0 ? spec : NULL;
}

static gboolean
takes (MrPage *page, const char *property)
{
  const MrPropertySpec *specs = mr_object_kind_get_specs (MR_OBJECT_DATASTORE);

  return adapt (page, mr_property_spec_find (specs, property, NULL)) != NULL;
}

/* How a file is read comes first, as that is what gets tuned beside its rows. A property that is
 * set stays, so that it can be unset. */
static GPtrArray *
list_settings (MrPage *page)
{
  const MrObject *datastore = mr_page_get_object (page);
  GPtrArray *specs = g_ptr_array_new ();
  int n_leading = 0;

  for (const MrPropertySpec *spec = mr_object_kind_get_specs (MR_OBJECT_DATASTORE);
       spec->name != NULL; spec++)
    {
      const MrPropertySpec *adapted = adapt (page, spec);
      gboolean leads = g_str_equal (spec->name, "resource")
                       || (spec->flags & (MR_PROPERTY_FOR_FILES | MR_PROPERTY_FOR_EVENTS)) != 0;

      if ((spec->flags & MR_PROPERTY_INTERNAL) == 0
          && (adapted != NULL || mr_properties_is_set (datastore->properties, spec->name)))
        g_ptr_array_insert (specs, leads ? n_leading++ : -1,
                            (gpointer) (adapted != NULL ? adapted : spec));
    }
  return specs;
}

static void
offer_settings (MrDatastorePage *self)
{
  g_autoptr (GPtrArray) specs = list_settings (MR_PAGE (self));

  gtk_widget_set_visible (self->paths_button, takes (MR_PAGE (self), "schema"));
  if (self->specs != NULL && self->specs->len == specs->len
      && memcmp (self->specs->pdata, specs->pdata, specs->len * sizeof (gpointer)) == 0)
    return;
  mr_property_rows_set_specs (self->rows, NULL, NULL);
  for (guint i = 0; i < specs->len; i++)
    mr_property_rows_add (self->rows, specs->pdata[i], NULL);
  g_clear_pointer (&self->specs, g_ptr_array_unref);
  self->specs = g_steal_pointer (&specs);
}

static void
pick_paths (MrPage *page)
{
  g_autofree char *connection = mr_datastore_dup_connection (mr_page_get_object (page));

  mr_schema_dialog_present (GTK_WIDGET (page), mr_page_get_document (page), connection,
                            mr_page_get_object (page));
}

static void
show_columns (MrDatastorePage *self)
{
  if (!self->columns_outdated || !gtk_widget_get_mapped (GTK_WIDGET (self->columns))
      || mr_page_get_object (MR_PAGE (self)) == NULL)
    return;
  self->columns_outdated = FALSE;
  mr_grid_show_columns (self->columns, MR_PAGE (self), takes (MR_PAGE (self), "pick"));
}

static void
set_up (MrDatastorePage *self, MrDocument *document)
{
  self->rows = MR_PROPERTY_ROWS (mr_property_rows_new (document, edit_property, self));
  adw_bin_set_child (self->settings_slot, GTK_WIDGET (self->rows));
  adw_bin_set_child (self->data_slot, mr_preview_panel_new (document));
  g_signal_connect_object (document, "notify::context", G_CALLBACK (outdate_profile), self,
                           G_CONNECT_SWAPPED);
}

static void
refresh (MrPage *page)
{
  MrDatastorePage *self = MR_DATASTORE_PAGE (page);
  const MrDatastore *datastore = mr_page_get_object (page);

  mr_datastore_views_update (page, self->views);
  if (datastore == self->shown)
    return;
  if (self->shown == NULL)
    set_up (self, mr_page_get_document (page));
  offer_settings (self);
  g_clear_pointer (&self->shown, mr_object_unref);
  self->shown = mr_object_ref (datastore);
  self->columns_outdated = TRUE;
  show_columns (self);
  outdate_profile (self);
  mr_property_rows_set_values (self->rows, datastore->object.properties);
  mr_preview_panel_show_datastore (MR_PREVIEW_PANEL (adw_bin_get_child (self->data_slot)),
                                   datastore->object.name);
  /* What is being read is of settings that no longer hold. */
  if (self->must_read || self->reading != NULL)
    read_columns (self);
  self->must_read = FALSE;
}

/* A datastore's parts are its views. */
static void
reveal (MrPage *page, const char *view, int item)
{
  mr_datastore_views_reveal (MR_DATASTORE_PAGE (page)->views, view, item);
}

static void
mr_datastore_page_finalize (GObject *object)
{
  MrDatastorePage *self = MR_DATASTORE_PAGE (object);

  g_clear_object (&self->reading);
  g_clear_pointer (&self->shown, mr_object_unref);
  g_clear_pointer (&self->specs, g_ptr_array_unref);
  g_free (self->merge_key);
  G_OBJECT_CLASS (mr_datastore_page_parent_class)->finalize (object);
}

static void
mr_datastore_page_class_init (MrDatastorePageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_datastore_page_finalize;
  MR_PAGE_CLASS (klass)->refresh = refresh;
  MR_PAGE_CLASS (klass)->reveal = reveal;

  gtk_widget_class_set_template_from_resource (widget_class, MR_RESOURCES "/mr-datastore-page.ui");
  gtk_widget_class_bind_template_child (widget_class, MrDatastorePage, data_slot);
  gtk_widget_class_bind_template_child (widget_class, MrDatastorePage, profile_slot);
  gtk_widget_class_bind_template_child (widget_class, MrDatastorePage, settings_slot);
  gtk_widget_class_bind_template_child (widget_class, MrDatastorePage, profile_content);
  gtk_widget_class_bind_template_child (widget_class, MrDatastorePage, columns);
  gtk_widget_class_bind_template_child (widget_class, MrDatastorePage, profile);
  gtk_widget_class_bind_template_child (widget_class, MrDatastorePage, news);
  gtk_widget_class_bind_template_child (widget_class, MrDatastorePage, views);
  gtk_widget_class_bind_template_child (widget_class, MrDatastorePage, paths_button);
  gtk_widget_class_bind_template_callback (widget_class, pick_paths);
  gtk_widget_class_bind_template_callback (widget_class, read_columns);
  gtk_widget_class_bind_template_callback (widget_class, show_columns);
}

static void
mr_datastore_page_init (MrDatastorePage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->profiling = MR_READING (mr_reading_new (self->profile_content));
  adw_bin_set_child (self->profile_slot, GTK_WIDGET (self->profiling));
  g_signal_connect_swapped (self->profiling, "read", G_CALLBACK (read_profile), self);
}

MrPage *
mr_datastore_page_new (MrDocument *document, const char *name)
{
  return mr_page_new (MR_TYPE_DATASTORE_PAGE, document, MR_OBJECT_DATASTORE, name);
}
