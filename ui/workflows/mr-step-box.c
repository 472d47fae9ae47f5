#include "workflows/mr-step-box.h"

#include "base/mr-duration.h"
#include "panels/mr-status-icon.h"
#include "run/workflow/mr-workflows.h"

struct _MrStepBox
{
  AdwBin parent_instance;
  GtkImage *badge, *mark;
  GtkLabel *title, *note, *summary;
  GtkWidget *way_in, *success, *failure;
};

G_DEFINE_FINAL_TYPE (MrStepBox, mr_step_box, ADW_TYPE_BIN)

void
mr_image_show_work (GtkImage *image, MrWorkKind kind)
{
  static const struct
  {
    const char *icon, *style;
  } looks[MR_N_WORK_KINDS] = {
    [MR_WORK_MAPPING] = { "mr-mapping-symbolic", "reads" },
    [MR_WORK_GROUP] = { "folder-symbolic", "reads" },
    [MR_WORK_SQL] = { "mr-component-native-symbolic", "writes" },
    [MR_WORK_VARIABLE] = { "mr-variable-symbolic", "chooses" },
    [MR_WORK_WORKFLOW] = { "mr-workflow-symbolic", "combines" },
    [MR_WORK_ACTION] = { "mr-action-symbolic", "computes" },
    [MR_WORK_FAIL] = { "dialog-warning-symbolic", "computes" },
  };

  gtk_image_set_from_icon_name (image, looks[kind].icon);
  gtk_widget_set_css_classes (GTK_WIDGET (image),
                              (const char *[]){ "badge", looks[kind].style, NULL });
}

static char *
describe_try (const MrStepReport *last)
{
  g_autofree char *duration = mr_duration_describe (last->duration);

  return g_strjoin (" · ", mr_outcome_get_title (last->outcome),
                    last->duration > 0 ? duration : NULL, NULL);
}

static char *
describe_links (const MrWorkflowStep *step)
{
  const char *after = mr_workflow_step_get (step, "after");
  const char *catches = mr_workflow_step_get (step, "catches");

  if (catches != NULL)
    return g_strdup_printf (_ ("If %s fails"),
                            mr_workflow_step_catches_any (step) ? _ ("any step") : catches);
  return after != NULL ? g_strdup_printf (_ ("After %s"), after) : g_strdup (_ ("Starts at once"));
}

void
mr_step_box_show (MrStepBox *self, const MrWorkflowStep *step, const MrStepReport *last,
                  const char *problem)
{
  GtkWidget *widget = GTK_WIDGET (self);
  gboolean catches = mr_workflow_step_get (step, "catches") != NULL;
  g_autofree char *work = mr_workflow_step_describe (step);
  g_autofree char *links = describe_links (step);
  g_autofree char *rules = mr_workflow_step_describe_rules (step);
  g_autofree char *state = last != NULL ? describe_try (last) : NULL;
  g_autofree char *label = g_strdup_printf (_ ("Step %s"), step->name);
  const char *summary = problem != NULL             ? _ ("Needs attention")
                        : state != NULL             ? state
                        : rules != NULL && !catches ? rules
                                                    : links;
  g_autofree char *description = g_strjoin (". ", work, links, summary, problem, NULL);

  mr_image_show_work (self->badge, step->kind);
  mr_label_update (self->title, step->name);
  mr_label_update (self->note, work);
  mr_label_update (self->summary, summary);
  gtk_widget_set_visible (GTK_WIDGET (self->mark), last != NULL);
  if (last != NULL)
    mr_image_show_outcome (self->mark, last->outcome);
  mr_widget_set_style (widget, "exceptional", catches);
  mr_widget_set_style (widget, "failed",
                       problem != NULL || (last != NULL && last->outcome == MR_OUTCOME_FAILED));
  mr_widget_set_style (self->summary, "error", problem != NULL);
  gtk_widget_set_tooltip_text (widget, problem != NULL ? problem : rules);
  mr_widget_set_label (self, label);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  description, -1);
}

GtkWidget *
mr_step_box_get_port (MrStepBox *self, MrLink link)
{
  return link == MR_LINK_AFTER     ? self->success
         : link == MR_LINK_CATCHES ? self->failure
                                   : self->way_in;
}

static void
mr_step_box_class_init (MrStepBoxClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_css_name (widget_class, "canvasnode");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_GROUP);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/workflows/mr-step-box.ui");
  gtk_widget_class_bind_template_child (widget_class, MrStepBox, badge);
  gtk_widget_class_bind_template_child (widget_class, MrStepBox, mark);
  gtk_widget_class_bind_template_child (widget_class, MrStepBox, title);
  gtk_widget_class_bind_template_child (widget_class, MrStepBox, note);
  gtk_widget_class_bind_template_child (widget_class, MrStepBox, summary);
  gtk_widget_class_bind_template_child (widget_class, MrStepBox, way_in);
  gtk_widget_class_bind_template_child (widget_class, MrStepBox, success);
  gtk_widget_class_bind_template_child (widget_class, MrStepBox, failure);
}

static void
mr_step_box_init (MrStepBox *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
