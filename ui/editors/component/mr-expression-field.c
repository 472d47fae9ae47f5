#include "editors/component/mr-expression-field.h"

#include "editors/component/mr-choices.h"
#include "editors/component/mr-picker.h"
#include "editors/mr-completer.h"
#include "model/mr-proposal.h"

struct _MrExpressionField
{
  MrFormField parent_instance;

  MrWriting writing;
  MrCodeView *view;
  GtkWidget *frame;
  GtkWidget *propose; /* (nullable) */
  GtkLabel *proposal;
};

G_DEFINE_FINAL_TYPE (MrExpressionField, mr_expression_field, MR_TYPE_FORM_FIELD)

static MrSubject *
get_subject (gpointer self)
{
  return mr_form_field_get_subject (self);
}

static const GArray *
get_columns (MrExpressionField *self)
{
  const MrNode *node = mr_subject_get_node (get_subject (self));

  if (self->writing == MR_WRITES_CONSTANT)
    return NULL;
  return self->writing == MR_WRITES_SCOPE ? node->columns : node->scope;
}

static GPtrArray *
complete (gpointer data, const char *text, guint cursor)
{
  MrExpressionField *self = data;
  MrAllow allow = self->writing == MR_WRITES_SUMMARY  ? MR_ALLOW_AGGREGATE
                  : self->writing == MR_WRITES_WINDOW ? MR_ALLOW_WINDOW
                                                      : MR_ALLOW_SCALAR;

  return mr_complete_expression (
      mr_analysis_get_project (mr_subject_get_analysis (get_subject (self))), get_columns (self),
      allow, text, cursor);
}

static void
on_edited (MrExpressionField *self)
{
  g_autofree char *text = mr_code_view_dup_text (self->view);

  mr_subject_type_value (get_subject (self), mr_form_field_get_slot (MR_FORM_FIELD (self)), text);
}

/* While the cursor is within a function's brackets, the hint is that function's help. */
static void
show_hint (MrExpressionField *self)
{
  MrSlot slot = mr_form_field_get_slot (MR_FORM_FIELD (self));
  g_autofree char *help =
      self->writing != MR_WRITES_NATIVE && gtk_widget_is_focus (GTK_WIDGET (self->view))
          ? mr_completer_describe_call (self->view)
          : NULL;

  if (help == NULL && slot.property != NULL)
    help = g_strdup (_ (mr_subject_get_spec (get_subject (self), slot.property)->help));
  mr_form_field_set_hint (MR_FORM_FIELD (self), help);
}

static gboolean
holds_but_for_spaces (const char *text, const char *part)
{
  g_autoptr (GString) whole = g_string_new (text);
  g_autoptr (GString) wanted = g_string_new (part);

  g_string_replace (whole, " ", "", 0);
  g_string_replace (wanted, " ", "", 0);
  return strstr (whole->str, wanted->str) != NULL;
}

static void
show_proposal (MrExpressionField *self, const char *text)
{
  const MrNode *node = mr_subject_get_node (get_subject (self));
  const MrNode *left = node->inputs->pdata[0], *right = node->inputs->pdata[1];
  g_autofree char *proposal = left != NULL && right != NULL ? mr_propose_join (left, right) : NULL;

  gtk_label_set_text (self->proposal, proposal != NULL ? proposal : "");
  gtk_widget_set_visible (self->propose,
                          proposal != NULL && !holds_but_for_spaces (text, proposal));
}

static void
mr_expression_field_refresh (MrFormField *field)
{
  MrExpressionField *self = MR_EXPRESSION_FIELD (field);
  const MrProblem *problem =
      mr_subject_find_problem (get_subject (self), mr_form_field_get_slot (field));
  g_autofree char *text = mr_form_field_dup_value (field);

  mr_code_view_set_text (self->view, text);
  if (problem == NULL || g_strcmp0 (problem->text, text) != 0)
    mr_code_view_clear_fault (self->view);
  else
    mr_code_view_mark_fault (
        self->view, problem->where.end > 0 ? problem->where : (MrSpan){ 0, (int) strlen (text) });

  if (problem != NULL)
    gtk_widget_add_css_class (self->frame, "faulty");
  else
    gtk_widget_remove_css_class (self->frame, "faulty");
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->view), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  problem != NULL ? problem->message : "", -1);
  if (self->propose != NULL)
    show_proposal (self, text);
}

/* Puts the cursor @back characters before the end. */
static void
replace_text (MrExpressionField *self, const char *text, guint back)
{
  GtkTextBuffer *buffer = gtk_text_view_get_buffer (GTK_TEXT_VIEW (self->view));
  GtkTextIter iter;

  mr_form_field_save (MR_FORM_FIELD (self), text);
  gtk_text_buffer_get_end_iter (buffer, &iter);
  gtk_text_iter_backward_chars (&iter, (int) back);
  gtk_text_buffer_place_cursor (buffer, &iter);
  gtk_widget_grab_focus (GTK_WIDGET (self->view));
}

static void
on_propose (MrExpressionField *self)
{
  g_autofree char *proposal = g_strdup (gtk_label_get_text (self->proposal));

  replace_text (self, proposal, 0);
}

static GPtrArray *
list_columns (gpointer self, const MrRecipe *recipe)
{
  return recipe != NULL ? mr_choose_slots (mr_subject_get_node (get_subject (self)), recipe)
                        : mr_choose_columns (get_columns (self));
}

static void
insert_column (gpointer data, const MrRecipe *recipe, const MrEntry *entry)
{
  MrExpressionField *self = data;
  GtkTextBuffer *buffer = gtk_text_view_get_buffer (GTK_TEXT_VIEW (self->view));

  gtk_text_buffer_delete_selection (buffer, TRUE, TRUE);
  gtk_text_buffer_insert_at_cursor (buffer, entry->title, -1);
  gtk_widget_grab_focus (GTK_WIDGET (self->view));
}

static void
add_condition (gpointer data, const MrRecipe *recipe, const MrEntry *entry)
{
  MrExpressionField *self = data;
  const MrNode *node = mr_subject_get_node (get_subject (self));
  g_autofree char *text = mr_code_view_dup_text (self->view);
  g_autofree char *addition = NULL;
  g_autofree char *extended = NULL;
  guint back;

  if (entry->id >= (int) node->scope->len)
    return;
  addition = mr_recipe_format (recipe, node, entry->id, &back);
  extended = mr_condition_extend (text, addition);
  replace_text (self, extended, back);
}

static gboolean
mr_expression_field_grab_focus (GtkWidget *widget)
{
  mr_code_view_go_to_fault (MR_EXPRESSION_FIELD (widget)->view);
  return TRUE;
}

static void
mr_expression_field_class_init (MrExpressionFieldClass *klass)
{
  GTK_WIDGET_CLASS (klass)->grab_focus = mr_expression_field_grab_focus;
  MR_FORM_FIELD_CLASS (klass)->refresh = mr_expression_field_refresh;
}

static void
mr_expression_field_init (MrExpressionField *self)
{
}

static void
add_picker (MrExpressionField *self, const char *icon, const char *label,
            const MrPickerFuncs *funcs, const MrRecipe *recipes)
{
  GtkWidget *button = mr_picker_button_new (label, funcs, recipes, self);

  gtk_menu_button_set_icon_name (GTK_MENU_BUTTON (button), icon);
  mr_form_field_add_tool (MR_FORM_FIELD (self), button);
}

static void
add_proposal (MrExpressionField *self)
{
  g_autoptr (GtkBuilder) builder =
      gtk_builder_new_from_resource (MR_RESOURCES "/component/mr-proposal.ui");

  self->propose = GTK_WIDGET (gtk_builder_get_object (builder, "propose"));
  self->proposal = GTK_LABEL (gtk_builder_get_object (builder, "proposal"));
  g_signal_connect_object (self->propose, "clicked", G_CALLBACK (on_propose), self,
                           G_CONNECT_SWAPPED);
  gtk_box_append (GTK_BOX (self), self->propose);
}

static void
add_helpers (MrExpressionField *self)
{
  static const MrPickerFuncs column_funcs = { list_columns, insert_column };
  static const MrPickerFuncs condition_funcs = { list_columns, add_condition };

  if (self->writing == MR_WRITES_NATIVE || !mr_form_field_is_editable (MR_FORM_FIELD (self)))
    return;
  mr_completer_attach (self->view, complete, self);
  if (self->writing == MR_WRITES_CONDITION)
    add_picker (self, "list-add-symbolic", _ ("Add Condition"), &condition_funcs,
                mr_recipes_get (MR_RECIPES_CONDITION));
  if (self->writing != MR_WRITES_CONSTANT)
    add_picker (self, "view-list-symbolic", _ ("Insert Column"), &column_funcs, NULL);
  if (self->writing == MR_WRITES_MATCH)
    add_proposal (self);
}

GtkWidget *
mr_expression_field_new (MrSubject *subject, MrSlot slot, const char *title, MrWriting writing)
{
  MrExpressionField *self = mr_form_field_new (MR_TYPE_EXPRESSION_FIELD, subject, slot, title);
  MrFormField *field = MR_FORM_FIELD (self);
  int height = writing == MR_WRITES_NATIVE                                    ? 200
               : writing == MR_WRITES_CONDITION || writing == MR_WRITES_MATCH ? 76
                                                                              : 56;

  self->writing = writing;
  self->view =
      MR_CODE_VIEW (mr_code_view_new (writing == MR_WRITES_NATIVE ? MR_CODE_SQL : MR_CODE_MAPPING,
                                      mr_form_field_is_editable (field)));
  self->frame = g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->view, "min-content-height",
                              height, "max-content-height", 320, "propagate-natural-height", TRUE,
                              "overflow", GTK_OVERFLOW_HIDDEN, NULL);
  gtk_widget_add_css_class (self->frame, "code-field");
  mr_widget_set_label (self->view, mr_form_field_get_title (field));
  add_helpers (self);
  g_signal_connect_object (self->view, "edited", G_CALLBACK (on_edited), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (gtk_text_view_get_buffer (GTK_TEXT_VIEW (self->view)),
                           "notify::cursor-position", G_CALLBACK (show_hint), self,
                           G_CONNECT_SWAPPED);
  return mr_form_field_start (field, self->frame);
}
