#include "warehouse/mr-query-group.h"

#include "base/mr-names.h"
#include "common/mr-property-rows.h"
#include "common/mr-worker.h"
#include "editors/mr-select-editor.h"
#include "run/query/mr-query.h"
#include "warehouse/mr-errand.h"

struct _MrQueryGroup
{
  AdwPreferencesGroup parent_instance;

  MrSelectEditor *editor;
  GtkLabel *answer;
  GtkWidget *save_button;

  MrPage *page;
  char *stored;
  GCancellable *asking;
};

G_DEFINE_FINAL_TYPE (MrQueryGroup, mr_query_group, ADW_TYPE_PREFERENCES_GROUP)

static char *
dup_text (MrQueryGroup *self)
{
  return g_strstrip (mr_code_view_dup_text (mr_select_editor_get_view (self->editor)));
}

static gboolean
set_query (gpointer data, MrEdit *edit, const char *sql, GError **error)
{
  MrQueryGroup *self = data;
  g_autofree char *text = dup_text (self);

  return (*text == '\0'
          || mr_query_check (mr_edit_get_draft (edit), mr_page_get_name (self->page), sql, error))
         && mr_property_edit_page (edit, "query", text, self->page, error);
}

static void
follow_text (MrQueryGroup *self)
{
  g_autofree char *text = dup_text (self);

  mr_worker_cancel (&self->asking);
  gtk_widget_hide (GTK_WIDGET (self->answer));
  gtk_widget_set_sensitive (self->save_button, !g_str_equal (text, self->stored));
}

static void
save_query (MrQueryGroup *self)
{
  mr_select_editor_apply (self->editor, _ ("Change Query"));
}

/* The tab may be closing. */
static void
keep_typing (MrQueryGroup *self)
{
  if (gtk_widget_get_sensitive (self->save_button) && mr_page_get_object (self->page) != NULL)
    save_query (self);
}

static gpointer
ask (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *errand = data;

  return mr_query (errand->project, errand->name, errand->data, 1, &errand->options, cancellable,
                   error);
}

static void
show_answer (gpointer owner, gpointer result, const GError *error, gpointer errand)
{
  MrQueryGroup *self = owner;
  const MrRows *rows = result;
  g_autofree char *value =
      rows != NULL && rows->rows->n_rows > 0 ? mr_value_to_string (rows->rows->values) : NULL;
  g_autofree char *start =
      value != NULL ? g_utf8_make_valid (value, (gssize) MIN (strlen (value), 200)) : NULL;
  g_autofree char *text = value != NULL ? g_strdup_printf (_ ("It gives %s"), start) : NULL;

  mr_select_editor_show_error (self->editor, error);
  gtk_widget_set_visible (GTK_WIDGET (self->answer), rows != NULL);
  if (rows != NULL && (rows->more || rows->fields->len > 1))
    gtk_label_set_text (self->answer, _ ("It gives several values, and a variable takes one."));
  else
    gtk_label_set_text (self->answer,
                        text != NULL ? text : _ ("It gives no value, so the stored one is used."));
}

static void
try_query (MrQueryGroup *self)
{
  static const MrWork work = { ask, show_answer, mr_errand_free, (GDestroyNotify) mr_rows_free };
  MrErrand *errand =
      mr_errand_new (mr_page_get_document (self->page), mr_page_get_name (self->page), self);

  gtk_label_set_text (self->answer, _ ("Reading…"));
  gtk_widget_show (GTK_WIDGET (self->answer));
  mr_worker_run_latest (
      self, &self->asking, &work,
      mr_errand_carry (errand, mr_code_view_dup_text (mr_select_editor_get_view (self->editor)),
                       g_free));
}

static void
refresh (MrQueryGroup *self)
{
  const MrObject *variable = mr_page_get_object (self->page);
  const char *query = variable != NULL ? mr_object_get (variable, "query") : NULL;

  query = query != NULL ? query : "";
  if (g_strcmp0 (query, self->stored) == 0)
    return;
  mr_set_string (&self->stored, query);
  mr_code_view_set_text (mr_select_editor_get_view (self->editor), query);
  follow_text (self);
}

static void
mr_query_group_dispose (GObject *object)
{
  mr_worker_cancel (&MR_QUERY_GROUP (object)->asking);
  g_clear_pointer (&MR_QUERY_GROUP (object)->stored, g_free);
  G_OBJECT_CLASS (mr_query_group_parent_class)->dispose (object);
}

static void
mr_query_group_class_init (MrQueryGroupClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_query_group_dispose;
  g_type_ensure (MR_TYPE_SELECT_EDITOR);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/warehouse/mr-query-group.ui");
  gtk_widget_class_bind_template_child (widget_class, MrQueryGroup, editor);
  gtk_widget_class_bind_template_child (widget_class, MrQueryGroup, answer);
  gtk_widget_class_bind_template_child (widget_class, MrQueryGroup, save_button);
  gtk_widget_class_bind_template_callback (widget_class, try_query);
  gtk_widget_class_bind_template_callback (widget_class, save_query);
  gtk_widget_class_bind_template_callback (widget_class, keep_typing);
}

static void
mr_query_group_init (MrQueryGroup *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
mr_query_group_new (MrPage *page)
{
  MrQueryGroup *self = g_object_new (MR_TYPE_QUERY_GROUP, NULL);
  MrDocument *document = mr_page_get_document (page);
  MrCodeView *view = mr_select_editor_get_view (self->editor);

  self->page = page;
  mr_select_editor_start (self->editor, document, set_query, self);
  g_object_set (view, "editable", !mr_document_is_read_only (document), "show-line-numbers", FALSE,
                NULL);
  g_signal_connect_object (view, "edited", G_CALLBACK (follow_text), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "changed", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  refresh (self);
  return GTK_WIDGET (self);
}
