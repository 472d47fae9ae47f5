#include "query/mr-serving-rows.h"

#include "run/service/mr-service-token.h"
#include "run/service/mr-service.h"

/* The agent has no address of its own, so this is the one that the command shown gives it. */
#define PORT "8470"

struct _MrServingRows
{
  GtkBox parent_instance;

  MrPropertyRows *queries, *service, *limits;
  GtkWidget *access;
  GtkLabel *problem;
  AdwActionRow *url, *token;
};

G_DEFINE_FINAL_TYPE (MrServingRows, mr_serving_rows, GTK_TYPE_BOX)

static void
mr_serving_rows_class_init (MrServingRowsClass *klass)
{
}

static void
mr_serving_rows_init (MrServingRows *self)
{
}

static gboolean
is_for_queries (const MrPropertySpec *spec, gpointer data)
{
  return g_strv_contains (
      (const char *const[]){ "answers", "max-age", "live-from", "write-through", NULL },
      spec->name);
}

static gboolean
is_service_name (const MrPropertySpec *spec, gpointer data)
{
  return g_str_equal (spec->name, "service");
}

static gboolean
is_service_setting (const MrPropertySpec *spec, gpointer data)
{
  return g_str_has_prefix (spec->name, "service-");
}

static MrPropertyRows *
add_rows (MrServingRows *self, GtkWidget *rows, const char *title, MrPropertyFilterFunc filter)
{
  adw_preferences_group_set_title (ADW_PREFERENCES_GROUP (rows), title);
  mr_property_rows_set_specs (MR_PROPERTY_ROWS (rows), mr_object_kind_get_specs (MR_OBJECT_MAPPING),
                              filter);
  gtk_box_append (GTK_BOX (self), rows);
  return MR_PROPERTY_ROWS (rows);
}

static void
copy (AdwActionRow *row)
{
  gdk_clipboard_set_text (gtk_widget_get_clipboard (GTK_WIDGET (row)),
                          adw_action_row_get_subtitle (row));
}

static AdwActionRow *
add_fact (MrServingRows *self, const char *title, const char *copying)
{
  AdwActionRow *row = g_object_new (ADW_TYPE_ACTION_ROW, "title", title, NULL);
  GtkWidget *button =
      g_object_new (GTK_TYPE_BUTTON, "icon-name", "edit-copy-symbolic", "valign", GTK_ALIGN_CENTER,
                    "has-frame", FALSE, "tooltip-text", copying, NULL);

  mr_widget_set_label (button, copying);
  g_signal_connect_swapped (button, "clicked", G_CALLBACK (copy), row);
  adw_action_row_add_suffix (row, button);
  adw_preferences_group_add (ADW_PREFERENCES_GROUP (self->access), GTK_WIDGET (row));
  return row;
}

GtkWidget *
mr_serving_rows_new (MrDocument *document, MrPropertyEditFunc edit, gpointer data)
{
  MrServingRows *self = g_object_new (MR_TYPE_SERVING_ROWS, "orientation", GTK_ORIENTATION_VERTICAL,
                                      "spacing", 18, NULL);
  g_autofree char *about = g_strdup_printf (
      _ ("It answers here while “%s” runs. Clients send the token as a bearer token."),
      "millrace agent --listen " PORT);

  self->service = add_rows (self, mr_property_rows_new (document, edit, data), _ ("Data service"),
                            is_service_name);
  self->problem = g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "wrap", TRUE, "wrap-mode",
                                PANGO_WRAP_WORD_CHAR, "max-width-chars", 30, NULL);
  gtk_widget_add_css_class (GTK_WIDGET (self->problem), "error");
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->problem));
  self->access = g_object_new (ADW_TYPE_PREFERENCES_GROUP, "description", about, NULL);
  self->url = add_fact (self, _ ("URL"), _ ("Copy URL"));
  self->token = add_fact (self, _ ("The agent reads the token from"), _ ("Copy Variable’s Name"));
  gtk_box_append (GTK_BOX (self), self->access);
  self->limits =
      add_rows (self, mr_property_rows_new (document, edit, data), "", is_service_setting);
  self->queries =
      add_rows (self, mr_property_rows_new (document, edit, data), _ ("Queries"), is_for_queries);
  return GTK_WIDGET (self);
}

void
mr_serving_rows_show (MrServingRows *self, const MrProject *project, const MrMapping *mapping)
{
  g_autoptr (GError) error = NULL;
  gboolean published = mr_mapping_is_published (mapping);
  g_autoptr (MrServiceIndex) index = published ? mr_service_index_new (project) : NULL;
  gboolean served = published && mr_service_check (index, mapping, &error);

  mr_property_rows_set_values (self->queries, mapping->object.properties);
  mr_property_rows_set_values (self->service, mapping->object.properties);
  mr_property_rows_set_values (self->limits, mapping->object.properties);
  mr_label_show_error (self->problem, error);
  gtk_widget_set_visible (GTK_WIDGET (self->limits), published);
  gtk_widget_set_visible (self->access, served);
  if (served)
    {
      /* A name that is served has nothing that markup would read. */
      const char *name = mr_object_get (mapping, "service");
      g_autofree char *url = g_strconcat ("http://127.0.0.1:" PORT MR_SERVICE_PATH, name, NULL);
      g_autofree char *variable = mr_service_dup_variable (name);

      adw_action_row_set_subtitle (self->url, url);
      adw_action_row_set_subtitle (self->token, variable);
    }
}
