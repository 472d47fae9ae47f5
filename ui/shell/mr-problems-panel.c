#include "shell/mr-problems-panel.h"

#include "common/mr-worker.h"
#include "km/mr-module.h"
#include "panels/mr-remedy-button.h"
#include "run/inspect/mr-check-offline.h"

/* The pause after a change, so that typing does not start an analysis for each key. */
#define SETTLE_MS 250
#define SHORT_PLACE 24

struct _MrProblemsPanel
{
  GtkBox parent_instance;
  GtkWidget *status, *spinner, *stack, *empty, *scroller, *list;
  MrDocument *document;
  GPtrArray *problems;  /* MrProblem, errors first */
  GtkStringList *texts; /* the message of each */
  GCancellable *request;
  guint timer;
};

typedef struct
{
  MrProject *project;
  MrRunOptions options;
  gboolean sources;
} Request;

static guint changed;

G_DEFINE_FINAL_TYPE (MrProblemsPanel, mr_problems_panel, GTK_TYPE_BOX)

static void
request_free (gpointer request)
{
  mr_project_unref (((Request *) request)->project);
  g_free (request);
}

/* A module's problem is told from a mapping's of the same name by this property. */
static const char module_source[] = "source";

static void
add_module_problems (GPtrArray *problems, const MrProject *project)
{
  const GPtrArray *modules = mr_project_list (project, MR_OBJECT_MODULE);

  for (guint i = 0; i < modules->len; i++)
    {
      const MrUserModule *stored = modules->pdata[i];
      g_autoptr (GError) error = NULL;
      g_autoptr (MrModule) module = mr_module_parse (stored->source, &error);
      MrProblem *problem;

      if (module != NULL)
        continue;
      problem = mr_problem_new (stored->object.name, error->code, error->message);
      problem->property = module_source;
      g_ptr_array_add (problems, problem);
    }
}

static int
errors_first (gconstpointer a, gconstpointer b)
{
  return (*(MrProblem *const *) a)->warning - (*(MrProblem *const *) b)->warning;
}

static gpointer
find_problems (gpointer data, GCancellable *cancellable, GError **error)
{
  Request *request = data;
  GPtrArray *problems =
      request->sources ? mr_check (request->project, NULL, &request->options, cancellable, error)
                       : mr_check_offline (request->project, NULL, request->options.context, error);

  if (problems == NULL)
    return NULL;
  add_module_problems (problems, request->project);
  g_ptr_array_sort (problems, errors_first);
  return problems;
}

static void
show_problems (gpointer owner, gpointer result, const GError *error, gpointer data)
{
  MrProblemsPanel *self = owner;
  const Request *request = data;
  g_autoptr (GPtrArray) messages = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  g_autofree char *checked =
      g_strdup_printf (_ ("Sources checked in context “%s”"), request->options.context);

  gtk_widget_hide (self->spinner);
  gtk_label_set_text (GTK_LABEL (self->status), request->sources && error == NULL ? checked : "");
  if (error != NULL)
    {
      mr_document_notify (self->document, error->message);
      return;
    }
  gtk_string_list_splice (self->texts, 0, self->problems->len, NULL);
  g_ptr_array_unref (self->problems);
  self->problems = g_ptr_array_ref (result);
  for (guint i = 0; i < self->problems->len; i++)
    g_ptr_array_add (messages,
                     g_utf8_make_valid (((MrProblem *) self->problems->pdata[i])->message, -1));
  gtk_string_list_splice (self->texts, 0, 0, (const char *const *) messages->pdata);
  gtk_stack_set_visible_child (GTK_STACK (self->stack),
                               messages->len > 0 ? self->scroller : self->empty);
  g_signal_emit (self, changed, 0);
}

static void
start (MrProblemsPanel *self, gboolean sources)
{
  const MrWork work = { find_problems, show_problems, request_free,
                        (GDestroyNotify) g_ptr_array_unref };
  Request *request = g_new0 (Request, 1);

  request->project = mr_project_ref (mr_document_get_project (self->document));
  request->options = mr_document_get_run_options (self->document);
  request->sources = sources;
  g_clear_handle_id (&self->timer, g_source_remove);
  gtk_widget_set_visible (self->spinner, sources);
  mr_worker_run_latest (self, &self->request, &work, request);
}

static gboolean
settled (gpointer data)
{
  MrProblemsPanel *self = data;

  self->timer = 0;
  start (self, FALSE);
  return G_SOURCE_REMOVE;
}

static void
schedule (MrProblemsPanel *self)
{
  mr_worker_cancel (&self->request);
  g_clear_handle_id (&self->timer, g_source_remove);
  self->timer = g_timeout_add (SETTLE_MS, settled, self);
}

static MrObjectKind
find_kind (const MrProject *project, const MrProblem *problem)
{
  static const MrObjectKind kinds[] = { MR_OBJECT_MAPPING, MR_OBJECT_WORKFLOW, MR_OBJECT_CONDITION,
                                        MR_OBJECT_ACTION,  MR_OBJECT_CONTROL,  MR_OBJECT_VARIABLE };

  if (problem->property == module_source)
    return MR_OBJECT_MODULE;
  if (problem->in_workflow)
    return MR_OBJECT_WORKFLOW;
  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (mr_project_get (project, kinds[i], problem->object) != NULL)
      return kinds[i];
  return MR_OBJECT_DATASTORE;
}

static void
jump (MrProblemsPanel *self, guint position)
{
  const MrProblem *problem = self->problems->pdata[position];

  mr_document_show (self->document, find_kind (mr_document_get_project (self->document), problem),
                    problem->object, problem->component, problem->item);
}

static void
set_up_row (MrProblemsPanel *self, GtkListItem *cell)
{
  GtkBox *row = GTK_BOX (gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 9));

  gtk_box_append (row, gtk_image_new ());
  gtk_box_append (row, g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "ellipsize",
                                     PANGO_ELLIPSIZE_MIDDLE, "max-width-chars", 44, "css-classes",
                                     (const char *[]){ "heading", NULL }, NULL));
  gtk_box_append (row, g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "hexpand", TRUE, "wrap", TRUE,
                                     "wrap-mode", PANGO_WRAP_WORD_CHAR, "width-chars", 30, NULL));
  gtk_box_append (row, g_object_new (MR_TYPE_REMEDY_BUTTON, NULL));
  gtk_list_item_set_child (cell, GTK_WIDGET (row));
}

static void
bind_row (MrProblemsPanel *self, GtkListItem *cell)
{
  const MrProblem *problem = self->problems->pdata[gtk_list_item_get_position (cell)];
  const char *message = gtk_string_object_get_string (gtk_list_item_get_item (cell));
  GtkWidget *row = gtk_list_item_get_child (cell);
  GtkWidget *icon = gtk_widget_get_first_child (row);
  GtkWidget *remedy = gtk_widget_get_last_child (row);
  g_autofree char *place =
      g_strjoin (" › ", problem->object, problem->component, problem->item_name, NULL);
  g_autofree char *spoken = g_strdup_printf ("%s: %s", place, message);

  gtk_image_set_from_icon_name (GTK_IMAGE (icon), problem->warning ? "dialog-warning-symbolic"
                                                                   : "dialog-error-symbolic");
  gtk_widget_set_css_classes (icon,
                              (const char *[]){ problem->warning ? "warning" : "error", NULL });
  mr_widget_set_label (icon, problem->warning ? _ ("Warning") : _ ("Error"));
  /* A long message wraps before it takes room from a short name. */
  g_object_set (gtk_widget_get_next_sibling (icon), "label", place, "ellipsize",
                g_utf8_strlen (place, -1) > SHORT_PLACE ? PANGO_ELLIPSIZE_MIDDLE
                                                        : PANGO_ELLIPSIZE_NONE,
                NULL);
  gtk_label_set_text (GTK_LABEL (gtk_widget_get_prev_sibling (remedy)), message);
  mr_remedy_button_offer (MR_REMEDY_BUTTON (remedy), self->document, message);
  mr_widget_set_label (gtk_widget_get_parent (row), spoken);
}

static void
mr_problems_panel_dispose (GObject *object)
{
  MrProblemsPanel *self = MR_PROBLEMS_PANEL (object);

  mr_worker_cancel (&self->request);
  g_clear_handle_id (&self->timer, g_source_remove);
  g_clear_pointer (&self->problems, g_ptr_array_unref);
  g_clear_object (&self->document);
  G_OBJECT_CLASS (mr_problems_panel_parent_class)->dispose (object);
}

static void
mr_problems_panel_class_init (MrProblemsPanelClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_problems_panel_dispose;
  changed = g_signal_new ("changed", MR_TYPE_PROBLEMS_PANEL, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                          G_TYPE_NONE, 0);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/shell/mr-problems-panel.ui");
  gtk_widget_class_bind_template_child (widget_class, MrProblemsPanel, status);
  gtk_widget_class_bind_template_child (widget_class, MrProblemsPanel, spinner);
  gtk_widget_class_bind_template_child (widget_class, MrProblemsPanel, stack);
  gtk_widget_class_bind_template_child (widget_class, MrProblemsPanel, empty);
  gtk_widget_class_bind_template_child (widget_class, MrProblemsPanel, scroller);
  gtk_widget_class_bind_template_child (widget_class, MrProblemsPanel, list);
  gtk_widget_class_bind_template_callback (widget_class, jump);
}

static void
mr_problems_panel_init (MrProblemsPanel *self)
{
  g_autoptr (GtkListItemFactory) factory = gtk_signal_list_item_factory_new ();
  g_autoptr (GtkNoSelection) model = NULL;

  gtk_widget_init_template (GTK_WIDGET (self));
  self->problems = g_ptr_array_new ();
  self->texts = gtk_string_list_new (NULL);
  model = gtk_no_selection_new (G_LIST_MODEL (self->texts));
  g_signal_connect_swapped (factory, "setup", G_CALLBACK (set_up_row), self);
  g_signal_connect_swapped (factory, "bind", G_CALLBACK (bind_row), self);
  gtk_list_view_set_factory (GTK_LIST_VIEW (self->list), factory);
  gtk_list_view_set_model (GTK_LIST_VIEW (self->list), GTK_SELECTION_MODEL (model));
}

GtkWidget *
mr_problems_panel_new (MrDocument *document)
{
  MrProblemsPanel *self = g_object_new (MR_TYPE_PROBLEMS_PANEL, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (document, "changed", G_CALLBACK (schedule), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "notify::context", G_CALLBACK (schedule), self,
                           G_CONNECT_SWAPPED);
  schedule (self);
  return GTK_WIDGET (self);
}

void
mr_problems_panel_check (MrProblemsPanel *self)
{
  start (self, TRUE);
}

guint
mr_problems_panel_count (MrProblemsPanel *self, gboolean warnings)
{
  guint count = 0;

  for (guint i = 0; i < self->problems->len; i++)
    count += ((MrProblem *) self->problems->pdata[i])->warning == warnings;
  return count;
}
