#include "review/mr-lineage-view.h"

#include "base/mr-names.h"
#include "common/mr-filling.h"
#include "model/mr-datastore.h"
#include "model/mr-lineage.h"
#include "panels/mr-reading.h"
#include "review/mr-review-widgets.h"

#define EDIT_DELAY 300
/* Of each tree. */
#define MAX_STEPS 300
#define INDENT 20
#define MAX_INDENTS 12

struct _MrLineageView
{
  GtkBox parent_instance;
  GtkDropDown *choice;
  GtkCheckButton *direct;
  MrReading *reading;
  GtkBox *upstream, *downstream;

  MrPage *page;
  MrLineage *lineage; /* (nullable) */
  char *column;       /* (nullable) */
  gboolean filling;
};

G_DEFINE_FINAL_TYPE (MrLineageView, mr_lineage_view, GTK_TYPE_BOX)

static const char *
get_column_name (const MrDatastore *datastore, guint index)
{
  return index < datastore->columns->len ? ((MrColumn *) datastore->columns->pdata[index])->name
                                         : NULL;
}

static int
find_column (const MrDatastore *datastore, const char *name)
{
  for (guint i = 0; datastore != NULL && name != NULL && i < datastore->columns->len; i++)
    if (g_ascii_strcasecmp (get_column_name (datastore, i), name) == 0)
      return (int) i;
  return -1;
}

void
mr_lineage_show (MrDocument *document, const char *datastore, const char *column)
{
  mr_document_show (document, MR_OBJECT_DATASTORE, datastore, "lineage",
                    find_column (mr_project_get (mr_document_get_project (document),
                                                 MR_OBJECT_DATASTORE, datastore),
                                 column));
}

static void
follow_link (GObject *button, MrDocument *document)
{
  MrObjectKind kind = GPOINTER_TO_INT (g_object_get_data (button, "kind"));
  /* Copies, as the button may go with the tree that it is in. */
  g_autofree char *name = g_strdup (g_object_get_data (button, "name"));
  g_autofree char *part = g_strdup (g_object_get_data (button, "part"));

  if (kind == MR_OBJECT_DATASTORE)
    mr_lineage_show (document, name, part);
  else
    mr_document_show (document, kind, name, part, -1);
}

static GtkWidget *
add_link (MrLineageView *self, GtkBox *box, const char *label, MrObjectKind kind, const char *name,
          const char *part)
{
  gpointer button = mr_box_add_button (box, label, NULL, G_CALLBACK (follow_link),
                                       mr_page_get_document (self->page));
  GtkBox *face = mr_box_new (GTK_ORIENTATION_HORIZONTAL, 6, NULL);

  mr_box_add (face,
              g_object_new (GTK_TYPE_IMAGE, "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION,
                            "icon-name", mr_object_kind_get_icon (kind), NULL));
  mr_box_add (face, g_object_new (GTK_TYPE_LABEL, "label", label, "ellipsize",
                                  PANGO_ELLIPSIZE_MIDDLE, NULL));
  gtk_button_set_child (button, GTK_WIDGET (face));
  gtk_widget_set_css_classes (button, (const char *[]){ "flat", "review-link", NULL });
  g_object_set_data (button, "kind", GINT_TO_POINTER (kind));
  g_object_set_data_full (button, "name", g_strdup (name), g_free);
  g_object_set_data_full (button, "part", g_strdup (part), g_free);
  return button;
}

static void
add_step (MrLineageView *self, GtkBox *tree, const MrTraceStep *step)
{
  static const MrObjectKind kinds[] = {
    [MR_FIELD_COLUMN] = MR_OBJECT_DATASTORE,
    [MR_FIELD_ROWS] = MR_OBJECT_DATASTORE,
    [MR_FIELD_VARIABLE] = MR_OBJECT_VARIABLE,
    [MR_FIELD_OPAQUE] = MR_OBJECT_MAPPING,
  };
  const MrLineageField *field = step->field;
  GtkBox *box = mr_box_add (
      tree, g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "margin-start",
                          (int) MIN (step->depth - 1, MAX_INDENTS) * INDENT, NULL));
  GtkBox *line = mr_box_add (box, mr_box_new (GTK_ORIENTATION_HORIZONTAL, 2, NULL));
  g_autofree char *uses = mr_uses_to_string (step->edge->uses);
  g_autofree char *rows = g_strdup_printf (_ ("rows of %s"), field->owner);
  g_autoptr (GString) note = g_string_new (uses);

  gtk_widget_add_css_class (
      add_link (self, line,
                field->kind == MR_FIELD_ROWS && field->whole != NULL ? rows : field->name,
                kinds[field->kind], field->owner, field->column),
      "heading");
  if (step->edge->mapping != NULL)
    {
      mr_box_add (line, mr_text_new (_ ("through"), "dim-label"));
      add_link (self, line, step->edge->mapping, MR_OBJECT_MAPPING, step->edge->mapping, NULL);
    }
  if (step->edge->formula != NULL)
    g_string_append_printf (note, ": %s", step->edge->formula);
  if (step->repeated)
    g_string_append_printf (note, " %s", _ ("(followed elsewhere in this tree)"));
  gtk_widget_set_margin_start (mr_box_add (box, mr_text_new (note->str, "dim-label")), INDENT + 8);
}

/* The first of @data is where the trace starts. */
static gboolean
add_line (gpointer tree, guint index, gpointer data)
{
  const GArray *steps = data;
  g_autofree char *more = NULL;

  if (index >= steps->len)
    return FALSE;
  if (index <= MAX_STEPS)
    {
      add_step (MR_LINEAGE_VIEW (gtk_widget_get_ancestor (tree, MR_TYPE_LINEAGE_VIEW)), tree,
                &g_array_index (steps, MrTraceStep, index));
      return TRUE;
    }
  more = g_strdup_printf (_ ("Lines left out: %u. “millrace lineage” lists them all."),
                          steps->len - index);
  mr_box_add (tree, mr_text_new (more, "dim-label"));
  return FALSE;
}

static void
fill_tree (MrLineageView *self, const MrLineageField *start, gboolean downstream)
{
  GtkBox *tree = downstream ? self->downstream : self->upstream;
  g_autoptr (GPtrArray) starts = g_ptr_array_new ();
  GArray *steps;

  g_ptr_array_add (starts, (gpointer) start);
  steps =
      mr_lineage_trace (self->lineage, starts,
                        (downstream ? MR_TRACE_DOWNSTREAM : MR_TRACE_UPSTREAM)
                            | (gtk_check_button_get_active (self->direct) ? MR_TRACE_DIRECT : 0),
                        0);
  mr_box_empty (tree);
  mr_box_add (tree, mr_text_new (downstream ? _ ("Downstream") : _ ("Upstream"), "title-4"));
  if (steps->len <= 1)
    mr_box_add (tree,
                mr_text_new (downstream ? _ ("Nothing is made from it.") : _ ("Nothing fills it."),
                             "dim-label"));
  mr_filling_start (tree, 1, add_line, steps, (GDestroyNotify) g_array_unref);
}

/* The steps that are still to be added point into it. */
static void
drop_lineage (MrLineageView *self)
{
  mr_filling_stop (self->upstream);
  mr_filling_stop (self->downstream);
  g_clear_pointer (&self->lineage, mr_lineage_free);
}

static void
offer_columns (MrLineageView *self, const MrDatastore *datastore, int chosen)
{
  g_autofree const char **labels = g_new0 (const char *, datastore->columns->len + 2);

  labels[0] = _ ("The whole datastore");
  for (guint i = 0; i < datastore->columns->len; i++)
    labels[i + 1] = get_column_name (datastore, i);
  self->filling = TRUE;
  mr_choice_set (self->choice, labels, (guint) (chosen + 1));
  self->filling = FALSE;
}

static void
show_trees (MrLineageView *self)
{
  const MrDatastore *datastore = mr_page_get_object (self->page);
  int column = find_column (datastore, self->column);
  const MrLineageField *field;
  const GPtrArray *incomplete;
  g_autofree char *status = NULL;

  if (self->lineage == NULL || datastore == NULL)
    return;
  offer_columns (self, datastore, column);
  field = mr_lineage_get_field (self->lineage, datastore->object.name,
                                get_column_name (datastore, (guint) column));
  if (field == NULL)
    {
      mr_reading_show_message (self->reading, _ ("No mapping reads or fills it."), FALSE);
      return;
    }
  fill_tree (self, column < 0 ? field->whole : field, FALSE);
  fill_tree (self, column < 0 ? field->whole : field, TRUE);
  incomplete = mr_lineage_get_incomplete (self->lineage);
  if (incomplete->len > 0)
    status = g_strdup_printf (_ ("This may be incomplete. Objects with errors: %u, such as “%s”."),
                              incomplete->len, (const char *) incomplete->pdata[0]);
  mr_reading_show_content (self->reading, status != NULL ? status : "");
}

typedef struct
{
  MrLineageView *view;
  MrProject *project;
  MrLineage *lineage;
} Request;

static void
request_free (gpointer data)
{
  Request *self = data;

  g_clear_pointer (&self->lineage, mr_lineage_free);
  mr_project_unref (self->project);
  g_free (self);
}

static gpointer
trace (gpointer data, GCancellable *cancellable, GError **error)
{
  Request *request = data;

  request->lineage = mr_lineage_new (request->project);
  return NULL;
}

static void
traced (gpointer reading, gpointer result, const GError *error, gpointer data)
{
  Request *request = data;

  drop_lineage (request->view);
  request->view->lineage = g_steal_pointer (&request->lineage);
  show_trees (request->view);
}

static void
start (MrLineageView *self)
{
  Request request = { self, mr_project_ref (
                                mr_document_get_project (mr_page_get_document (self->page))) };

  mr_reading_start (self->reading, &(MrWork){ trace, traced, request_free },
                    g_memdup2 (&request, sizeof request));
}

static void
outdate (MrLineageView *self)
{
  drop_lineage (self);
  mr_reading_outdate (self->reading, EDIT_DELAY);
}

void
mr_lineage_view_reveal (GtkWidget *view, int column)
{
  MrLineageView *self = MR_LINEAGE_VIEW (view);

  mr_set_string (&self->column, get_column_name (mr_page_get_object (self->page), (guint) column));
  show_trees (self);
}

static void
column_chosen (MrLineageView *self)
{
  if (!self->filling)
    mr_lineage_view_reveal (GTK_WIDGET (self), (int) gtk_drop_down_get_selected (self->choice) - 1);
}

static void
mr_lineage_view_finalize (GObject *object)
{
  g_clear_pointer (&MR_LINEAGE_VIEW (object)->lineage, mr_lineage_free);
  g_free (MR_LINEAGE_VIEW (object)->column);
  G_OBJECT_CLASS (mr_lineage_view_parent_class)->finalize (object);
}

static void
mr_lineage_view_class_init (MrLineageViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_lineage_view_finalize;
  g_type_ensure (MR_TYPE_READING);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/review/mr-lineage-view.ui");
  gtk_widget_class_bind_template_child (widget_class, MrLineageView, choice);
  gtk_widget_class_bind_template_child (widget_class, MrLineageView, direct);
  gtk_widget_class_bind_template_child (widget_class, MrLineageView, reading);
  gtk_widget_class_bind_template_child (widget_class, MrLineageView, upstream);
  gtk_widget_class_bind_template_child (widget_class, MrLineageView, downstream);
  gtk_widget_class_bind_template_callback (widget_class, show_trees);
  gtk_widget_class_bind_template_callback (widget_class, start);
}

static void
mr_lineage_view_init (MrLineageView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  mr_choice_set_up (self->choice, _ ("Column"), G_CALLBACK (column_chosen), self);
}

GtkWidget *
mr_lineage_view_new (MrPage *page)
{
  MrLineageView *self = g_object_new (MR_TYPE_LINEAGE_VIEW, NULL);

  self->page = page;
  g_signal_connect_object (mr_page_get_document (page), "changed", G_CALLBACK (outdate), self,
                           G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}
