#include "editors/mr-plan-view.h"

#include "common/mr-worker.h"
#include "editors/mr-step-card.h"

struct _MrPlanView
{
  GtkBox parent_instance;

  GtkStack *stack;
  AdwStatusPage *status;
  GtkLabel *reason, *summary, *notes;
  GtkBox *steps;
  GtkWidget *copy;

  GCancellable *planning;
  char *script;
};

G_DEFINE_FINAL_TYPE (MrPlanView, mr_plan_view, GTK_TYPE_BOX)

static guint planned_signal;

typedef struct
{
  MrProject *project;
  char *mapping, *context, *module;
} Request;

static void
free_request (gpointer data)
{
  Request *request = data;

  mr_project_unref (request->project);
  g_free (request->mapping);
  g_free (request->context);
  g_free (request->module);
  g_free (request);
}

static gpointer
make_plan (gpointer data, GCancellable *cancellable, GError **error)
{
  const Request *request = data;
  g_autoptr (GPtrArray) mappings = g_ptr_array_new ();
  gconstpointer mapping =
      mr_project_find (request->project, MR_OBJECT_MAPPING, request->mapping, error);

  if (mapping == NULL || !mr_check_cancelled (cancellable, error))
    return NULL;
  g_ptr_array_add (mappings, (gpointer) mapping);
  return mr_plan_new (request->project, mappings, &(MrPlanOptions){ .context = request->context },
                      error);
}

/* Cards are reused, so that the view stays where it is scrolled to. Returns: how many it shows. */
static guint
show_steps (MrPlanView *self, const MrPlan *plan, const char *module)
{
  GtkWidget *card = gtk_widget_get_first_child (GTK_WIDGET (self->steps));
  guint count = 0;

  for (guint i = 0; i < plan->steps->len; i++)
    {
      const MrStep *step = plan->steps->pdata[i];

      if (module != NULL && g_strcmp0 (step->module, module) != 0)
        continue;
      if (card == NULL)
        {
          card = g_object_new (MR_TYPE_STEP_CARD, NULL);
          gtk_box_append (self->steps, card);
        }
      mr_step_card_show (MR_STEP_CARD (card), step, ++count);
      card = gtk_widget_get_next_sibling (card);
    }
  for (GtkWidget *next; card != NULL; card = next)
    {
      next = gtk_widget_get_next_sibling (card);
      gtk_box_remove (self->steps, card);
    }
  return count;
}

static void
show_plan (MrPlanView *self, const MrPlan *plan, const char *module)
{
  guint count = show_steps (self, plan, module);
  g_autofree char *summary = g_strdup_printf (ngettext ("%u step", "%u steps", count), count);
  g_autoptr (GString) notes = g_string_new (NULL);

  for (guint i = 0; module == NULL && i < plan->notes->len; i++)
    g_string_append_printf (notes, "%s%s", i > 0 ? "\n" : "", (char *) plan->notes->pdata[i]);
  gtk_label_set_text (self->summary, summary);
  gtk_label_set_text (self->notes, notes->str);
  gtk_widget_set_visible (GTK_WIDGET (self->notes), notes->len > 0);
  gtk_widget_set_visible (self->copy, module == NULL);
  g_free (self->script);
  self->script = mr_plan_to_string (plan);
  if (count > 0)
    gtk_stack_set_visible_child_name (self->stack, "plan");
  else
    mr_plan_view_show_status (self, _ ("No Steps"),
                              _ ("This mapping gives the module nothing to do. Choose another."));
}

static void
on_planned (gpointer self, gpointer plan, const GError *error, gpointer data)
{
  if (plan != NULL)
    show_plan (self, plan, ((const Request *) data)->module);
  else
    mr_plan_view_show_status (self, _ ("No Plan Yet"), error->message);
  g_signal_emit (self, planned_signal, 0, error);
}

void
mr_plan_view_plan (MrPlanView *self, const MrProject *project, const char *mapping,
                   const char *context, const char *module)
{
  static const MrWork work = { make_plan, on_planned, free_request, (GDestroyNotify) mr_plan_free };
  Request *request = g_new (Request, 1);

  *request = (Request){ mr_project_ref (project), g_strdup (mapping), g_strdup (context),
                        g_strdup (module) };
  mr_worker_run_latest (self, &self->planning, &work, request);
}

void
mr_plan_view_show_status (MrPlanView *self, const char *title, const char *reason)
{
  /* An excerpt with marks below it needs a fixed-width font, and the editors mark the place. */
  g_autofree char *line = g_utf8_make_valid (reason, (gssize) strcspn (reason, "\n"));

  mr_worker_cancel (&self->planning);
  adw_status_page_set_title (self->status, title);
  gtk_label_set_text (self->reason, line);
  gtk_stack_set_visible_child_name (self->stack, "status");
}

static void
on_copy (MrPlanView *self)
{
  gdk_clipboard_set_text (gtk_widget_get_clipboard (GTK_WIDGET (self)), self->script);
}

static void
mr_plan_view_dispose (GObject *object)
{
  MrPlanView *self = MR_PLAN_VIEW (object);

  mr_worker_cancel (&self->planning);
  g_clear_pointer (&self->script, g_free);
  G_OBJECT_CLASS (mr_plan_view_parent_class)->dispose (object);
}

static void
mr_plan_view_class_init (MrPlanViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_plan_view_dispose;
  planned_signal = g_signal_new ("planned", MR_TYPE_PLAN_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 1, G_TYPE_POINTER);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/editors/mr-plan-view.ui");
  gtk_widget_class_bind_template_child (widget_class, MrPlanView, stack);
  gtk_widget_class_bind_template_child (widget_class, MrPlanView, status);
  gtk_widget_class_bind_template_child (widget_class, MrPlanView, reason);
  gtk_widget_class_bind_template_child (widget_class, MrPlanView, summary);
  gtk_widget_class_bind_template_child (widget_class, MrPlanView, notes);
  gtk_widget_class_bind_template_child (widget_class, MrPlanView, steps);
  gtk_widget_class_bind_template_child (widget_class, MrPlanView, copy);
  gtk_widget_class_bind_template_callback (widget_class, on_copy);
}

static void
mr_plan_view_init (MrPlanView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
