#include "editors/component/mr-pick-field.h"

#include "editors/component/mr-picker.h"

struct _MrPickField
{
  MrFormField parent_instance;

  GtkLabel *value;
  MrChoicesFunc choices;
  const MrWording *wordings; /* (nullable): instead of @choices */
};

G_DEFINE_FINAL_TYPE (MrPickField, mr_pick_field, MR_TYPE_FORM_FIELD)

static char *
dup_meaning (MrFormField *field, const MrWording *wording)
{
  const MrComponent *component = mr_subject_get_node (mr_form_field_get_subject (field))->component;
  GString *out = g_string_new (NULL);

  for (const char *rest = _ (wording->meaning); *rest != '\0'; rest++)
    if (g_str_has_prefix (rest, "{0}") || g_str_has_prefix (rest, "{1}"))
      {
        guint port = rest[1] == '1';
        const char *input = port < component->inputs->len ? component->inputs->pdata[port] : "";

        if (*input != '\0')
          g_string_append_printf (out, "“%s”", input);
        else
          g_string_append (out, port == 0 ? _ ("the first input") : _ ("the second input"));
        rest += 2;
      }
    else
      g_string_append_c (out, *rest);
  return g_string_free (out, FALSE);
}

static GPtrArray *
list_choices (gpointer data, const MrRecipe *recipe)
{
  MrPickField *self = data;
  GPtrArray *entries;

  if (self->wordings == NULL)
    return self->choices (mr_form_field_get_subject (data));
  entries = mr_entries_new ();
  for (int i = 0; self->wordings[i].value != NULL; i++)
    mr_entries_add (entries, i, _ (self->wordings[i].title), NULL)->detail =
        dup_meaning (data, &self->wordings[i]);
  return entries;
}

static void
pick (gpointer data, const MrRecipe *recipe, const MrEntry *entry)
{
  const MrWording *wordings = MR_PICK_FIELD (data)->wordings;

  if (wordings != NULL)
    mr_form_field_save (data, wordings[entry->id].value);
  else
    mr_form_field_save (data, entry->id == MR_CHOICE_NONE ? "" : entry->title);
}

static void
mr_pick_field_refresh (MrFormField *field)
{
  MrPickField *self = MR_PICK_FIELD (field);
  g_autofree char *value = mr_form_field_dup_value (field);

  gtk_label_set_text (self->value, *value != '\0' ? value : _ ("Choose…"));
  for (const MrWording *wording = self->wordings; wording != NULL && wording->value != NULL;
       wording++)
    if (g_str_equal (wording->value, value))
      {
        g_autofree char *meaning = dup_meaning (field, wording);

        gtk_label_set_text (self->value, _ (wording->title));
        mr_form_field_set_hint (field, meaning);
      }
}

static void
mr_pick_field_class_init (MrPickFieldClass *klass)
{
  MR_FORM_FIELD_CLASS (klass)->refresh = mr_pick_field_refresh;
}

static void
mr_pick_field_init (MrPickField *self)
{
}

static GtkWidget *
start (MrPickField *self)
{
  static const MrPickerFuncs funcs = { list_choices, pick };
  MrFormField *field = MR_FORM_FIELD (self);
  GtkWidget *button = mr_picker_button_new (mr_form_field_get_title (field), &funcs, NULL, self);

  self->value = g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "hexpand", TRUE, "ellipsize",
                              PANGO_ELLIPSIZE_MIDDLE, NULL);
  g_object_set (button, "child", self->value, "always-show-arrow", TRUE, "tooltip-text", NULL,
                "sensitive", mr_form_field_is_editable (field), NULL);
  gtk_widget_set_halign (gtk_widget_get_parent (GTK_WIDGET (self->value)), GTK_ALIGN_FILL);
  gtk_widget_set_hexpand (button, FALSE);
  gtk_widget_add_css_class (button, "pick");
  return mr_form_field_start (field, button);
}

GtkWidget *
mr_pick_field_new (MrSubject *subject, MrSlot slot, const char *title, MrChoicesFunc choices)
{
  MrPickField *self = mr_form_field_new (MR_TYPE_PICK_FIELD, subject, slot, title);

  self->choices = choices;
  return start (self);
}

GtkWidget *
mr_pick_field_new_worded (MrSubject *subject, const char *property, const MrWording *wordings)
{
  MrPickField *self =
      mr_form_field_new (MR_TYPE_PICK_FIELD, subject, MR_PROPERTY_SLOT (property), NULL);

  self->wordings = wordings;
  return start (self);
}
