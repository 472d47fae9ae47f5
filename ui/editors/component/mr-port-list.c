#include "editors/component/mr-port-list.h"

#include "editors/component/mr-pick-field.h"

struct _MrPortList
{
  MrFormField parent_instance;

  GtkBox *box;
  guint n_ports;
};

G_DEFINE_FINAL_TYPE (MrPortList, mr_port_list, MR_TYPE_FORM_FIELD)

static char *
dup_port_title (const MrComponent *component, guint port)
{
  if (component->kind == MR_COMPONENT_JOIN)
    return g_strdup (port == 0 ? _ ("Left input") : _ ("Right input"));
  if (component->kind == MR_COMPONENT_LOOKUP && port == 1)
    return g_strdup (_ ("Table to look in"));
  if (component->kind == MR_COMPONENT_RECURSIVE)
    return g_strdup (port == 0 ? _ ("First rows") : _ ("Step to repeat"));
  if (mr_component_kind_get_spec (component->kind)->variadic)
    return g_strdup_printf (_ ("Input %u"), port + 1);
  return g_strdup (_ ("Rows from"));
}

static guint
count_ports (const MrNode *node)
{
  const GPtrArray *inputs = node->component->inputs;
  g_autoptr (GPtrArray) arguments =
      node->reused != NULL ? mr_analysis_list_inputs (node->reused) : NULL;
  gboolean grows = node->component->kind == MR_COMPONENT_SET
                   || (arguments != NULL && arguments->len > inputs->len);

  return inputs->len
         + (grows && (inputs->len == 0 || *(const char *) inputs->pdata[inputs->len - 1] != '\0'));
}

static void
mr_port_list_refresh (MrFormField *field)
{
  MrPortList *self = MR_PORT_LIST (field);
  MrSubject *subject = mr_form_field_get_subject (field);
  const MrNode *node = mr_subject_get_node (subject);
  guint wanted = count_ports (node);

  for (; self->n_ports > wanted; self->n_ports--)
    gtk_box_remove (self->box, gtk_widget_get_last_child (GTK_WIDGET (self->box)));
  for (; self->n_ports < wanted; self->n_ports++)
    {
      g_autofree char *title = dup_port_title (node->component, self->n_ports);

      gtk_box_append (self->box,
                      mr_pick_field_new (subject, (MrSlot){ MR_SLOT_PORT, (int) self->n_ports },
                                         title, mr_choose_outputs));
    }
  gtk_widget_set_visible (GTK_WIDGET (self), wanted > 0);
}

static void
mr_port_list_class_init (MrPortListClass *klass)
{
  MR_FORM_FIELD_CLASS (klass)->refresh = mr_port_list_refresh;
}

static void
mr_port_list_init (MrPortList *self)
{
}

GtkWidget *
mr_port_list_new (MrSubject *subject)
{
  MrPortList *self =
      mr_form_field_new (MR_TYPE_PORT_LIST, subject, MR_PROPERTY_SLOT (NULL), _ ("Inputs"));

  self->box = GTK_BOX (gtk_box_new (GTK_ORIENTATION_VERTICAL, 6));
  gtk_widget_add_css_class (GTK_WIDGET (self->box), "subfields");
  return mr_form_field_start (MR_FORM_FIELD (self), GTK_WIDGET (self->box));
}
