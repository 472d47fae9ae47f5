#include "review/mr-test-steps.h"

#include "base/mr-names.h"
#include "common/mr-code-group.h"
#include "edit/mr-edit-test-rows.h"
#include "model/mr-dependency.h"
#include "review/mr-review-widgets.h"
#include "warehouse/mr-form-dialog.h"

/* The editor of one set, or with a negative @set of a step's settings. It belongs to a widget. */
typedef struct
{
  MrPage *page;
  guint step;
  int set;
  MrPropertySpec specs[2];
  MrCodeGroup *group;       /* (nullable) */
  MrPropertyRows *settings; /* (nullable) */
} Editor;

struct _MrTestSteps
{
  GtkBox parent_instance;
  MrPage *page;
  GPtrArray *editors; /* Editor */
  char *outline;      /* (nullable): all that is shown but the rows */
};

static const char *const roles[MR_N_ROW_ROLES] = {
  [MR_ROWS_GIVEN] = N_ ("Given"),     [MR_ROWS_INSERT] = N_ ("Inserted"),
  [MR_ROWS_UPDATE] = N_ ("Updated"),  [MR_ROWS_DELETE] = N_ ("Deleted"),
  [MR_ROWS_EXPECT] = N_ ("Expected"), [MR_ROWS_REJECTS] = N_ ("Expected rejects"),
};

static const MrPropertySpec step_specs[] = {
  { .name = "name", .title = N_ ("Name") },
  { .name = "clock",
    .title = N_ ("Clock"),
    .help = N_ (
        "What now() is, such as 2031-04-02 08:00. Unset, it is a minute after the step before.") },
  { 0 },
};

static const MrPropertySpec update_specs[] = {
  { .name = "key",
    .title = N_ ("Key"),
    .help = N_ ("The columns that find the rows to update. Unset, it is the datastore’s key.") },
  { 0 },
};

G_DEFINE_FINAL_TYPE (MrTestSteps, mr_test_steps, GTK_TYPE_BOX)

static const GPtrArray *
get_sets (const MrMappingTest *test, guint step)
{
  return ((const MrTestStep *) test->steps->pdata[step])->sets;
}

static char *
dup_step_title (guint index)
{
  return index == 0 ? g_strdup (_ ("At the start")) : g_strdup_printf (_ ("Step %u"), index);
}

static char *
dup_set_title (const MrRowSet *set)
{
  return g_strjoin (": ", _ (roles[set->role]),
                    set->datastore != NULL ? set->datastore : set->input, NULL);
}

static gboolean
edit_rows (MrEdit *edit, const char *property, const char *value, gpointer data, GError **error)
{
  const Editor *editor = data;

  return mr_edit_set_test_rows (edit, mr_page_get_name (editor->page), editor->step,
                                (guint) editor->set, value, error);
}

static gboolean
edit_setting (MrEdit *edit, const char *property, const char *value, gpointer data, GError **error)
{
  const Editor *editor = data;
  const char *test = mr_page_get_name (editor->page);

  return editor->set < 0
             ? mr_edit_set_test_step (edit, test, editor->step, property, value, error)
             : mr_edit_set_test_key (edit, test, editor->step, (guint) editor->set, value, error);
}

static void
editor_free (gpointer data)
{
  g_free ((char *) ((Editor *) data)->specs[0].title);
  g_free (data);
}

static int
get_number (gpointer object, const char *key)
{
  return GPOINTER_TO_INT (g_object_get_data (object, key));
}

static void
remove_part (GObject *button, MrTestSteps *self)
{
  MrDocument *document = mr_page_get_document (self->page);
  g_autoptr (MrEdit) edit = NULL;
  g_autoptr (GError) error = NULL;

  mr_test_steps_flush (self);
  edit = mr_document_edit (document, _ ("Remove From Test"));
  mr_edit_remove_test_part (edit, mr_page_get_name (self->page),
                            (guint) get_number (button, "step"), get_number (button, "set"),
                            &error);
  mr_document_commit (document, edit, error);
}

static void
add_step (GObject *button, MrTestSteps *self)
{
  MrDocument *document = mr_page_get_document (self->page);
  g_autoptr (MrEdit) edit = NULL;
  g_autoptr (GError) error = NULL;

  mr_test_steps_flush (self);
  edit = mr_document_edit (document, _ ("Add Step"));
  mr_edit_add_test_step (edit, mr_page_get_name (self->page), &error);
  mr_document_commit (document, edit, error);
}

static void
accept_rows (MrFormDialog *dialog)
{
  g_autoptr (MrEdit) edit = mr_document_edit (mr_form_dialog_get_document (dialog), _ ("Add Rows"));
  g_autoptr (GError) error = NULL;
  MrRowRole role = MR_ROWS_GIVEN;

  while (role + 1 < MR_N_ROW_ROLES
         && !g_str_equal (_ (roles[role]), mr_form_dialog_get_text (dialog, "role")))
    role++;
  mr_edit_add_test_rows (edit, mr_form_dialog_get_subject (dialog),
                         (guint) get_number (dialog, "step"), role,
                         mr_form_dialog_get_text (dialog, "table"), &error);
  mr_form_dialog_commit (dialog, edit, error);
}

static void
offer_tables (MrFormDialog *dialog)
{
  const MrProject *project = mr_document_get_project (mr_form_dialog_get_document (dialog));
  const MrObject *test =
      mr_project_get (project, MR_OBJECT_TEST, mr_form_dialog_get_subject (dialog));
  const char *name = test != NULL ? mr_object_get (test, "mapping") : NULL;
  const MrMapping *mapping =
      name != NULL ? mr_project_find (project, MR_OBJECT_MAPPING, name, NULL) : NULL;
  const char *role = mr_form_dialog_get_text (dialog, "role");
  gboolean expected = g_str_equal (role, _ (roles[MR_ROWS_EXPECT]))
                      || g_str_equal (role, _ (roles[MR_ROWS_REJECTS]));
  g_autoptr (GPtrArray) tables = mapping == NULL ? g_ptr_array_new ()
                                 : expected      ? mr_mapping_list_targets (project, mapping)
                                                 : mr_mapping_list_sources (project, mapping);

  mr_form_dialog_set_choices (dialog, "table", tables, NULL, NULL);
}

static void
ask_for_rows (GObject *button, MrTestSteps *self)
{
  static const MrFormSpec spec = {
    N_ ("Add Rows"),
    N_ ("A step makes its changes, runs the mapping, and then compares what is expected."),
    N_ ("Add"),
    accept_rows,
  };
  MrFormDialog *dialog = mr_form_dialog_new (GTK_WIDGET (self), mr_page_get_document (self->page),
                                             mr_page_get_name (self->page), &spec);
  g_autoptr (GPtrArray) offered = g_ptr_array_new ();
  GtkWidget *list = mr_form_dialog_add_list (dialog, "role", _ ("The Rows Are"));

  for (MrRowRole role = MR_ROWS_GIVEN; role < MR_N_ROW_ROLES; role++)
    if (role >= MR_ROWS_EXPECT || (role == MR_ROWS_GIVEN) == (get_number (button, "step") == 0))
      g_ptr_array_add (offered, (char *) _ (roles[role]));
  g_object_set_data (G_OBJECT (dialog), "step", g_object_get_data (button, "step"));
  mr_form_dialog_add_list (dialog, "table", _ ("Datastore"));
  mr_form_dialog_set_choices (dialog, "role", offered, NULL, NULL);
  g_signal_connect_object (list, "notify::selected", G_CALLBACK (offer_tables), dialog,
                           G_CONNECT_SWAPPED);
  offer_tables (dialog);
  mr_form_dialog_present (dialog);
}

static void
add_button (MrTestSteps *self, GtkBox *box, const char *label, const char *subject,
            void (*clicked) (GObject *, MrTestSteps *), guint step, int set)
{
  gpointer button = mr_box_add_button (box, label, subject, G_CALLBACK (clicked), self);

  g_object_set_data (button, "step", GUINT_TO_POINTER (step));
  g_object_set_data (button, "set", GINT_TO_POINTER (set));
  gtk_widget_set_css_classes (button, (const char *[]){ "flat", "review-link", NULL });
  gtk_widget_set_visible (button, !mr_document_is_read_only (mr_page_get_document (self->page)));
}

static void
add_settings (MrTestSteps *self, guint step, int set)
{
  Editor *editor = g_new0 (Editor, 1);

  *editor = (Editor){ self->page, step, set };
  editor->settings =
      mr_box_add (GTK_BOX (self),
                  mr_property_rows_new (mr_page_get_document (self->page), edit_setting, editor));
  g_object_set_data_full (G_OBJECT (editor->settings), "editor", editor, editor_free);
  mr_property_rows_set_specs (editor->settings, set < 0 ? step_specs : update_specs, NULL);
  g_ptr_array_add (self->editors, editor);
}

static void
add_editor (MrTestSteps *self, const MrMappingTest *test, guint step, guint set)
{
  Editor *editor = g_new0 (Editor, 1);
  char *title = dup_set_title (get_sets (test, step)->pdata[set]);
  g_autofree char *markup = g_markup_escape_text (title, -1);

  *editor = (Editor){ self->page, step, (int) set, { { .name = "rows", .title = title } } };
  editor->group = mr_box_add (
      GTK_BOX (self), mr_code_group_new (mr_page_get_document (self->page), edit_rows, editor));
  g_object_set_data_full (G_OBJECT (editor->group), "editor", editor, editor_free);
  mr_code_group_set_spec (editor->group, editor->specs, MR_CODE_MAPPING);
  adw_preferences_group_set_title (ADW_PREFERENCES_GROUP (editor->group), markup);
  g_ptr_array_add (self->editors, editor);
  if (((const MrRowSet *) get_sets (test, step)->pdata[set])->role == MR_ROWS_UPDATE)
    add_settings (self, step, (int) set);
  add_button (self, GTK_BOX (self), _ ("Remove These Rows"), title, remove_part, step, (int) set);
}

static void
rebuild (MrTestSteps *self, const MrMappingTest *test)
{
  /* Unmapping saves what is typed, which would go to whichever set now has that place. */
  for (guint i = 0; i < self->editors->len; i++)
    {
      const Editor *editor = self->editors->pdata[i];

      if (editor->group != NULL)
        mr_code_group_set_spec (editor->group, NULL, MR_CODE_MAPPING);
      else
        mr_property_rows_set_specs (editor->settings, NULL, NULL);
    }
  g_ptr_array_set_size (self->editors, 0);
  mr_box_empty (GTK_BOX (self));
  for (guint step = 0; step < test->steps->len; step++)
    {
      g_autofree char *title = dup_step_title (step);
      GtkBox *bar =
          mr_box_add (GTK_BOX (self), g_object_new (GTK_TYPE_BOX, "margin-top", 12, NULL));

      gtk_widget_set_hexpand (mr_box_add (bar, mr_text_new (title, "title-4")), TRUE);
      add_button (self, bar, _ ("Add Rows…"), title, ask_for_rows, step, -1);
      if (step > 0)
        {
          add_button (self, bar, _ ("Remove Step"), title, remove_part, step, -1);
          add_settings (self, step, -1);
        }
      for (guint set = 0; set < get_sets (test, step)->len; set++)
        add_editor (self, test, step, set);
    }
  add_button (self, GTK_BOX (self), _ ("Add Step"), NULL, add_step, 0, -1);
}

static char *
dup_outline (const MrMappingTest *test)
{
  g_autoptr (GPtrArray) titles = g_ptr_array_new_with_free_func (g_free);

  for (guint step = 0; step < test->steps->len; step++)
    {
      g_ptr_array_add (titles, dup_step_title (step));
      for (guint set = 0; set < get_sets (test, step)->len; set++)
        g_ptr_array_add (titles, dup_set_title (get_sets (test, step)->pdata[set]));
    }
  g_ptr_array_add (titles, NULL);
  return g_strjoinv ("\n", (GStrv) titles->pdata);
}

static void
show_rows (const Editor *editor, const MrRowSet *set)
{
  g_autofree char *text = mr_row_set_to_text (set);
  MrProperties *values = mr_properties_new (editor->specs);

  mr_properties_set (values, "rows", text);
  mr_code_group_set_values (editor->group, values);
  mr_properties_free (values);
}

static void
show_part (const Editor *editor, const MrTestStep *step)
{
  const MrRowSet *set = editor->set >= 0 ? step->sets->pdata[editor->set] : NULL;
  g_autofree char *key = set != NULL ? mr_name_list_format ((const char *const *) set->key) : NULL;

  if (set == NULL)
    {
      mr_property_rows_set_value (editor->settings, "name", step->name);
      mr_property_rows_set_value (editor->settings, "clock", step->clock);
    }
  else if (editor->group == NULL)
    mr_property_rows_set_value (editor->settings, "key", key);
  else
    show_rows (editor, set);
}

void
mr_test_steps_refresh (MrTestSteps *self)
{
  const MrMappingTest *test = mr_page_get_object (self->page);
  g_autofree char *outline = dup_outline (test);

  if (g_strcmp0 (outline, self->outline) != 0)
    rebuild (self, test);
  mr_set_string (&self->outline, outline);
  for (guint i = 0; i < self->editors->len; i++)
    show_part (self->editors->pdata[i],
               test->steps->pdata[((Editor *) self->editors->pdata[i])->step]);
}

void
mr_test_steps_flush (MrTestSteps *self)
{
  for (guint i = 0; i < self->editors->len; i++)
    if (((Editor *) self->editors->pdata[i])->group != NULL)
      mr_code_group_flush (((Editor *) self->editors->pdata[i])->group);
}

static void
mr_test_steps_finalize (GObject *object)
{
  g_ptr_array_unref (MR_TEST_STEPS (object)->editors);
  g_free (MR_TEST_STEPS (object)->outline);
  G_OBJECT_CLASS (mr_test_steps_parent_class)->finalize (object);
}

static void
mr_test_steps_class_init (MrTestStepsClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mr_test_steps_finalize;
}

static void
mr_test_steps_init (MrTestSteps *self)
{
  self->editors = g_ptr_array_new ();
}

GtkWidget *
mr_test_steps_new (MrPage *page)
{
  MrTestSteps *self = g_object_new (MR_TYPE_TEST_STEPS, "orientation", GTK_ORIENTATION_VERTICAL,
                                    "spacing", 6, NULL);

  self->page = page;
  return GTK_WIDGET (self);
}
