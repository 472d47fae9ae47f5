#include "editors/mr-plan-view.h"

#include "base/mr-names.h"
#include "common/mr-worker.h"
#include "editors/mr-step-card.h"
#include "run/load/mr-measure.h"
#include "run/load/mr-sessions.h"
#include "run/mr-selection.h"
#include "run/query/mr-virtual-run.h"

/* Longer lists start folded, and show a page of steps at a time. */
#define MOST_UNFOLDED 16
#define PAGE 100

/* The parts of a plan that follows changes, as its list offers them. */
typedef enum
{
  PART_CHANGES,
  PART_FULL_SYNC,
  PART_SET_UP,
  PART_ALL,
} Part;

struct _MrPlanView
{
  GtkBox parent_instance;

  GtkStack *stack;
  AdwStatusPage *status;
  GtkLabel *reason, *summary, *group, *notes;
  GtkExpander *notes_fold;
  GtkDropDown *part;
  GtkBox *steps;
  GtkWidget *copy, *more;

  GCancellable *planning;
  MrPlan *plan; /* (nullable) */
  char *module; /* (nullable) */
  guint limit;
};

G_DEFINE_FINAL_TYPE (MrPlanView, mr_plan_view, GTK_TYPE_BOX)

static guint planned_signal;

typedef struct
{
  MrProject *project;
  char *mapping, *context, *module;
  MrPlan *plan;
} Request;

static void
free_request (gpointer data)
{
  Request *request = data;

  mr_project_unref (request->project);
  g_free (request->mapping);
  g_free (request->context);
  g_free (request->module);
  g_clear_pointer (&request->plan, mr_plan_free);
  g_free (request);
}

static gpointer
make_plan (gpointer data, GCancellable *cancellable, GError **error)
{
  Request *request = data;
  const MrPlanOptions options = { .context = request->context, .identify = mr_sessions_identify };
  g_autoptr (GPtrArray) mappings = g_ptr_array_new ();
  g_autoptr (GPtrArray) loads = NULL;
  gconstpointer mapping =
      mr_project_find (request->project, MR_OBJECT_MAPPING, request->mapping, error);

  if (mapping == NULL || !mr_check_cancelled (cancellable, error))
    return NULL;
  if (mr_mapping_is_virtual (mapping))
    {
      request->plan = mr_virtual_plan (request->project, mapping, &options, error);
      return NULL;
    }
  g_ptr_array_add (mappings, (gpointer) mapping);
  loads =
      mr_split_into_loads (request->project, mappings, request->context, MR_STRATEGY_UNSET, error);
  for (guint i = 0; loads != NULL && i < loads->len; i++)
    if (g_ptr_array_find (loads->pdata[i], mapping, NULL))
      request->plan =
          mr_plan_new_measured (request->project, loads->pdata[i], &options, cancellable, error);
  return NULL;
}

static gboolean
is_in_part (const MrStep *step, Part part)
{
  gboolean cyclic = step->when == MR_WHEN_CYCLE || step->when == MR_WHEN_LATER;
  gboolean changes = step->pass != MR_PASS_FULL && (cyclic || step->when == MR_WHEN_ACKNOWLEDGE);
  gboolean full = step->pass != MR_PASS_CHANGES
                  && (cyclic || step->when == MR_WHEN_FIRST || step->when == MR_WHEN_SUBSCRIBE);

  return part == PART_ALL || (part == PART_CHANGES && changes) || (part == PART_FULL_SYNC && full)
         || (part == PART_SET_UP && !changes && !full);
}

static gboolean
has_parts (MrPlanView *self)
{
  return self->module == NULL && self->plan->engine != NULL;
}

/* Returns: (transfer full): the indexes of the steps to list. */
static GArray *
choose_steps (MrPlanView *self)
{
  Part part = has_parts (self) ? gtk_drop_down_get_selected (self->part) : PART_ALL;
  GArray *chosen = g_array_new (FALSE, FALSE, sizeof (guint));

  for (guint i = 0; i < self->plan->steps->len; i++)
    {
      const MrStep *step = self->plan->steps->pdata[i];

      if (self->module != NULL ? g_strcmp0 (step->module, self->module) == 0
                               : is_in_part (step, part))
        g_array_append_val (chosen, i);
    }
  return chosen;
}

/* Cards are reused, so that the view stays where it is scrolled to. Returns: the steps listed. */
static guint
show_steps (MrPlanView *self)
{
  g_autoptr (GArray) chosen = choose_steps (self);
  guint total = self->plan->steps->len;
  g_autofree char *summary =
      has_parts (self) && chosen->len < total
          ? g_strdup_printf (ngettext ("%u of %u step", "%u of %u steps", total), chosen->len,
                             total)
          : g_strdup_printf (ngettext ("%u step", "%u steps", chosen->len), chosen->len);
  GtkWidget *card = gtk_widget_get_first_child (GTK_WIDGET (self->steps));

  for (guint i = 0; i < MIN (chosen->len, self->limit); i++)
    {
      guint index = g_array_index (chosen, guint, i);

      if (card == NULL)
        {
          card = g_object_new (MR_TYPE_STEP_CARD, NULL);
          gtk_box_append (self->steps, card);
        }
      mr_step_card_show (MR_STEP_CARD (card), self->plan->steps->pdata[index],
                         1 + (self->module != NULL ? i : index),
                         has_parts (self) || chosen->len > MOST_UNFOLDED);
      card = gtk_widget_get_next_sibling (card);
    }
  for (GtkWidget *next; card != NULL; card = next)
    {
      next = gtk_widget_get_next_sibling (card);
      gtk_box_remove (self->steps, card);
    }
  gtk_label_set_text (self->summary, summary);
  gtk_widget_set_visible (self->more, chosen->len > self->limit);
  return chosen->len;
}

static void
on_part (MrPlanView *self)
{
  self->limit = PAGE;
  if (self->plan != NULL)
    show_steps (self);
}

static void
on_more (MrPlanView *self)
{
  self->limit += PAGE;
  show_steps (self);
}

/* A note on a component starts with its name and a colon. */
static void
append_note (GString *markup, const char *note)
{
  const char *colon = strstr (note, ": ");
  gssize named = colon != NULL && memchr (note, ' ', colon - note) == NULL ? colon - note : 0;
  g_autofree char *name = g_markup_escape_text (note, named);
  g_autofree char *rest = g_markup_escape_text (note + named, -1);

  g_string_append_printf (markup, "%s<b>%s</b>%s", markup->len > 0 ? "\n" : "", name, rest);
}

static void
show_notes (MrPlanView *self)
{
  const MrPlan *plan = self->plan;
  guint members = plan->analyses->len;
  g_autoptr (GString) notes = g_string_new (NULL);
  g_autofree char *group = g_strdup_printf (
      ngettext ("This is the plan of its load group: %u mapping, in one commit. Strategy: %s.",
                "This is the plan of its load group: %u mappings, in one commit. Strategy: %s.",
                members),
      members, _ (mr_strategy_get_spec (plan->strategy)->title));

  for (guint i = 0; self->module == NULL && i < plan->notes->len; i++)
    append_note (notes, plan->notes->pdata[i]);
  gtk_label_set_text (self->group, group);
  gtk_widget_set_visible (GTK_WIDGET (self->group), self->module == NULL && members > 1);
  gtk_label_set_markup (self->notes, notes->str);
  gtk_expander_set_label (self->notes_fold,
                          has_parts (self) ? _ ("How each component is maintained") : _ ("Notes"));
  gtk_expander_set_expanded (self->notes_fold, plan->notes->len <= MOST_UNFOLDED);
  gtk_widget_set_visible (GTK_WIDGET (self->notes_fold), notes->len > 0);
}

static void
show_plan (MrPlanView *self, Request *request)
{
  g_clear_pointer (&self->plan, mr_plan_free);
  self->plan = g_steal_pointer (&request->plan);
  mr_set_string (&self->module, request->module);
  show_notes (self);
  gtk_widget_set_visible (GTK_WIDGET (self->part), has_parts (self));
  gtk_widget_set_visible (self->copy, self->module == NULL);
  if (show_steps (self) > 0 || self->module == NULL)
    gtk_stack_set_visible_child_name (self->stack, "plan");
  else
    mr_plan_view_show_status (self, _ ("No Steps"),
                              _ ("This mapping gives the module nothing to do. Choose another."));
}

static void
on_planned (gpointer self, gpointer result, const GError *error, gpointer request)
{
  if (error == NULL)
    show_plan (self, request);
  else
    mr_plan_view_show_status (self, _ ("No Plan Yet"), error->message);
  g_signal_emit (self, planned_signal, 0, error);
}

void
mr_plan_view_plan (MrPlanView *self, const MrProject *project, const char *mapping,
                   const char *context, const char *module)
{
  static const MrWork work = { make_plan, on_planned, free_request };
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
  g_autofree char *script = mr_plan_to_string (self->plan);

  gdk_clipboard_set_text (gtk_widget_get_clipboard (GTK_WIDGET (self)), script);
}

static void
mr_plan_view_dispose (GObject *object)
{
  MrPlanView *self = MR_PLAN_VIEW (object);

  mr_worker_cancel (&self->planning);
  g_clear_pointer (&self->plan, mr_plan_free);
  g_clear_pointer (&self->module, g_free);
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
  gtk_widget_class_bind_template_child (widget_class, MrPlanView, more);
  gtk_widget_class_bind_template_child (widget_class, MrPlanView, group);
  gtk_widget_class_bind_template_child (widget_class, MrPlanView, notes_fold);
  gtk_widget_class_bind_template_child (widget_class, MrPlanView, part);
  gtk_widget_class_bind_template_callback (widget_class, on_part);
  gtk_widget_class_bind_template_callback (widget_class, on_more);
  gtk_widget_class_bind_template_callback (widget_class, on_copy);
}

static void
mr_plan_view_init (MrPlanView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->limit = PAGE;
}
