#include "common/mr-property-rows.h"

#include "base/mr-names.h"
#include "common/mr-drop-down.h"
#include "common/mr-page.h"
#include "edit/mr-reference.h"

typedef struct
{
  MrPropertyRows *owner;
  const MrPropertySpec *spec;
  GtkWidget *row;
  GtkWidget *control; /* a GtkSwitch, a GtkDropDown, or the row itself as a GtkEditable */
  GStrv choices;      /* (nullable): given by the caller */
  GStrv listed;       /* the value of each entry of the list; "" for none */
  char *value;        /* as stored; "" for none */
} Row;

struct _MrPropertyRows
{
  AdwPreferencesGroup parent_instance;
  MrDocument *document;
  MrPropertyEditFunc edit;
  gpointer data;
  GPtrArray *rows;
  GtkLabel *error;
  gboolean showing; /* controls are being set, not edited */
};

G_DEFINE_FINAL_TYPE (MrPropertyRows, mr_property_rows, ADW_TYPE_PREFERENCES_GROUP)

static void
row_clear (Row *row)
{
  g_strfreev (row->choices);
  g_strfreev (row->listed);
  g_free (row->value);
}

static void
row_release (Row *row)
{
  g_rc_box_release_full (row, (GDestroyNotify) row_clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Row, row_release)

/* Modules are not among them, as most are built in. */
static gboolean
names_object (const MrPropertySpec *spec)
{
  return spec->kind != MR_PROPERTY_MODULE
         && mr_property_spec_get_object_kind (spec) != MR_N_OBJECT_KINDS;
}

/* The stored value is always among them, even if what it names is gone. */
static GStrv
list_values (Row *row)
{
  const char *const *choices =
      row->choices != NULL ? (const char *const *) row->choices : row->spec->choices;
  const MrProject *project = mr_document_get_project (row->owner->document);
  const GPtrArray *objects =
      choices == NULL ? mr_project_list (project, mr_property_spec_get_object_kind (row->spec))
                      : NULL;
  GPtrArray *values = g_ptr_array_new_null_terminated (1, NULL, TRUE);

  if (row->spec->fallback == NULL)
    g_ptr_array_add (values, g_strdup (""));
  for (guint i = 0; choices != NULL && choices[i] != NULL; i++)
    g_ptr_array_add (values, g_strdup (choices[i]));
  for (guint i = 0; objects != NULL && i < objects->len; i++)
    g_ptr_array_add (values, g_strdup (mr_object_get_name (objects->pdata[i])));
  if (!g_ptr_array_find_with_equal_func (values, row->value, g_str_equal, NULL))
    g_ptr_array_add (values, g_strdup (row->value));
  return (GStrv) g_ptr_array_free (values, FALSE);
}

static void
show_list (Row *row)
{
  GtkDropDown *list = GTK_DROP_DOWN (row->control);
  g_auto (GStrv) values = list_values (row);

  if (row->listed == NULL
      || !g_strv_equal ((const char *const *) values, (const char *const *) row->listed))
    {
      g_autoptr (GtkStringList) titles = gtk_string_list_new (NULL);

      for (guint i = 0; values[i] != NULL; i++)
        gtk_string_list_append (titles, *values[i] != '\0' ? values[i] : _ ("Not set"));
      mr_drop_down_set_names (list, titles);
      g_strfreev (row->listed);
      row->listed = g_steal_pointer (&values);
    }
  for (guint i = 0; row->listed[i] != NULL; i++)
    if (g_str_equal (row->listed[i], row->value))
      gtk_drop_down_set_selected (list, i);
}

static void
show_value (Row *row)
{
  row->owner->showing = TRUE;
  if (GTK_IS_SWITCH (row->control))
    gtk_switch_set_active (GTK_SWITCH (row->control), g_str_equal (row->value, "true"));
  else if (GTK_IS_DROP_DOWN (row->control))
    show_list (row);
  else if (!g_str_equal (gtk_editable_get_text (GTK_EDITABLE (row->control)), row->value))
    gtk_editable_set_text (GTK_EDITABLE (row->control), row->value);
  gtk_widget_remove_css_class (row->row, "error");
  row->owner->showing = FALSE;
}

static const char *
read_value (Row *row)
{
  if (GTK_IS_SWITCH (row->control))
    return gtk_switch_get_active (GTK_SWITCH (row->control)) ? "true" : "false";
  if (!GTK_IS_DROP_DOWN (row->control))
    return gtk_editable_get_text (GTK_EDITABLE (row->control));
  if (gtk_drop_down_get_selected_item (GTK_DROP_DOWN (row->control)) == NULL)
    return row->value;
  return row->listed[gtk_drop_down_get_selected (GTK_DROP_DOWN (row->control))];
}

static gboolean
apply (Row *row, const char *value, GError **error)
{
  MrPropertyRows *self = row->owner;
  const char *title = row->spec->title != NULL ? _ (row->spec->title) : row->spec->name;
  g_autofree char *label = g_strdup_printf (_ ("Change %s"), title);
  g_autoptr (MrEdit) edit = mr_document_edit (self->document, label);

  return self->edit (edit, row->spec->name, *value != '\0' ? value : NULL, self->data, error)
         && mr_document_apply (self->document, edit, error);
}

/* The change may make the caller replace the rows, this one included. */
static void
save (Row *edited)
{
  g_autoptr (Row) row = NULL;
  g_autoptr (MrPropertyRows) self = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *value = NULL;

  if (edited->owner == NULL || edited->owner->showing)
    return;
  row = g_rc_box_acquire (edited);
  self = g_object_ref (row->owner);
  value = g_strdup (read_value (row));
  if (!g_str_equal (value, row->value))
    apply (row, value, &error);
  if (row->owner == NULL)
    return;
  mr_label_show_error (self->error, error);
  if (error != NULL && GTK_IS_EDITABLE (row->control))
    gtk_widget_add_css_class (row->row, "error");
  else
    show_value (row);
}

static gboolean
save_when_idle (gpointer row)
{
  save (row);
  return G_SOURCE_REMOVE;
}

/* GTK is in the middle of moving the focus, when widgets must not come or go. */
static void
focus_left (Row *row)
{
  g_idle_add_full (G_PRIORITY_HIGH, save_when_idle, g_rc_box_acquire (row),
                   (GDestroyNotify) row_release);
}

static void
connect_row (gpointer instance, const char *signal, void (*handler) (Row *), Row *row)
{
  g_signal_connect_data (instance, signal, G_CALLBACK (handler), g_rc_box_acquire (row),
                         (GClosureNotify) (GCallback) row_release, G_CONNECT_SWAPPED);
}

static void
build_entry (Row *row)
{
  GtkEventController *focus = gtk_event_controller_focus_new ();

  row->row = row->control = adw_entry_row_new ();
  gtk_editable_set_editable (GTK_EDITABLE (row->row),
                             !mr_document_is_read_only (row->owner->document));
  connect_row (gtk_editable_get_delegate (GTK_EDITABLE (row->row)), "activate", save, row);
  /* The spaces between its fields must be plain to see. */
  mr_widget_set_style (gtk_editable_get_delegate (GTK_EDITABLE (row->row)), "monospace",
                       row->spec->kind == MR_PROPERTY_CRON);
  connect_row (focus, "leave", focus_left, row);
  gtk_widget_add_controller (row->row, focus);
}

static void
build_suffix (Row *row, GtkWidget *control, const char *signal)
{
  row->row = adw_action_row_new ();
  row->control = control;
  gtk_widget_set_valign (control, GTK_ALIGN_CENTER);
  gtk_widget_set_sensitive (control, !mr_document_is_read_only (row->owner->document));
  adw_action_row_add_suffix (ADW_ACTION_ROW (row->row), control);
  adw_action_row_set_activatable_widget (ADW_ACTION_ROW (row->row), control);
  connect_row (control, signal, save, row);
}

static Row *
find_row (MrPropertyRows *self, const char *property)
{
  for (guint i = 0; i < self->rows->len; i++)
    if (g_str_equal (((Row *) self->rows->pdata[i])->spec->name, property))
      return self->rows->pdata[i];
  return NULL;
}

static void
remove_rows (MrPropertyRows *self)
{
  while (self->rows->len > 0)
    {
      g_autoptr (Row) row = g_ptr_array_steal_index (self->rows, self->rows->len - 1);

      row->owner = NULL;
      adw_preferences_group_remove (ADW_PREFERENCES_GROUP (self), row->row);
    }
}

static void
mr_property_rows_dispose (GObject *object)
{
  remove_rows (MR_PROPERTY_ROWS (object));
  G_OBJECT_CLASS (mr_property_rows_parent_class)->dispose (object);
}

static void
mr_property_rows_finalize (GObject *object)
{
  g_ptr_array_unref (MR_PROPERTY_ROWS (object)->rows);
  g_object_unref (MR_PROPERTY_ROWS (object)->document);
  G_OBJECT_CLASS (mr_property_rows_parent_class)->finalize (object);
}

static void
mr_property_rows_class_init (MrPropertyRowsClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = mr_property_rows_dispose;
  G_OBJECT_CLASS (klass)->finalize = mr_property_rows_finalize;
}

static void
mr_property_rows_init (MrPropertyRows *self)
{
  self->rows = g_ptr_array_new ();
  self->error = g_object_new (GTK_TYPE_LABEL, "visible", FALSE, "wrap", TRUE, "wrap-mode",
                              PANGO_WRAP_WORD_CHAR, "xalign", 0.0, "margin-top", 6, NULL);
  gtk_widget_add_css_class (GTK_WIDGET (self->error), "error");
  adw_preferences_group_add (ADW_PREFERENCES_GROUP (self), GTK_WIDGET (self->error));
}

static gboolean
save_typing (MrPropertyRows *self)
{
  for (guint i = 0; i < self->rows->len; i++)
    if (mr_widget_holds_focus (((Row *) self->rows->pdata[i])->row))
      {
        g_autoptr (Row) row = g_rc_box_acquire (self->rows->pdata[i]);

        save (row);
        return row->owner != NULL && gtk_widget_has_css_class (row->row, "error");
      }
  return FALSE;
}

GtkWidget *
mr_property_rows_new (MrDocument *document, MrPropertyEditFunc edit, gpointer data)
{
  MrPropertyRows *self = g_object_new (MR_TYPE_PROPERTY_ROWS, NULL);

  self->document = g_object_ref (document);
  self->edit = edit;
  self->data = data;
  g_signal_connect_object (document, "flush", G_CALLBACK (save_typing), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}

void
mr_property_rows_set_specs (MrPropertyRows *self, const MrPropertySpec *specs,
                            MrPropertyFilterFunc filter)
{
  remove_rows (self);
  mr_label_show_error (self->error, NULL);
  for (const MrPropertySpec *spec = specs; spec != NULL && spec->name != NULL; spec++)
    if (!(spec->flags & MR_PROPERTY_INTERNAL) && (filter == NULL || filter (spec, self->data)))
      mr_property_rows_add (self, spec, NULL);
}

void
mr_property_rows_add (MrPropertyRows *self, const MrPropertySpec *spec, const char *const *choices)
{
  const char *title = spec->title != NULL ? _ (spec->title) : spec->name;
  Row *row = g_rc_box_new0 (Row);

  row->owner = self;
  row->spec = spec;
  row->choices = g_strdupv ((GStrv) choices);
  row->value = g_strdup (spec->fallback != NULL ? spec->fallback : "");
  if (choices != NULL || spec->kind == MR_PROPERTY_CHOICE || names_object (spec))
    build_suffix (row,
                  gtk_drop_down_new (
                      NULL, gtk_property_expression_new (GTK_TYPE_STRING_OBJECT, NULL, "string")),
                  "notify::selected");
  else if (spec->kind == MR_PROPERTY_BOOLEAN)
    build_suffix (row, gtk_switch_new (), "notify::active");
  else
    build_entry (row);

  adw_preferences_row_set_use_markup (ADW_PREFERENCES_ROW (row->row), FALSE);
  adw_preferences_row_set_title (ADW_PREFERENCES_ROW (row->row), title);
  /* The row's title names its control, but not the button inside a drop-down. */
  if (GTK_IS_DROP_DOWN (row->control))
    mr_widget_label_parts (row->control, GTK_TYPE_TOGGLE_BUTTON, title);
  if (spec->help != NULL && *spec->help != '\0')
    gtk_widget_set_tooltip_text (row->row, _ (spec->help));
  show_value (row);
  g_ptr_array_add (self->rows, row);
  adw_preferences_group_add (ADW_PREFERENCES_GROUP (self), row->row);
}

void
mr_property_rows_set_value (MrPropertyRows *self, const char *property, const char *value)
{
  Row *row = find_row (self, property);

  if (row == NULL)
    return;
  if (value == NULL)
    value = row->spec->fallback != NULL ? row->spec->fallback : "";
  if (GTK_IS_EDITABLE (row->control) && g_str_equal (value, row->value))
    return;
  if (gtk_widget_has_css_class (row->row, "error"))
    mr_label_show_error (self->error, NULL);
  mr_set_string (&row->value, value);
  show_value (row);
}

void
mr_property_rows_set_values (MrPropertyRows *self, const MrProperties *properties)
{
  for (const MrPropertySpec *spec = mr_properties_get_specs (properties); spec->name != NULL;
       spec++)
    mr_property_rows_set_value (self, spec->name, mr_properties_get (properties, spec->name));
}

void
mr_property_rows_flush (MrPropertyRows *self)
{
  for (guint i = 0; i < self->rows->len; i++)
    save (self->rows->pdata[i]);
}

gboolean
mr_property_edit_page (MrEdit *edit, const char *property, const char *value, gpointer page,
                       GError **error)
{
  return mr_edit_set_property (edit, mr_page_get_kind (page), mr_page_get_name (page), property,
                               value, error);
}
