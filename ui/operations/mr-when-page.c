#include "operations/mr-when-page.h"

#include "common/mr-property-rows.h"
#include "operations/mr-advice-group.h"
#include "operations/mr-schedule-editor.h"

#define SCHEDULE_WIDTH 340

struct _MrWhenPage
{
  AdwBin parent_instance;
  MrPage *page;
  GtkWidget *schedule, *goal, *advice;
};

G_DEFINE_FINAL_TYPE (MrWhenPage, mr_when_page, ADW_TYPE_BIN)

static void
refresh (MrWhenPage *self)
{
  const MrObject *mapping = mr_page_get_object (self->page);

  if (mapping == NULL)
    return;
  mr_property_rows_set_values (MR_PROPERTY_ROWS (self->goal), mapping->properties);
  mr_schedule_editor_show (MR_SCHEDULE_EDITOR (self->schedule));
  mr_advice_group_show (MR_ADVICE_GROUP (self->advice));
}

static gboolean
is_goal (const MrPropertySpec *spec, gpointer unused)
{
  return g_str_equal (spec->name, "freshness");
}

static void
mr_when_page_class_init (MrWhenPageClass *klass)
{
}

static void
mr_when_page_init (MrWhenPage *self)
{
}

GtkWidget *
mr_when_page_new (MrPage *page)
{
  static const char *const signals[] = { "changed", "activity", "notify::context" };
  MrWhenPage *self = g_object_new (MR_TYPE_WHEN_PAGE, NULL);
  MrDocument *document = mr_page_get_document (page);
  GtkBox *columns = GTK_BOX (gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0));
  AdwPreferencesPage *right = g_object_new (ADW_TYPE_PREFERENCES_PAGE, "hexpand", TRUE, NULL);

  self->page = page;
  self->schedule = mr_schedule_editor_new (page);
  self->goal = mr_property_rows_new (document, mr_property_edit_page, page);
  self->advice = mr_advice_group_new (page);
  mr_property_rows_set_specs (MR_PROPERTY_ROWS (self->goal),
                              mr_object_kind_get_specs (MR_OBJECT_MAPPING), is_goal);
  adw_preferences_group_set_title (ADW_PREFERENCES_GROUP (self->goal), _ ("Goal"));
  g_object_set (self->schedule, "margin-start", 14, "margin-end", 14, "margin-top", 24,
                "margin-bottom", 14, NULL);
  adw_preferences_page_add (right, ADW_PREFERENCES_GROUP (self->goal));
  adw_preferences_page_add (right, ADW_PREFERENCES_GROUP (self->advice));
  gtk_box_append (columns, g_object_new (GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy",
                                         GTK_POLICY_NEVER, "width-request", SCHEDULE_WIDTH,
                                         "hexpand", FALSE, "child", self->schedule, NULL));
  gtk_box_append (columns, gtk_separator_new (GTK_ORIENTATION_VERTICAL));
  gtk_box_append (columns, GTK_WIDGET (right));
  adw_bin_set_child (ADW_BIN (self), GTK_WIDGET (columns));
  for (gsize i = 0; i < G_N_ELEMENTS (signals); i++)
    g_signal_connect_object (document, signals[i], G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  refresh (self);
  return GTK_WIDGET (self);
}
