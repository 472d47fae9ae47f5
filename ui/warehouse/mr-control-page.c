#include "warehouse/mr-control-page.h"

#include "common/mr-property-rows.h"
#include "common/mr-rows-grid.h"
#include "panels/mr-reading.h"
#include "run/audit/mr-reconcile.h"
#include "warehouse/mr-errand.h"

#define PATIENCE ((gint64) 5 * G_USEC_PER_SEC)

struct _MrControlPage
{
  MrPage parent_instance;

  GtkWidget *check_button;
  GtkLabel *problem;
  GtkBox *sides;
  AdwBin *result_slot;

  MrPropertyRows *target, *against;
  MrObject *shown;
  MrReading *reading;
  MrRowsGrid *grid;
};

G_DEFINE_FINAL_TYPE (MrControlPage, mr_control_page, MR_TYPE_PAGE)

static gpointer
compare (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *errand = data;

  return mr_reconcile (errand->project, errand->data, (MrCatchUp){ FALSE, PATIENCE },
                       &errand->options, cancellable, error);
}

static const char *
describe_verdict (MrVerdict verdict)
{
  return verdict == MR_VERDICT_EQUAL     ? _ ("Equal")
         : verdict == MR_VERDICT_PENDING ? _ ("Pending")
                                         : _ ("Different");
}

static void
show_totals (MrControlPage *self, const MrReconciliation *result, const MrObject *control)
{
  const char *names[] = { _ ("group"), _ ("total"), mr_object_get (control, "target"),
                          mr_object_get (control, "against"), _ ("result") };
  guint first = mr_object_get (control, "by") == NULL;
  g_autoptr (GArray) fields = mr_fields_new ();
  g_autoptr (MrBatch) batch = mr_batch_new (G_N_ELEMENTS (names) - first);

  for (guint i = first; i < G_N_ELEMENTS (names); i++)
    mr_fields_add (fields, names[i], mr_type_of (MR_KIND_NULL));
  for (guint i = 0; i < result->totals->len; i++)
    {
      const MrTotal *total = result->totals->pdata[i];
      MrValue row[] = { mr_value_text (total->group), mr_value_text (total->total),
                        total->target != NULL ? *total->target : mr_value_text (NULL),
                        total->against != NULL ? *total->against : mr_value_text (NULL),
                        mr_value_text (describe_verdict (total->verdict)) };

      mr_batch_copy_row (batch, row + first);
    }
  mr_rows_grid_set_rows (self->grid, &(MrRows){ fields, batch });
}

static char *
describe_result (const MrReconciliation *result)
{
  if (result->verdict == MR_VERDICT_PENDING && result->reason != NULL)
    return g_strdup (result->reason);
  if (result->n_groups <= 1)
    return g_strdup ("");
  if (result->verdict == MR_VERDICT_EQUAL)
    return g_strdup_printf (_ ("All %u groups agree."), result->n_groups);
  return g_strdup_printf (_ ("Of %u groups, different: %u, pending: %u"), result->n_groups,
                          result->n_different, result->n_pending);
}

static void
show_result (gpointer reading, gpointer data, const GError *error, gpointer errand)
{
  const MrReconciliation *result = data;
  g_autofree char *status = result != NULL ? describe_result (result) : NULL;

  mr_reading_set_title (reading, result != NULL ? describe_verdict (result->verdict) : NULL);
  if (result == NULL || result->totals->len == 0)
    {
      mr_reading_show_message (reading,
                               result == NULL    ? error->message
                               : *status != '\0' ? status
                                                 : _ ("The totals agree."),
                               result == NULL);
      return;
    }
  show_totals (((MrErrand *) errand)->widget, result, ((MrErrand *) errand)->data);
  mr_reading_show_content (reading, status);
}

static void
read_totals (MrControlPage *self)
{
  static const MrWork work = { compare, show_result, mr_errand_free,
                               (GDestroyNotify) mr_reconciliation_free };

  mr_reading_set_title (self->reading, NULL);
  mr_reading_start (
      self->reading, &work,
      mr_errand_carry (mr_errand_new (mr_page_get_document (MR_PAGE (self)), NULL, self),
                       mr_object_ref (self->shown), mr_object_unref));
}

static void
reconcile (MrControlPage *self)
{
  mr_property_rows_flush (self->target);
  mr_property_rows_flush (self->against);
  gtk_widget_show (GTK_WIDGET (self->result_slot));
  mr_reading_outdate (self->reading, 0);
}

static void
drop_result (MrControlPage *self)
{
  gtk_widget_hide (GTK_WIDGET (self->result_slot));
}

static gboolean
is_against (const MrPropertySpec *spec, gpointer data)
{
  return g_str_has_prefix (spec->name, "against");
}

static gboolean
is_not_against (const MrPropertySpec *spec, gpointer data)
{
  return !is_against (spec, data);
}

static MrPropertyRows *
add_side (MrControlPage *self, MrPropertyFilterFunc filter)
{
  GtkWidget *rows =
      mr_property_rows_new (mr_page_get_document (MR_PAGE (self)), mr_property_edit_page, self);

  mr_property_rows_set_specs (MR_PROPERTY_ROWS (rows), mr_object_kind_get_specs (MR_OBJECT_CONTROL),
                              filter);
  gtk_box_append (self->sides, rows);
  return MR_PROPERTY_ROWS (rows);
}

static void
refresh (MrPage *page)
{
  MrControlPage *self = MR_CONTROL_PAGE (page);
  const MrObject *control = mr_page_get_object (page);
  gboolean named =
      mr_object_get (control, "target") != NULL && mr_object_get (control, "against") != NULL;
  g_autoptr (GError) error = NULL;

  if (self->shown == NULL)
    {
      self->target = add_side (self, is_not_against);
      self->against = add_side (self, is_against);
      g_signal_connect_object (mr_page_get_document (page), "notify::context",
                               G_CALLBACK (drop_result), self, G_CONNECT_SWAPPED);
    }
  if (control != self->shown)
    drop_result (self);
  g_clear_pointer (&self->shown, mr_object_unref);
  self->shown = mr_object_ref (control);
  mr_property_rows_set_values (self->target, control->properties);
  mr_property_rows_set_values (self->against, control->properties);
  if (named)
    mr_control_check (mr_document_get_project (mr_page_get_document (page)), control, &error);
  mr_label_show_error (self->problem, error);
  gtk_widget_set_sensitive (self->check_button, named && error == NULL);
}

static void
mr_control_page_finalize (GObject *object)
{
  g_clear_pointer (&MR_CONTROL_PAGE (object)->shown, mr_object_unref);
  G_OBJECT_CLASS (mr_control_page_parent_class)->finalize (object);
}

static void
mr_control_page_class_init (MrControlPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_control_page_finalize;
  MR_PAGE_CLASS (klass)->refresh = refresh;
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/warehouse/mr-control-page.ui");
  gtk_widget_class_bind_template_child (widget_class, MrControlPage, check_button);
  gtk_widget_class_bind_template_child (widget_class, MrControlPage, problem);
  gtk_widget_class_bind_template_child (widget_class, MrControlPage, sides);
  gtk_widget_class_bind_template_child (widget_class, MrControlPage, result_slot);
  gtk_widget_class_bind_template_callback (widget_class, reconcile);
}

static void
mr_control_page_init (MrControlPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->grid = g_object_new (MR_TYPE_ROWS_GRID, NULL);
  self->reading = MR_READING (mr_reading_new (GTK_WIDGET (self->grid)));
  adw_bin_set_child (self->result_slot, GTK_WIDGET (self->reading));
  g_signal_connect_swapped (self->reading, "read", G_CALLBACK (read_totals), self);
}

MrPage *
mr_control_page_new (MrDocument *document, const char *name)
{
  return mr_page_new (MR_TYPE_CONTROL_PAGE, document, MR_OBJECT_CONTROL, name);
}
