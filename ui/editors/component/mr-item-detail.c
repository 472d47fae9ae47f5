#include "editors/component/mr-item-detail.h"

#include "editors/component/mr-switch-field.h"
#include "editors/component/mr-text-field.h"

struct _MrItemDetail
{
  GtkBox parent_instance;

  GtkBox *fields;
  GtkWidget *buttons, *up, *down;
  GtkWidget *main;
};

G_DEFINE_FINAL_TYPE (MrItemDetail, mr_item_detail, GTK_TYPE_BOX)

static void
mr_item_detail_class_init (MrItemDetailClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/component/mr-item-detail.ui");
  gtk_widget_class_bind_template_child (widget_class, MrItemDetail, fields);
  gtk_widget_class_bind_template_child (widget_class, MrItemDetail, buttons);
  gtk_widget_class_bind_template_child (widget_class, MrItemDetail, up);
  gtk_widget_class_bind_template_child (widget_class, MrItemDetail, down);
}

static void
mr_item_detail_init (MrItemDetail *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

static void
add_target_fields (MrItemDetail *self, MrSubject *subject, int index)
{
  const MrDatastore *datastore = mr_subject_get_node (subject)->datastore;

  /* A table that exists already has its types. */
  if (datastore == NULL || mr_properties_get_boolean (datastore->object.properties, "generated"))
    gtk_box_append (self->fields,
                    mr_text_field_new (subject, (MrSlot){ MR_SLOT_TYPE, index }, _ ("Type"),
                                       mr_choose_types, _ ("That of the expression")));
  gtk_box_append (self->fields, mr_switch_field_new (subject, (MrSlot){ MR_SLOT_KEY, index },
                                                     _ ("Part of the key")));
}

GtkWidget *
mr_item_detail_new (MrSubject *subject, const MrItemsSpec *spec, int index)
{
  MrItemDetail *self = g_object_new (MR_TYPE_ITEM_DETAIL, NULL);
  MrSlot text = { MR_SLOT_TEXT, index };

  if (spec->role != MR_ITEM_ORDER && spec->role != MR_ITEM_ROW)
    {
      self->main = mr_text_field_new (
          subject, (MrSlot){ MR_SLOT_NAME, index },
          spec->role == MR_ITEM_BRANCH ? _ ("Branch name") : _ ("Column name"), NULL, NULL);
      gtk_box_append (self->fields, self->main);
    }
  if (spec->writing == MR_WRITES_TYPE)
    gtk_box_append (self->fields,
                    mr_text_field_new (subject, text, _ (spec->text_title), mr_choose_types, NULL));
  else if (spec->writing != MR_WRITES_NOTHING)
    {
      self->main = mr_expression_field_new (subject, text, _ (spec->text_title), spec->writing);
      gtk_box_append (self->fields, self->main);
    }
  if (spec->role == MR_ITEM_COLUMN
      && mr_subject_get_node (subject)->component->kind == MR_COMPONENT_TARGET)
    add_target_fields (self, subject, index);
  gtk_widget_set_visible (self->buttons,
                          !mr_document_is_read_only (mr_subject_get_document (subject)));
  return GTK_WIDGET (self);
}

void
mr_item_detail_focus (MrItemDetail *self, const char *action)
{
  GtkWidget *button = g_strcmp0 (action, "item.up") == 0 ? self->up : self->down;

  if (action == NULL || !gtk_widget_grab_focus (button))
    gtk_widget_grab_focus (self->main);
}
